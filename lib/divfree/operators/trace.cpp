#include "divfree/operators/trace.hpp"

#include <numeric>

#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {
namespace {

/// The factors of a tensor product that acts along one axis alone.
std::vector<Stencil> only_along(const Shape& shape, int axis, const Stencil& factor) {
  std::vector<Stencil> factors;
  const int axes = shape[2] > 1 || axis == 2 ? 3 : 2;
  factors.reserve(axes);
  for (int a = 0; a < axes; ++a) {
    factors.push_back(a == axis ? factor : Stencil::identity(shape.at(a)));
  }
  return factors;
}

}  // namespace

Trace::Trace(const Comm& comm, const Shape& shape, int axis, const Stencil& functional,
             const std::vector<double>& weights)
    : comm_(comm),
      factors_{axis, functional, least_lift(functional, weights)},
      read_(comm, only_along(shape, axis, factors_.read)),
      lift_(comm, only_along(shape, axis, factors_.lift)) {}

Slab Trace::make_values() const { return {comm_, read_.result_shape()}; }

Slab Trace::read(const Slab& array) const {
  Slab values = make_values();
  read_.apply(array, values);
  return values;
}

void Trace::add(Slab& array, const Slab& values) const { lift_.apply(values, array, Store::add); }
void Trace::clear(Slab& array) const { lift_.apply(read(array), array, Store::subtract); }

void Trace::write(Slab& array, const Slab& values) const {
  // Clearing first makes a value that is stored on the side itself come out exact.
  clear(array);
  add(array, values);
}

double dot(const Slab& a, const Slab& b) {
  return a.comm().sum(
      std::inner_product(a.values().begin(), a.values().end(), b.values().begin(), 0.0));
}

}  // namespace divfree
