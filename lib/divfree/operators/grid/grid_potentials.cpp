#include <optional>

#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/outer_product.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/operators/grid/potential_axis.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/potentials.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

using Factors = std::vector<Stencil>;

Factors transposed(Factors factors) {
  for (Stencil& factor : factors) factor = factor.transposed();
  return factors;
}

FieldMap::Add add_product(const Comm& comm, const Factors& factors) {
  return [product = TensorProduct(comm, factors)](const Slab& from, Slab& to) {
    product.apply(from, to, Store::add);
  };
}

/// The map that applies `first`, then `sign` times the Fourier derivative along an axis, then
/// `last`.
FieldMap::Add add_spectral(const Comm& comm, const Factors& first, int axis, double sign,
                           const Factors& last) {
  return [before = TensorProduct(comm, first), after = TensorProduct(comm, last),
          fourier = FourierDerivative(first[axis].rows()), axis, sign](const Slab& from, Slab& to) {
    Slab middle(from.comm(), before.result_shape());
    before.apply(from, middle);
    LineSweep().run(axis, middle, middle, false,
                    [&](const ConstLines& in, const Lines& out, bool add) {
                      fourier.apply(in, out, sign, add);
                    });
    after.apply(middle, to, Store::add);
  };
}

/// One derivative of one component of a potential. `own_axis` is the axis that the component points
/// along, or −1 for a scalar.
FieldMap::Term derivative_term(const Comm& comm, const std::vector<PotentialAxis>& axes,
                               const CurlTerm& term, int own_axis) {
  Factors first;
  Factors last;
  for (int a = 0; a < std::ssize(axes); ++a) {
    first.push_back(a == term.axis  ? axes[a].fold
                    : a == own_axis ? axes[a].to_own
                                    : axes[a].to_normal);
    last.push_back(a == term.axis ? axes[a].derivative.scaled(term.sign)
                                  : Stencil::identity(first.back().rows()));
  }
  if (axes[term.axis].open.spectral) {
    return {term.from, term.to, add_spectral(comm, first, term.axis, 1, last),
            add_spectral(comm, transposed(last), term.axis, -1, transposed(first)),
            FieldMap::Factors{first, term.axis, last}};
  }
  first[term.axis] = last[term.axis] * first[term.axis];
  return {term.from, term.to, add_product(comm, first), add_product(comm, transposed(first)),
          FieldMap::Factors{first}};
}

/// One component of −∇φ, from centres to faces. A face on a side gets a linear extrapolation from
/// the next two faces.
FieldMap::Term staggered_slope(const Domain& domain, const std::vector<PotentialAxis>& axes,
                               int axis) {
  Factors factors;
  for (const Axis& along : domain.grid().axes) factors.push_back(Stencil::identity(along.size()));
  const AxisOperator& op = axes[axis].open;
  const Index n = std::ssize(op.normal_weights);
  Stencil fill = Stencil::identity(n);
  for (int end = 0; end < 2 && !op.has_constant_mode; ++end) {
    const auto at = [&](Index i) { return end == 0 ? i : n - 1 - i; };
    fill = fill + Stencil(n, n,
                          {{at(0), at(0), -1},
                           {at(0), at(1), n > 3 ? 2.0 : 1.0},
                           {at(0), at(2), n > 3 ? -1.0 : 0.0}});
  }
  factors[axis] =
      fill * op.inverse_weights(true) * op.difference.transposed() * op.rows_to_points.transposed();
  return {0, axis, add_product(domain.comm(), factors),
          add_product(domain.comm(), transposed(factors))};
}

PotentialAxis planar_axis(const Grid& grid, int a, Scheme scheme) {
  return {is_radius(grid, a) ? opened_radius(grid.axes[a]) : grid.axes[a], grid.location, scheme};
}

/// A scalar is even in r. So its slope at the first point of a radius that starts on the axis is
/// taken as 2πr ∂φ/∂s, for s = πr², and not from one side.
void mirror_in_axis(PotentialAxis& planar, const PotentialAxis& stokes, const Axis& axis) {
  if (!axis.collapsed[0]) return;
  const Stencil first = end_entry(axis.size(), 0).transposed() * end_entry(axis.size(), 0);
  planar.derivative = planar.derivative + first * (stokes.derivative.scaled(axis.points()[0]) +
                                                   planar.derivative.scaled(-1));
}

}  // namespace

