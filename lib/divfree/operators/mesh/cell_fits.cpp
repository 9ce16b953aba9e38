#include "divfree/operators/mesh/cell_fits.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "divfree/operators/mesh/mesh_nodes.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Share = CellFits::Share;
using Slope = CellFits::Slope;

/// Given steps dⱼ, returns the vectors aⱼ for which Σ aⱼ yⱼ is the least-squares solution g of
/// dⱼ · g = yⱼ. If the steps do not span space, it is one of the solutions.
std::vector<Point> pseudo_inverse(const std::vector<Point>& steps) {
  // Gram-Schmidt makes the columns of the steps orthogonal, the largest first. `axes` says which
  // combination of x, y and z each column has become.
  std::vector<Point> inverse(steps.size());
  std::vector<Point> rest = steps;
  std::array<Point, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  double first = 0;
  for (int pass = 0; pass < 3; ++pass) {
    Point squares{};
    for (const Point& step : rest) {
      for (int a = 0; a < 3; ++a) squares.at(a) += step.at(a) * step.at(a);
    }
    const auto a = std::ranges::max_element(squares) - squares.begin();
    first = std::max(first, squares.at(a));
    if (!(squares.at(a) > 1e-10 * first)) break;
    Point overlaps{};
    for (std::size_t j = 0; j < rest.size(); ++j) {
      const double share = rest[j].at(a) / squares.at(a);
      inverse[j] = inverse[j] + share * axes.at(a);
      overlaps = overlaps + share * rest[j];
    }
    for (Point& step : rest) step = step - double{step.at(a)} * overlaps;
    const Point pivot = axes.at(a);
    for (int b = 0; b < 3; ++b) axes.at(b) = axes.at(b) - overlaps.at(b) * pivot;
  }
  return inverse;
}

/// Every neighbour counts by its direction alone, so that thin cells get a good slope both ways.
std::vector<Slope> fit_slopes(const MeshDomain& domain, Index cell,
                              std::span<const Index> neighbours) {
  std::vector<Point> directions;
  std::vector<double> nearness;
  for (const Index other : neighbours) {
    const Point step = domain.mesh.offset(domain.centre_of(cell), domain.centre_of(other));
    nearness.push_back(length(step) > 0 ? 1 / length(step) : 0);
    directions.push_back(nearness.back() * step);
  }
  std::vector<Slope> slopes;
  for (const Point& weight : pseudo_inverse(directions))
    slopes.push_back({neighbours[slopes.size()], nearness[slopes.size()] * weight});
  return slopes;
}

/// Positive shares of some cells in a node, which fall with their distance from it.
std::vector<Share> shares_by_distance(const MeshDomain& domain, Index node,
                                      const std::vector<Index>& cells) {
  std::vector<Share> shares;
  double total = 0;
  for (const Index cell : cells) {
    const Point step = domain.mesh.offset(node, domain.centre_of(cell));
    shares.push_back({domain.centre_of(cell), 1 / std::max(inner(step, step), 1e-200)});
    total += shares.back().share;
  }
  for (Share& one : shares) one.share /= total;
  return shares;
}

/// Changes the shares as little as it takes for their mean place to be the node's. Returns nothing
/// if their magnitudes would then add up to more than `largest_sum`, which makes a correction
/// rough.
std::optional<std::vector<Share>> made_linear(const Mesh& mesh, Index node,
                                              std::vector<Share> shares, double largest_sum) {
  const auto mean_step = [&] {
    Point mean{};
    for (const auto& [point, share] : shares) mean = mean + share * mesh.offset(node, point);
    return mean;
  };
  const Point mean = mean_step();
  std::vector<Point> steps;
  for (const auto& [point, share] : shares)
    steps.push_back(std::sqrt(share) * (mesh.offset(node, point) - mean));
  const std::vector<Point> inverse = pseudo_inverse(steps);
  double sum = 0;
  for (std::size_t j = 0; j < shares.size(); ++j) {
    shares[j].share -= std::sqrt(shares[j].share) * inner(inverse[j], mean);
    sum += std::abs(shares[j].share);
  }
  const bool is_exact = length(mean_step()) < 1e-6 * length(mesh.offset(node, shares[0].point));
  if (!is_exact || !(sum <= largest_sum)) return std::nullopt;
  // Where that left the shares' sum off by rounding, fluxes would no longer cancel.
  double total = 0;
  for (const Share& one : shares) total += one.share;
  for (Share& one : shares) one.share /= total;
  return shares;
}

