#include "divfree/operators/grid/schemes/collocated.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <Eigen/SparseLU>

#include "divfree/arrays/lagrange.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

using Entries = std::vector<Stencil::Entry>;

/// The index of the i-th point from one end of an axis.
Index from_end(Index size, int end, Index i) { return end == 0 ? i : size - 1 - i; }

/// The 1 × size stencil that has these coefficients, counted from one end.
Stencil end_functional(Index size, int end, const std::vector<double>& values) {
  Entries entries;
  for (Index i = 0; i < std::ssize(values); ++i) {
    entries.push_back({0, from_end(size, end, i), values[i]});
  }
  return {1, size, std::move(entries)};
}

/// The entries of the interior stencil in the given rows. Columns wrap round the axis.
Entries interior_entries(Index size, Range rows, const std::vector<double>& interior) {
  Entries entries;
  for (Index i = rows.begin; i < rows.end; ++i) {
    for (Index k = 1; k <= std::ssize(interior); ++k) {
      entries.push_back({i, (i + k) % size, interior[k - 1]});
      entries.push_back({i, (i + 2 * size - k) % size, -interior[k - 1]});
    }
  }
  return entries;
}

/// A ghost value lies `depth` steps beyond the end point, on the cubic through the four points
/// nearest to the side. These are the weights of those points. The ghosts are placed so that the
/// central difference at the end point spans twice the width of that point's cell.
std::array<double, 4> ghost_weights(const Axis& axis, int end, Index depth) {
  std::array<double, 4> x{0, 1, 2, 3};  // In widths of the end cell.
  const double width = axis.width(from_end(axis.size(), end, 0));
  for (Index i = 1; i < 4 && !axis.is_uniform(); ++i)
    x.at(i) = x.at(i - 1) + axis.gap(from_end(axis.size() - 1, end, i - 1)) / width;
  const double ghost = x[1] - 1 - static_cast<double>(depth);
  std::array<double, 4> weights{};
  for (int i = 0; i < 4; ++i) weights.at(i) = lagrange_weight(x, i, ghost);
  return weights;
}

/// The rule for a smooth end. Its first rows are the interior stencil applied to ghost values, so
/// the truncation error has no jump at the side. Its weights are the trapezoid or the midpoint
/// rule's.
CentralDifference with_ghosts(const CentralDifference& rule, const Axis& axis, Location location,
                              int end) {
  const Index depth = std::ssize(rule.interior);
  CentralDifference smooth{.interior = rule.interior,
                           .end_weights = {location == Location::nodes ? 0.5 : 1},
                           .side_value = std::vector<double>(4)};
  for (Index i = 0; i < 4 + depth; ++i) {
    std::vector<double> row(std::max<Index>(4, i + depth + 1));
    const auto add = [&](Index j, double weight) {
      if (j >= 0) row[j] += weight;
      for (int k = 0; k < 4 && j < 0; ++k) row[k] += weight * ghost_weights(axis, end, -j).at(k);
    };
    for (Index k = 1; k <= depth; ++k) {
      const double weight = rule.interior[k - 1] * (i == 0 ? smooth.end_weights[0] : 1);
      add(i + k, weight);
      add(i - k, -weight);
    }
    // The inner fluxes cancel in the sum of the rows, which leaves the flux through the side.
    for (int j = 0; j < 4; ++j) smooth.side_value[j] -= row[j];
    if (i < depth) smooth.end_rows.push_back(row);
  }
  return smooth;
}

/// The difference between two open sides, with one rule for each.
Stencil open_difference(Index size, const std::array<CentralDifference, 2>& rules) {
  Entries entries =
      interior_entries(size, {std::ssize(rules[0].end_rows), size - std::ssize(rules[1].end_rows)},
                       rules[0].interior);
  for (const int end : {0, 1}) {
    const std::vector<std::vector<double>>& rows = rules.at(end).end_rows;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index j = 0; j < std::ssize(rows[i]); ++j)
        entries.push_back(
            {from_end(size, end, i), from_end(size, end, j), end == 0 ? rows[i][j] : -rows[i][j]});
    }
  }
  return {size, size, std::move(entries)};
}

/// Extrapolation on a stretched axis can magnify the rounding of values far beyond what it does on
/// a uniform one, where Σ |entries| is 8 at most. The local step shrinks to match, so that the
/// relative divergence of a rounded field stays as small.
void limit_rounding(AxisOperator& op, Index row) {
  double sum = 0;
  for (const auto& entry : op.difference.row(row)) sum += std::abs(entry.value);
  op.row_steps[row] = std::min(op.row_steps[row], 8 * op.normal_weights[row] / sum);
}

/// The vector z with zᵀQ = 0. Since Q takes constants to 0, any one of those equations follows from
/// the rest. The middle one is therefore replaced by the condition that z is 1 there.
std::vector<double> left_null_vector(const Stencil& q) {
  const Index middle = q.rows() / 2;
  std::vector<Eigen::Triplet<double, Index>> triplets{{middle, middle, 1}};
  for (const auto& [row, column, value] : q.entries()) {
    if (column != middle) triplets.emplace_back(column, row, value);
  }
  Eigen::SparseMatrix<double> system(q.rows(), q.rows());
  system.setFromTriplets(triplets.begin(), triplets.end());
  const Eigen::SparseLU<Eigen::SparseMatrix<double>> factors(system);
  const Eigen::VectorXd unit = Eigen::VectorXd::Unit(q.rows(), middle);
  const Eigen::VectorXd z = factors.solve(unit);
  return {z.begin(), z.end()};
}

