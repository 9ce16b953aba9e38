#include "divfree/operators/grid/grid_divergence.hpp"

#include <algorithm>
#include <utility>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/arrays/product_sums.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

/// The number c if the matrix is c times the identity.
std::optional<double> as_multiple_of_identity(const Stencil& matrix) {
  const auto& entries = matrix.entries();
  if (matrix.rows() != matrix.columns() || std::ssize(entries) != matrix.rows()) return {};
  const auto fits = [&](const auto& e) { return e.row == e.column && e.value == entries[0].value; };
  if (!std::ranges::all_of(entries, fits)) return {};
  return entries[0].value;
}

Shape shape_of_rows(const std::vector<AxisOperator>& axes) {
  Shape shape{1, 1, 1};
  for (std::size_t a = 0; a < axes.size(); ++a) shape.at(a) = axes[a].rows();
  return shape;
}

}  // namespace

GridDivergence::Product::Product(const Comm& comm, const std::vector<Stencil>& factors)
    : tensor(comm, factors), scale(1) {
  for (const Stencil& factor : factors) {
    const std::optional<double> multiple = as_multiple_of_identity(factor);
    scale = scale && multiple ? std::optional(*scale * *multiple) : std::nullopt;
  }
  if (factors.size() != 2 || factors[0].rows() != factors[0].columns()) return;
  const std::optional<double> along_rows = as_multiple_of_identity(factors[1]);
  const auto is_diagonal = [](const Stencil::Entry& entry) { return entry.row == entry.column; };
  if (!scale && along_rows && std::ranges::all_of(factors[0].entries(), is_diagonal))
    row_scales = factors[0].scaled(*along_rows).row_sums();
}

GridDivergence::GridDivergence(Domain domain, std::vector<AxisOperator> axes)
    : Divergence({domain.comm(), domain.grid().component_shapes()}, shape_of_rows(axes)),
      domain_(std::move(domain)),
      axes_(std::move(axes)) {
  if (std::ranges::any_of(axes_, &AxisOperator::has_pole_row) &&
      std::ranges::any_of(axes_, &AxisOperator::circulant))
    poles_.emplace(domain_, axes_);
  std::vector<std::vector<double>> widths;
  for (const AxisOperator& own : axes_) {
    std::vector<Stencil> balance;
    std::vector<Stencil> free_gradient;
    std::vector<Stencil> gradient;
    for (const AxisOperator& axis : axes_) {
      const bool normal = &axis == &own;
      balance.push_back(normal ? axis.difference : axis.area);
      const Stencil transpose = balance.back().transposed();
      free_gradient.push_back(axis.free_inverse_weights(normal) * transpose);
      gradient.push_back(axis.inverse_weights(normal) * transpose);
    }
    // The values on a pole enter the balances through their vector, and so not here.
    if (poles_ && own.has_pole_row()) balance[components_.size()] = own.waves[0].difference;
    components_.push_back(
        {{comm(), balance},
         {comm(), free_gradient},
         {comm(), gradient},
         own.spectral ? std::optional(FourierDerivative(own.rows())) : std::nullopt});
    widths.push_back(own.integral().row_sums());
    std::vector<double>& crowding = crowding_.emplace_back(own.area.row_sums());
    std::ranges::transform(crowding, widths.back(), crowding.begin(), std::divides());
  }
  plane_areas_ = across_plane(widths);
  plane_widths_ = widths[0];
}

const std::vector<GridDivergence::BoxSide>& GridDivergence::sides() const {
  if (!sides_.empty()) return sides_;
  const Grid& grid = domain_.grid();
  for (const int axis : grid.xyz_order()) {
    const AxisOperator& op = axes_[axis];
    std::vector<std::vector<double>> widths(axes_.size(), {1});
    for (int a = 0; a < grid.dimension(); ++a) {
      if (a != axis) widths[a] = axes_[a].area.transposed().row_sums();
    }
    for (const int end : {0, 1}) {
      widths[axis] = {op.ends.at(end).girth};
      sides_.push_back({.axis = axis,
                        .end = end,
                        .kind = grid.axes[axis].sides.at(end),
                        .normal_component = {comm(), grid.component_shape(axis), axis,
                                             op.ends.at(end).value, op.normal_weights},
                        .areas = outer_product(comm(), widths)});
    }
  }
  return sides_;
}

