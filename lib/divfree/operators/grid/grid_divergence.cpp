#include "divfree/operators/grid/grid_divergence.hpp"

#include <cmath>
#include <utility>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

std::optional<double> as_multiple_of_identity(const Stencil& matrix) {
  const auto& entries = matrix.entries();
  if (matrix.rows() != matrix.columns() || std::ssize(entries) != matrix.rows()) return {};
  const auto fits = [&](const auto& e) { return e.row == e.column && e.value == entries[0].value; };
  if (!std::ranges::all_of(entries, fits)) return {};
  return entries[0].value;
}

}  // namespace

GridDivergence::Product::Product(const Comm& comm, const std::vector<Stencil>& factors)
    : tensor(comm, factors), scale(1) {
  for (const Stencil& factor : factors) {
    const std::optional<double> multiple = as_multiple_of_identity(factor);
    scale = scale && multiple ? std::optional(*scale * *multiple) : std::nullopt;
  }
}

GridDivergence::GridDivergence(Domain domain, std::vector<AxisOperator> axes)
    : domain_(std::move(domain)), axes_(std::move(axes)) {
  const Comm& comm = domain_.comm();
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
    components_.push_back(
        {{comm, balance},
         {comm, free_gradient},
         {comm, gradient},
         own.spectral ? std::optional(FourierDerivative(own.rows())) : std::nullopt});
    widths.push_back(own.area.row_sums());
  }
  plane_volumes_ = across_plane(widths);
  first_widths_ = widths[0];
}

Shape GridDivergence::balance_shape() const { return components_[0].balance.tensor.result_shape(); }

Slab& GridDivergence::scratch() const {
  if (!scratch_) scratch_.emplace(make_balance());
  return *scratch_;
}

LineSweep::Work GridDivergence::derivative(int axis, double scale) const {
  return [this, axis, scale](const ConstLines& from, const Lines& to, bool add) {
    components_[axis].fourier->apply(from, to, scale, add);
  };
}

bool GridDivergence::needs_whole(int c, const Product& product) const {
  return components_[c].fourier && (c == 0 || !product.scale);
}

void GridDivergence::apply(const Field& u, Slab& balance, const Visit& visit) const {
  const int dimension = static_cast<int>(components_.size());
  bool has_terms = false;
  for (int c = 0; c < dimension; ++c) {
    const Product& product = components_[c].balance;
    if (!components_[c].fourier) product.tensor.fetch_planes(u[c]);
    if (!needs_whole(c, product)) continue;
    if (!product.scale) product.tensor.apply(u[c], scratch());
    sweep_.run(c, product.scale ? u[c] : scratch(), balance, std::exchange(has_terms, true),
               derivative(c, product.scale.value_or(1)));
  }
  for (const Range block : cached_blocks(balance)) {
    bool add = has_terms;
    for (int c = dimension - 1; c >= 0; --c) {
      const Product& product = components_[c].balance;
      if (visit) visit(c, block);
      if (needs_whole(c, product)) continue;
      if (components_[c].fourier) {
        LineSweep::run(block, c, u[c], balance, add, derivative(c, *product.scale));
      } else {
        product.tensor.apply(block, u[c], balance.values(), add ? Store::add : Store::replace);
      }
      add = true;
    }
  }
}

// The Fourier derivative is antisymmetric, so its transpose turns the sign.
void GridDivergence::correct(const Slab& multiplier, Field& v, bool held_too,
                             const Visit& visit) const {
  const int dimension = static_cast<int>(components_.size());
  const auto gradient = [&](int c) -> const Product& {
    return held_too ? components_[c].gradient : components_[c].free_gradient;
  };
  for (int c = 0; c < dimension; ++c) {
    if (!components_[c].fourier) gradient(c).tensor.fetch_planes(multiplier);
  }
  for (const Range block : cached_blocks(multiplier)) {
    for (int c = dimension - 1; c >= 0; --c) {
      const Product& product = gradient(c);
      if (visit) visit(c, block);
      if (needs_whole(c, product)) continue;
      if (components_[c].fourier) {
        LineSweep::run(block, c, multiplier, v[c], true, derivative(c, *product.scale));
      } else {
        product.tensor.apply(block, multiplier, v[c].values(), Store::subtract);
      }
    }
  }
  for (int c = 0; c < dimension; ++c) {
    const Product& product = gradient(c);
    if (!needs_whole(c, product)) continue;
    if (product.scale) {
      sweep_.run(c, multiplier, v[c], true, derivative(c, *product.scale));
    } else {
      sweep_.run(c, multiplier, scratch(), false, derivative(c, 1));
      product.tensor.apply(scratch(), v[c], Store::add);
    }
  }
}

Peak GridDivergence::relative_divergence(const Slab& balance,
                                         std::span<const double> component_scales) const {
  // Rates are Σ speed / h. The smallest number keeps 0 / 0 out of a field of zeros.
  std::vector<double> rates(plane_volumes_.size());
  const Shape& shape = balance.shape();
  for (Index j = 0; j < shape[1]; ++j) {
    for (Index k = 0; k < shape[2]; ++k) {
      rates[j * shape[2] + k] =
          (axes_.size() > 1 ? component_scales[1] / axes_[1].row_steps[j] : 0) +
          (axes_.size() > 2 ? component_scales[2] / axes_[2].row_steps[k] : 0);
    }
  }
  std::vector<double> ratios(rates.size());
  Peak peak;
  for (Index i = balance.planes().begin; i < balance.planes().end; ++i) {
    const double* plane = balance.plane(i);
    const double rate = component_scales[0] / axes_[0].row_steps[i];
    const double width = first_widths_[i];
    vectorised([&, rate, width](auto /*width*/) {
      for (std::size_t k = 0; k < ratios.size(); ++k) {
        ratios[k] = plane[k] / (width * plane_volumes_[k] * (rate + rates[k]) +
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
