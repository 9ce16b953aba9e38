#include "divfree/operators/divergence.hpp"

#include <utility>

namespace divfree {

Divergence::Divergence(FlatLayout layout, const Shape& balance_shape)
    : layout_(std::move(layout)), balance_shape_(balance_shape) {}

std::vector<double> Divergence::apply_and_measure_scale(const Field& u, Slab& balance) const {
  apply(u, balance);
  return component_scales(u);
}

std::vector<double> Divergence::copy_and_apply(const Field& u, Field& v, Slab& balance) const {
  assign(v, u);
  return apply_and_measure_scale(u, balance);
}

void Divergence::copy_less_gradient(const Field& u, const Slab& multiplier, Field& v) const {
  assign(v, u);
  subtract_gradient(multiplier, v, GradientOn::free_values);
}

}  // namespace divfree