Slab& GridDivergence::scratch() const {
  if (!scratch_) scratch_.emplace(make_balance());
  return *scratch_;
}

LineSweep::Work GridDivergence::fourier_derivative(int axis, double scale) const {
  return [this, axis, scale](const ConstLines& from, const Lines& to, bool add) {
    components_[axis].fourier->apply(from, to, scale, add);
  };
}

bool GridDivergence::needs_whole_array(int c, const Product& product) const {
  return components_[c].fourier && (c == 0 || (!product.scale && product.row_scales.empty()));
}

void GridDivergence::add_derivative(Range block, int c, const Product& product, const Slab& from,
                                    Slab& to) const {
  if (product.scale)
    return LineSweep::run(block, c, from, to, true, fourier_derivative(c, *product.scale));
  const auto work = [&](const ConstLines& rows, const Lines& target, bool adds) {
    scaled_rows_.resize(rows.count * rows.length);
    const Lines scaled{scaled_rows_.data(), rows.length, rows.count, 1, rows.length, rows.first};
    vectorised([&](auto /*width*/) {
      for (Index i = 0; i < rows.count; ++i) {
        const double factor = product.row_scales[rows.first + i];
        std::transform(&rows(i, 0), &rows(i, 0) + rows.length, &scaled(i, 0),
                       [factor](double value) { return factor * value; });
      }
    });
    components_[c].fourier->apply(scaled, target, 1, adds);
  };
  LineSweep::run(block, c, from, to, true, work);
}

void GridDivergence::sum_terms(const Field& u, Slab& balance, std::span<double> largest,
                               Field* copy) const {
  std::vector<ProductSum> sums{{&balance, nullptr, {}}};
  std::vector<const Slab*> visited{&balance};
  std::vector<int> within_planes;  // The components with a Fourier derivative inside the planes.
  std::vector<int> unmeasured;
  const auto measure = [&](int c, std::span<const double> values) {
    if (!largest.empty()) largest[c] = std::max(largest[c], largest_magnitude(values));
  };
  // The terms that need the whole array come first. All the others are then added block by block.
  for (int c = 0; c < std::ssize(components_); ++c) {
    const Product& product = components_[c].balance;
    if (copy != nullptr) sums.push_back({&(*copy)[c], &u[c], {}});
    if (!components_[c].fourier) {
      product.tensor.fetch_planes(u[c]);
      sums[0].terms.push_back({&product.tensor, &u[c], Store::add});
    } else if (!needs_whole_array(c, product)) {
      within_planes.push_back(c);
    } else if (product.scale) {
      // This is the first axis, whose batches of lines have no gaps.
      sweep_.run(c, u[c], balance, false, [&](const ConstLines& from, const Lines& to, bool add) {
        measure(c, {from.data, from.data + from.count * from.length});
        components_[c].fourier->apply(from, to, *product.scale, add);
      });
      sums[0].start = &balance;
      continue;
    } else {
      product.tensor.apply(u[c], scratch());
      sweep_.run(c, scratch(), balance, sums[0].start != nullptr, fourier_derivative(c, 1));
      sums[0].start = &balance;
    }
    visited.push_back(&u[c]);
    if (!largest.empty()) unmeasured.push_back(c);
  }
  for_each_cached_block(visited, [&](Range block) {
    const auto measure_part = [&](Index part, Index parts) {
      for (const int c : unmeasured) {
        const std::span<const double> values = u[c].values(block);
        const Range share = even_share(std::ssize(values), parts, part);
        measure(c, values.subspan(share.begin, share.size()));
      }
    };
    const NextUse use = within_planes.empty() ? NextUse::later : NextUse::at_once;
    evaluate_together(sums, block, use, measure_part);
    for (const int c : within_planes)
      add_derivative(block, c, components_[c].balance, u[c], balance);
  });
  if (!largest.empty()) comm().max_each(largest);
  if (!poles_) return;
  poles_->add_inflow(poles_->fit(u[0].values(), u[1].values()), balance.values());
  poles_->join_caps(balance.values());
}