Shape potential_shape(const Grid& grid, Scheme scheme) {
  Shape shape{1, 1, 1};
  for (int a = 0; a < grid.dimension(); ++a)
    shape.at(a) = planar_axis(grid, a, scheme).fold.columns();
  return shape;
}

Potentials make_potentials(const Domain& domain, Scheme scheme, OnBoundary boundary) {
  const Grid& grid = domain.grid();
  const Comm& comm = domain.comm();
  const int components = grid.dimension() == 3 ? 3 : 1;
  std::vector<PotentialAxis> axes;
  for (int a = 0; a < grid.dimension(); ++a) axes.push_back(planar_axis(grid, a, scheme));
  const Shape shape = potential_shape(grid, scheme);
  Potentials result{.curl = {std::vector(components, shape), grid.component_shapes(), {}},
                    .negative_gradient = {{scheme == Scheme::staggered ? grid.shape() : shape},
                                          grid.component_shapes(),
                                          {}},
                    .expand = {{}, std::vector(components, shape), {}}};
  const int radius = grid.curved_axis();
  std::optional<PotentialAxis> stokes;
  if (grid.metric.is_axisymmetric()) {
    stokes = PotentialAxis::of_radius(grid.axes[radius], grid.location, scheme);
    if (!has_potential_on_corners(scheme)) mirror_in_axis(axes[radius], *stokes, grid.axes[radius]);
  }
  for (int a = 0; a < grid.dimension(); ++a) {
    result.negative_gradient.terms.push_back(scheme == Scheme::staggered
                                                 ? staggered_slope(domain, axes, a)
                                                 : derivative_term(comm, axes, {0, a, a, -1}, -1));
  }
  if (grid.dimension() == 1) return result;
  if (stokes) axes[radius] = *stokes;
  for (const CurlTerm& term : curl_terms(curl_directions(grid)))
    result.curl.terms.push_back(
        derivative_term(comm, axes, term, components == 3 ? term.from : -1));

  for (int c = 0; c < components; ++c) {
    Factors bases;
    std::vector<std::vector<double>> weights;
    std::vector<std::vector<double>> inverses;
    std::vector<AxisOperator>& laplacian = result.laplacians.emplace_back();
    for (int a = 0; a < grid.dimension(); ++a) {
      const bool is_own = components == 3 && a == c;
      const bool is_free = boundary == OnBoundary::free && !grid.axes[a].is_periodic();
      if (is_free) axes[a].basis = Stencil::identity(shape.at(a));
      bases.push_back(is_own ? axes[a].own_basis : axes[a].basis);
      weights.push_back(is_own ? axes[a].to_own.transposed() * axes[a].open.tangential_weights
                               : axes[a].weights);
      laplacian.push_back(is_own ? axes[a].along() : axes[a].across());
      if (is_free) {
        // With a free boundary, the constant becomes a null vector. For scheme box so does the
        // checkerboard, which a mean of corners cannot see.
        laplacian.back().has_constant_mode = true;
        if (scheme == Scheme::box)
          laplacian.back().mass_checkerboard = cancelling_signs(axes[a].to_normal);
      }
      for (double& mass : inverses.emplace_back(laplacian.back().row_steps)) mass = 1 / mass;
    }
    result.expand.terms.push_back(
        {c, c, add_product(comm, bases), add_product(comm, transposed(bases))});
    result.volumes.push_back(outer_product(comm, weights));
    result.expand.from_shapes.push_back(
        result.inverse_diagonal.emplace_back(outer_product(comm, inverses)).shape());
  }
  // The averages of scheme box give it a mass matrix that is not diagonal. Its vector Laplacian
  // would then not lead to the potential of least norm.
  if (scheme == Scheme::box && components == 3) result.laplacians.clear();
  return result;
}

}  // namespace divfree
