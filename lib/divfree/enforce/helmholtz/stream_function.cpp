#include "divfree/enforce/helmholtz/stream_function.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/stream_equations.hpp"
#include "divfree/operators/trace.hpp"
#include "divfree/solve/least_squares.hpp"

namespace divfree {
namespace {

/// On a whole box, ψ is found by inverting the scheme's own curl.
class BoxStreamFunction final : public StreamFunction {
public:
  BoxStreamFunction(const Domain& domain, Scheme scheme, const Constraint& constraint)
      : grid_(domain.grid()),
        scheme_(scheme),
        constraint_(constraint),
        potentials_(make_potentials(domain, scheme, OnBoundary::free)),
        fit_(potentials_, constraint),
        volumes_(constraint.make_field()) {
    for (Slab& component : volumes_) component.fill(1);
    constraint.norm().multiply_by_weights(volumes_);
  }

private:
  /// The component of the flow whose ψ has a slope of 1 across it: 1, or 1 / r along a radius.
  [[nodiscard]] Slab flow_of_ramp(const Slab& like, int component) const {
    Slab flow(like.comm(), like.shape());
    flow.fill(1);
    if (!is_radius(grid_, component)) return flow;
    const std::vector<double> girths =
        radial_operator(grid_.axes[component], grid_.location, scheme_).girths;
    for (Index p = 0; p < flow.size(); ++p)
      flow.values()[p] = 2 * std::numbers::pi / girths[flow.index_of(p).at(component)];
    return flow;
  }

  double fit(const Field& flow, Slab& psi) const override {
    const Field potential = fit_.nearest(flow);
    psi.assign(potential[0]);
    Field misfit = potentials_.curl(potential);
    // No periodic ψ has a mean slope, so the mean flow across a periodic axis adds a ramp.
    for (const auto& [from, to, a, sign] : curl_terms(curl_directions(grid_))) {
      misfit[to].add(-1, flow[to]);
      const Axis& axis = grid_.axes[a];
      if (!axis.is_periodic()) continue;
      if (is_radius(grid_, to) && grid_.axes[to].collapsed[0]) continue;  // The axis is no source.
      const Slab ramp = flow_of_ramp(flow[to], to);
      const double mean = dot(flow[to], volumes_[to]) / dot(ramp, volumes_[to]);
      misfit[to].add(mean, ramp);
      const std::vector<double>& positions =
          has_potential_on_corners(scheme_) ? axis.edges() : axis.points();
      for (Index p = 0; p < psi.size(); ++p)
        psi.values()[p] += sign * mean * (positions[psi.index_of(p).at(a)] - positions[0]);
    }
    const double scale = std::ranges::max(largest_magnitudes(flow));
    return scale == 0 ? 0
                      : constraint_.norm().of(misfit, scale) / constraint_.norm().of(flow, scale);
  }

  Grid grid_;
  Scheme scheme_;
  const Constraint& constraint_;
  Potentials potentials_;
  CurlFit fit_;
  Field volumes_;
};

/// Elsewhere, differences of ψ are fitted to fluxes. Round obstacles a central curl could not be
/// inverted: it would leave each colour of a checkerboard its own constant.
class SparseStreamFunction final : public StreamFunction {
public:
  explicit SparseStreamFunction(const StreamEquations& equations)
      : fluxes_(equations.flow.comm(), equations.fluxes, equations.flow.own().size()),
        to_points_(equations.flow.comm(), equations.to_points, equations.to_points.size()),
        solver_({equations.flow.comm(), equations.differences, equations.to_points.size()}) {
    for (Index p = 0; p < equations.to_points.size(); ++p) {
      if (equations.to_points.starts[p] == equations.to_points.starts[p + 1]) blanks_.push_back(p);
    }
  }

private:
  double fit(const Field& flow, Slab& psi) const override {
    std::vector<double> values;
    for_each_value(flow, [&](Index /*number*/, double value) { values.push_back(value); });
    std::vector<double> residual = fluxes_ * values;
    const double scale = psi.comm().max(largest_magnitude(residual));
    const auto norm = [&] {
      double sum = 0;
      for (const double value : residual) sum += (value / scale) * (value / scale);
      return std::sqrt(psi.comm().sum(sum));
    };
    const double whole = norm();
    to_points_.multiply(solver_.solve(residual), psi.values());
    for (const Index p : blanks_) psi.values()[p] = NAN;
    return scale == 0 ? 0 : norm() / whole;
  }

  SparseMatrix fluxes_;
  SparseMatrix to_points_;
  LeastSquares solver_;
  std::vector<Index> blanks_;  ///< This rank's points at which ψ has no value.
};

}  // namespace

bool has_direct_stream_function(const ResolvedGeometry& geometry) {
  if (!geometry.is_whole_box()) return false;
  const Grid& grid = geometry.grid;
  // If each axis lacks the faces of one side, the corner between those two sides is in no curl.
  // ψ is then free there, which the transforms cannot express.
  return grid.location != Location::faces || std::ranges::any_of(grid.axes, [](const Axis& axis) {
           return axis.is_periodic() || axis.faces == Faces::both;
         });
}

double StreamFunction::find(const Field& flow, const Slab& level, Slab& psi) const {
  const double misfit = fit(flow, psi);
  std::array<double, 2> excess_and_points{};
  for (Index p = 0; p < psi.size(); ++p) {
    if (std::isnan(psi.values()[p])) continue;
    excess_and_points[0] += psi.values()[p] - level.values()[p];
    ++excess_and_points[1];
  }
  psi.comm().sum_each(excess_and_points);
  for (double& value : psi.values()) value -= excess_and_points[0] / excess_and_points[1];
  return misfit;
}

std::unique_ptr<StreamFunction> make_stream_function(const Geometry& geometry,
                                                     const Constraint& constraint) {
  const Domain* domain = geometry.domain();
  if (domain == nullptr) {
    return std::make_unique<SparseStreamFunction>(
        stream_equations(geometry.comm(), *geometry.mesh(),
                         potential_arrays(geometry.resolved()).shape_in_memory()));
  }
  if (has_direct_stream_function(geometry.resolved()))
    return std::make_unique<BoxStreamFunction>(*domain, geometry.scheme(), constraint);
  return std::make_unique<SparseStreamFunction>(
      stream_equations(*domain, geometry.scheme(), geometry.states()));
}

}  // namespace divfree