void GridDivergence::subtract_from(const Field& u, const Slab& multiplier, Field& v,
                                   GradientOn values) const {
  std::optional<Slab> joined;
  if (poles_ && poles_->has_split_cap(multiplier.values())) {
    joined.emplace(make_balance()).assign(multiplier);
    poles_->join_caps(joined->values());
  }
  subtract_products(u, joined ? *joined : multiplier, v, values);
  join_poles(v);
}

// The Fourier derivative is antisymmetric, so subtracting its transpose is adding the derivative.
void GridDivergence::subtract_products(const Field& u, const Slab& multiplier, Field& v,
                                       GradientOn values) const {
  const auto gradient = [&](int c) -> const Product& {
    return values == GradientOn::all_values ? components_[c].gradient
                                            : components_[c].free_gradient;
  };
  std::vector<ProductSum> sums;
  std::vector<const Slab*> visited{&multiplier};
  std::vector<int> within_planes;
  for (int c = 0; c < std::ssize(components_); ++c) {
    const Product& product = gradient(c);
    if (!needs_whole_array(c, product)) {
      sums.push_back({&v[c], &u[c], {}});
      visited.push_back(&u[c]);
      if (&u != &v) visited.push_back(&v[c]);
    }
    if (!components_[c].fourier) {
      product.tensor.fetch_planes(multiplier);
      sums.back().terms.push_back({&product.tensor, &multiplier, Store::subtract});
    } else if (!needs_whole_array(c, product)) {
      within_planes.push_back(c);
    } else if (product.scale) {
      sweep_.run_onto(u[c], multiplier, v[c], fourier_derivative(c, *product.scale));
    } else {
      sweep_.run(c, multiplier, scratch(), false, fourier_derivative(c, 1));
      product.tensor.fetch_planes(scratch());
      const ProductSum sum{&v[c], &u[c], {{&product.tensor, &scratch(), Store::add}}};
      evaluate_together({&sum, 1}, v[c].planes(), NextUse::later);
    }
  }
  for_each_cached_block(visited, [&](Range block) {
    evaluate_together(sums, block, within_planes.empty() ? NextUse::later : NextUse::at_once);
    for (const int c : within_planes) add_derivative(block, c, gradient(c), multiplier, v[c]);
  });
}

std::vector<double> GridDivergence::apply_and_measure_scale(const Field& u, Slab& balance) const {
  std::vector<double> largest(u.size());
  sum_terms(u, balance, largest, nullptr);
  return largest;
}

std::vector<double> GridDivergence::copy_and_apply(const Field& u, Field& v, Slab& balance) const {
  std::vector<double> largest(u.size());
  sum_terms(u, balance, largest, &v);
  return largest;
}

Slab GridDivergence::integrate(const Slab& scalar) const {
  std::vector<Stencil> areas;
  for (const AxisOperator& axis : axes_) areas.push_back(axis.integral());
  Slab integrals = make_balance();
  TensorProduct(comm(), areas).apply(scalar, integrals);
  return integrals;
}

std::vector<SideFlux> GridDivergence::side_fluxes(const Field& u) const {
  std::vector<SideFlux> fluxes;
  for (const BoxSide& side : sides()) {
    const double flux = dot(side.areas, side.normal_component.read(u[side.axis]));
    // Subtracting from 0 keeps a negative zero out of the report.
    fluxes.push_back({domain_.grid().axes[side.axis].side_name(side.end), side.kind,
                      side.end == 0 ? 0 - flux : flux});
  }
  return fluxes;
}

}  // namespace divfree