std::vector<Index> cells_round(const MeshDomain& domain, std::span<const Index> simplices) {
  std::vector<Index> cells;
  for (const Index s : simplices) cells.push_back(domain.simplices[s].cell);
  make_distinct(cells);
  return cells;
}

/// The shares of the cells round a node or, if they do not surround it, of their neighbours too.
std::vector<Share> fit_shares(const MeshDomain& domain, Index node, const std::vector<Index>& near,
                              const Lists& neighbours) {
  constexpr double nearly_inside = 1.6;
  constexpr double beyond_a_corner = 4;  // Extrapolating to a flat wall takes a sum of 2.
  std::vector<Share> plain = shares_by_distance(domain, node, near);
  if (auto shares = made_linear(domain.mesh, node, plain, nearly_inside)) return std::move(*shares);
  std::vector<Index> wider = near;
  for (const Index cell : near)
    wider.insert(wider.end(), neighbours[cell].begin(), neighbours[cell].end());
  make_distinct(wider);
  return made_linear(domain.mesh, node, shares_by_distance(domain, node, wider), beyond_a_corner)
      .value_or(std::move(plain));
}

}  // namespace

CellFits::CellFits(const MeshDomain& domain, const MeshNodes& nodes)
    : slopes_(domain.mesh.cell_count()), shares_(domain.mesh.points.size()) {
  const Mesh& mesh = domain.mesh;
  const Lists neighbours(mesh.cell_count(), [&](const auto& add) {
    for (const auto& [low, high] : domain.adjacent_cells) {
      add(low, high);
      add(high, low);
    }
  });
  std::vector<bool> is_on_fixed_side(mesh.cell_count());
  for (Index node = 0; node < mesh.node_count(); ++node) {
    const std::vector<Index> cells = cells_round(domain, nodes.simplices[node]);
    if (const int side = nodes.leaving_side(node); side >= 0) {
      shares_[node] = {{node, 1}};
      for (const Index cell : cells)
        is_on_fixed_side[cell] = is_on_fixed_side[cell] || domain.sides[side].kind == Side::fixed;
    } else if (!cells.empty()) {
      shares_[node] = fit_shares(domain, node, cells, neighbours);
    }
  }
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    if (!is_on_fixed_side[cell]) slopes_[cell] = fit_slopes(domain, cell, neighbours[cell]);
  }

  // Negative shares must not take most of a control volume away. Where they do, they are given up.
  for (bool has_changed = true; domain.comm().any(has_changed);) {
    share_centres(domain, is_on_fixed_side);
    const std::vector<std::array<double, 2>> sizes = volumes(domain);
    const auto takes_too_much = [&](const Share& one) {
      return one.share < 0 && sizes[one.point][0] < 0.2 * sizes[one.point][1];
    };
    has_changed = false;
    for (Index node = 0; node < mesh.node_count(); ++node) {
      if (std::ranges::none_of(shares_[node], takes_too_much)) continue;
      shares_[node] = shares_by_distance(domain, node, cells_round(domain, nodes.simplices[node]));
      has_changed = true;
    }
  }
}

/// A centre belongs to its own cell. But a cell without a slope has no flux within it, to carry off
/// a source there, so its centre goes with its corners.
void CellFits::share_centres(const MeshDomain& domain, const std::vector<bool>& is_on_fixed_side) {
  for (Index cell = 0; cell < domain.mesh.cell_count(); ++cell) {
    std::vector<Share>& own = shares_[domain.centre_of(cell)];
    own = {{domain.centre_of(cell), 1}};
    if (!is_on_fixed_side[cell]) continue;
    own.clear();
    const std::span<const Index> corners = domain.mesh.corners(cell);
    for (const Index corner : corners) {
      for (const auto& [point, share] : shares_[domain.mesh.original(corner)])
        own.push_back({point, share / static_cast<double>(corners.size())});
    }
  }
}

std::vector<std::array<double, 2>> CellFits::volumes(const MeshDomain& domain) const {
  std::vector<double> round_points(shares_.size());
  for (const Simplex& simplex : domain.simplices) {
    const double volume = domain.volume(simplex);
    for (const Index point : domain.corners(simplex)) round_points[point] += volume;
  }
  std::vector<std::array<double, 2>> sums(shares_.size());
  for (std::size_t p = 0; p < shares_.size(); ++p) {
    for (const auto& [point, share] : shares_[p]) {
      sums[point][0] += share * round_points[p];
      sums[point][1] += std::abs(share * round_points[p]);
    }
  }
  domain.held_points.update(sums);
  return sums;
}

}  // namespace divfree