/// A node whose whole velocity is held cannot balance its own cell, so it joins its neighbour's
/// row.
void merge_held_nodes(AxisOperator& op) {
  const Index size = op.rows();
  const Index first = op.ends[0].holds_tangential ? 1 : 0;
  const Index last = size - (op.ends[1].holds_tangential ? 2 : 1);
  Entries entries;
  for (Index i = 0; i < size; ++i) entries.push_back({std::clamp(i, first, last) - first, i, 1});
  const Stencil merge(last - first + 1, size, std::move(entries));
  op.difference = merge * op.difference;
  op.area = merge * op.area;
  op.rows_to_points = merge.transposed();
  for (std::vector<double>* values : {&op.row_positions, &op.row_steps}) {
    *values = {values->begin() + first, values->begin() + last + 1};
  }
}

AxisOperator bounded_operator(const Axis& axis, Location location, const CentralDifference& given) {
  const Index n = axis.size();
  const bool on_nodes = location == Location::nodes;
  std::array rules{given, given};
  for (const int end : {0, 1}) {
    if (axis.has_smooth_end(end)) rules.at(end) = with_ghosts(given, axis, location, end);
  }
  AxisOperator op;
  op.difference = open_difference(n, rules);
  op.central_reach = std::ssize(given.interior);
  op.row_positions = axis.points();
  for (Index i = 0; i < n; ++i) op.row_steps.push_back(axis.width(i));
  op.normal_weights = op.row_steps;
  op.normal_to_points = op.rows_to_points = Stencil::identity(n);

  // The stiffness has a checkerboard for a null vector only if both sides allow one.
  const auto admits_checkerboard = [&](Side side) {
    return side == Side::open || side == (on_nodes ? Side::wall : Side::fixed);
  };
  if (std::ranges::all_of(axis.sides, admits_checkerboard)) {
    op.checkerboard = left_null_vector(op.difference);
  }
  op.has_constant_mode = std::ranges::all_of(axis.sides, is_closed);

  for (const int end : {0, 1}) {
    const CentralDifference& rule = rules.at(end);
    for (Index i = 0; i < std::ssize(rule.end_weights); ++i) {
      op.normal_weights[from_end(n, end, i)] *= rule.end_weights[i];
    }
    if (axis.has_smooth_end(end)) limit_rounding(op, from_end(n, end, 0));
    const Side kind = axis.sides.at(end);
    AxisOperator::End& side = op.ends.at(end);
    side.value = end_functional(n, end, rule.side_value);
    side.holds_normal = on_nodes ? is_closed(kind) : kind == Side::fixed;
    side.holds_tangential = on_nodes && (kind == Side::noslip || kind == Side::fixed);
    if (side.holds_normal) {
      require_points(axis, on_nodes ? 3 : 4, fmt::format("a {} side", name(kind)));
    }
    if (!on_nodes && is_wall(kind)) {
      // No value lies on the wall, so the flux through it is taken out of the balances instead.
      const Stencil inflow = end_functional(n, end, rule.side_shares).transposed() * side.value;
      op.difference = op.difference + inflow.scaled(end == 0 ? 1 : -1);
      side.value = Stencil(1, n, {});
    }
  }
  op.tangential_weights = op.normal_weights;
  op.area = Stencil::diagonal(op.normal_weights);
  merge_held_nodes(op);
  return op;
}

}  // namespace

void require_points(const Axis& axis, Index needed, std::string_view purpose) {
  if (axis.size() >= needed) return;
  refuse(
      "axis {} has {} points, and {} needs at least {}. Check {}, or choose another scheme "
      "or kind of side",
      axis.letter(), axis.size(), purpose, needed, Option{"axes"});
}

AxisOperator periodic_points(const Axis& axis, Location location) {
  const Index n = axis.size();
  const Index distinct = axis.repeated_end ? n - 1 : n;
  if (axis.repeated_end) require_points(axis, 3, "a repeated end point");
  AxisOperator op;
  op.circulant = axis.is_uniform();
  op.has_constant_mode = true;
  op.normal_repeats = op.tangential_repeats = axis.repeated_end;
  op.row_positions.assign(axis.points().begin(), axis.points().begin() + distinct);
  for (Index i = 0; i < distinct; ++i) op.row_steps.push_back(axis.width(i));
  if (axis.repeated_end) op.row_steps[0] = (axis.gap(0) + axis.gap(n - 2)) / 2;

  Entries fold;
  Entries unfold;
  for (Index i = 0; i < n; ++i) {
    const double share = axis.repeated_end && i % distinct == 0 ? 0.5 : 1;
    fold.push_back({i % distinct, i, share});
    unfold.push_back({i, i % distinct, 1});
    op.normal_weights.push_back(share * op.row_steps[i % distinct]);
  }
  op.tangential_weights = op.normal_weights;
  op.difference = Stencil(distinct, n, std::move(fold));
  op.area = Stencil::diagonal(op.row_steps) * op.difference;
  op.rows_to_points = Stencil(n, distinct, std::move(unfold));
  op.normal_to_points = Stencil::identity(n);
  const Stencil seam = location == Location::nodes && !axis.repeated_end
                           ? end_entry(n, 0)
                           : (end_entry(n, 0) + end_entry(n, 1)).scaled(0.5);
  op.ends[0].value = op.ends[1].value = seam;
  return op;
}

AxisOperator central_operator(const Axis& axis, Location location,
                              const CentralDifference& difference) {
  if (!axis.is_periodic()) return bounded_operator(axis, location, difference);
  AxisOperator op = periodic_points(axis, location);
  const Index n = op.rows();
  op.difference = Stencil(n, n, interior_entries(n, {0, n}, difference.interior)) * op.difference;
  if (n % 2 == 0) op.checkerboard = alternating(n);
  return op;
}

}  // namespace divfree
