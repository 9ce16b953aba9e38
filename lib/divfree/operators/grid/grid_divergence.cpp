#include "divfree/operators/grid/grid_divergence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "divfree/arrays/outer_product.hpp"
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

void GridDivergence::differentiate(Range block, int c, const Product& product, const Slab& from,
                                   Slab& to, bool add) const {
  if (product.scale)
    return LineSweep::run(block, c, from, to, add, fourier_derivative(c, *product.scale));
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
  LineSweep::run(block, c, from, to, add, work);
}

void GridDivergence::apply_and_visit(const Field& u, Slab& balance, const Visit& visit) const {
  const int dimension = static_cast<int>(components_.size());
  // The terms that need the whole array come first. All the others are then added block by block.
  bool has_terms = false;
  for (int c = 0; c < dimension; ++c) {
    const Product& product = components_[c].balance;
    if (!components_[c].fourier) product.tensor.fetch_planes(u[c]);
    if (!needs_whole_array(c, product)) continue;
    if (!product.scale) product.tensor.apply(u[c], scratch());
    sweep_.run(c, product.scale ? u[c] : scratch(), balance, std::exchange(has_terms, true),
               fourier_derivative(c, product.scale.value_or(1)));
  }
  for (const Range block : cached_blocks(balance)) {
    bool add = has_terms;
    for (int c = dimension - 1; c >= 0; --c) {
      const Product& product = components_[c].balance;
      if (visit) visit(c, block);
      if (needs_whole_array(c, product)) continue;
      if (components_[c].fourier) {
        differentiate(block, c, product, u[c], balance, add);
      } else {
        product.tensor.apply(block, u[c], balance.values(), add ? Store::add : Store::replace);
      }
      add = true;
    }
  }
  if (!poles_) return;
  poles_->add_inflow(poles_->fit(u[0].values(), u[1].values()), balance.values());
  poles_->join_caps(balance.values());
}

void GridDivergence::visit_and_subtract_gradient(const Slab& multiplier, Field& v,
                                                 GradientOn values, const Visit& visit) const {
  std::optional<Slab> joined;
  if (poles_ && poles_->has_split_cap(multiplier.values())) {
    joined.emplace(make_balance()).assign(multiplier);
    poles_->join_caps(joined->values());
  }
  subtract_products(joined ? *joined : multiplier, v, values, visit);
  join_poles(v);
}

// The Fourier derivative is antisymmetric, so subtracting its transpose is adding the derivative.
void GridDivergence::subtract_products(const Slab& multiplier, Field& v, GradientOn values,
                                       const Visit& visit) const {
  const int dimension = static_cast<int>(components_.size());
  const auto gradient = [&](int c) -> const Product& {
    return values == GradientOn::all_values ? components_[c].gradient
                                            : components_[c].free_gradient;
  };
  for (int c = 0; c < dimension; ++c) {
    if (!components_[c].fourier) gradient(c).tensor.fetch_planes(multiplier);
  }
  for (const Range block : cached_blocks(multiplier)) {
    for (int c = dimension - 1; c >= 0; --c) {
      const Product& product = gradient(c);
      if (visit) visit(c, block);
      if (needs_whole_array(c, product)) continue;
      if (components_[c].fourier) {
        differentiate(block, c, product, multiplier, v[c], true);
      } else {
        product.tensor.apply(block, multiplier, v[c].values(), Store::subtract);
      }
    }
  }
  for (int c = 0; c < dimension; ++c) {
    const Product& product = gradient(c);
    if (!needs_whole_array(c, product)) continue;
    if (product.scale) {
      sweep_.run(c, multiplier, v[c], true, fourier_derivative(c, *product.scale));
    } else {
      sweep_.run(c, multiplier, scratch(), false, fourier_derivative(c, 1));
      product.tensor.apply(scratch(), v[c], Store::add);
    }
  }
}

std::vector<double> GridDivergence::apply_and_measure_scale(const Field& u, Slab& balance) const {
  std::vector<double> largest(u.size());
  apply_and_visit(u, balance, [&](int c, Range block) {
    largest[c] = std::max(largest[c], largest_magnitude(u[c].values(block)));
  });
  comm().max_each(largest);
  return largest;
}

void GridDivergence::copy_less_gradient(const Field& u, const Slab& multiplier, Field& v) const {
  visit_and_subtract_gradient(multiplier, v, GradientOn::free_values, [&](int c, Range block) {
    std::ranges::copy(u[c].values(block), v[c].values(block).begin());
  });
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

Peak GridDivergence::relative_divergence(const Slab& balance,
                                         std::span<const double> scales) const {
  // A rate is the sum of scale / h over some axes. `rates` has that of the axes within a plane.
  // Adding the smallest number to the divisor keeps 0 / 0 out of a field of zeros.
  std::vector<double> rates(plane_areas_.size());
  const Shape& shape = balance.shape();
  for (Index j = 0; j < shape[1]; ++j) {
    for (Index k = 0; k < shape[2]; ++k) {
      rates[j * shape[2] + k] = (axes_.size() > 1 ? scales[1] / axes_[1].row_steps[j] : 0) +
                                (axes_.size() > 2 ? scales[2] / axes_[2].row_steps[k] : 0);
    }
  }
  std::vector<double> crowding(rates.size(), 1);
  if (axes_.size() == 2) crowding = crowding_[1];
  std::vector<double> ratios(rates.size());
  Peak peak;
  for (Index i = balance.planes().begin; i < balance.planes().end; ++i) {
    const double* plane = balance.plane(i);
    const double rate = scales[0] / axes_[0].row_steps[i];
    const double width = plane_widths_[i];
    const double crowded = crowding_[0][i];
    vectorised([&, rate, width, crowded](auto /*width*/) {
      for (std::size_t k = 0; k < ratios.size(); ++k) {
        ratios[k] =
            plane[k] / (width * plane_areas_[k] * (rate * crowding[k] + rates[k] * crowded) +
                        std::numeric_limits<double>::min());
      }
    });
    const double largest = largest_magnitude(ratios);
    if (largest <= peak.value) continue;
    const auto at =
        std::ranges::find_if(ratios, [&](double r) { return !(std::abs(r) < largest); });
    const Index position = at - ratios.begin();
    const Shape index{i, position / shape[2], position % shape[2]};
    peak.value = largest;
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      peak.place.at(domain_.grid().axes[a].direction()) = axes_[a].row_positions[index.at(a)];
    }
  }
  return highest(balance.comm(), peak);
}

}  // namespace divfree
