#include "divfree/enforce/helmholtz/reconstruction.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/line_sweep.hpp"
#include "divfree/arrays/totals.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/helmholtz/make_potentials.hpp"
#include "divfree/enforce/helmholtz/remove_mean.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {
namespace {

/// Sets each guess from the line through the next two points along an axis, in the sense 1 or −1.
/// A guess is NaN if one of those points is NaN, or is past a side.
void extrapolate(const Slab& values, const Axis& axis, int a, Index sense, Slab& guesses) {
  const Index n = axis.size() - (axis.repeated_end ? 1 : 0);
  const std::vector<double>& x = axis.points();
  const auto guess = [&](const ConstLines& from, Index line, Index i) -> double {
    const Index near = i + sense;
    const Index far = i + 2 * sense;
    const bool wraps = far < 0 || far >= n;
    if (wraps && !axis.is_periodic()) return NAN;
    const double ratio = wraps ? 1 : (x[i] - x[near]) / (x[near] - x[far]);
    return (1 + ratio) * from(line, (near + n) % n) - ratio * from(line, (far + 2 * n) % n);
  };
  LineSweep().run(a, values, guesses, false,
                  [&](const ConstLines& from, const Lines& to, bool /*adds*/) {
                    // The two sets of lines may share their memory.
                    std::vector<double> buffer(to.length);
                    for (Index line = 0; line < from.count; ++line) {
                      for (Index i = 0; i < to.length; ++i) buffer[i] = guess(from, line, i % n);
                      for (Index i = 0; i < to.length; ++i) to(line, i) = buffer[i];
                    }
                  });
}

/// Continues a potential linearly by one layer into a mask or solid, where it is NaN. The curl of
/// any continuation is solenoidal, and this one gives one-sided differences at a straight edge.
/// A point that can be reached from several directions takes the mean of their guesses.
void continue_past_edge(Slab& potential, const Grid& grid) {
  Slab sums(potential.comm(), potential.shape());
  Slab directions(potential.comm(), potential.shape());
  Slab guesses(potential.comm(), potential.shape());
  for (int a = 0; a < grid.dimension(); ++a) {
    for (const Index sense : {-1, 1}) {
      extrapolate(potential, grid.axes[a], a, sense, guesses);
      for (Index p = 0; p < guesses.size(); ++p) {
        if (std::isnan(guesses.values()[p])) continue;
        sums.values()[p] += guesses.values()[p];
        ++directions.values()[p];
      }
    }
  }
  for (Index p = 0; p < potential.size(); ++p) {
    if (std::isnan(potential.values()[p]) && directions.values()[p] > 0)
      potential.values()[p] = sums.values()[p] / directions.values()[p];
  }
}

}  // namespace

Reconstruction::Reconstruction(const Geometry& potential, PotentialKind kind,
                               const ResolvedGeometry& field)
    : potential_(potential),
      kind_(kind),
      local_points_(
          FlatLayout(potential.comm(), {potential.resolved().scalar_shape()}).own().size()),
      field_(make_related_geometry(potential, without_obstacles(field))) {
  if (has_closed_side(field)) opened_ = with_open_sides(field_);
  potentials_ = make_potentials(open_geometry());
  if (kind == PotentialKind::vorticity) vorticity_fit_.emplace(potentials_, open_constraint());
}

const Constraint& Reconstruction::open_constraint() {
  if (!open_constraint_) open_constraint_ = make_constraint(open_geometry(), by_volumes);
  return *open_constraint_;
}

void Reconstruction::release_mesh() {
  field_.release_mesh();
  if (opened_) opened_->release_mesh();
}

const FieldMap& Reconstruction::map() const {
  return kind_ == PotentialKind::gradient ? potentials_.negative_gradient : potentials_.curl;
}

bool Reconstruction::uses(Index value) const { return potential_.is_active(value % local_points_); }

void Reconstruction::fill_unused(Field& values, double fill) const {
  for_each_value(values, [&](Index number, double& value) { value = uses(number) ? value : fill; });
}

Field Reconstruction::operator()(Field potential) const {
  if (vorticity_fit_) {
    // A node in no cell may hold anything, and a volume of 0 would not silence NaN.
    if (potential_.resolved().mesh) fill_unused(potential, 0);
    if (is_globe(field_.resolved().grid)) remove_mean(potential[0], potentials_.volumes[0]);
    // With the sign of meteorology, the vorticity is +∇²ψ.
    if (field_.resolved().metric().is_sphere())
      for_each_value(potential, [](Index /*number*/, double& value) { value = -value; });
    return map()(vorticity_fit_->from_vorticity(potential));
  }
  if (potential_.states() == nullptr) return map()(potential);

  const Grid& grid = potential_.resolved().grid;
  if (has_pole(grid)) {
    // In rows with land, the curl of a constant is zero only to the order of the scheme.
    fill_unused(potential, 0);
    remove_mean(potential[0], potential_.volumes());
  }
  fill_unused(potential, NAN);
  for (Slab& component : potential) continue_past_edge(component, grid);
  Field u = map()(potential);
  if (grid.location != Location::faces) fill_unused(u, NAN);
  return u;
}

Field Reconstruction::transposed(const Field& gradient) const {
  if (vorticity_fit_ || potential_.states() != nullptr)
    refuse("only a curl or a gradient without a mask or a solid has a backward pass. Drop them");
  return map().transposed(gradient);
}

double Reconstruction::mean_vorticity(const Field& potential) const {
  if (!vorticity_fit_ || has_closed_side(field_.resolved())) return 0;
  const Totals totals = integrate(potential[0], potentials_.volumes[0]);
  return totals.magnitude > 0 ? std::abs(totals.sum) / totals.magnitude : 0;
}

double reconstruction_values_per_point(const ResolvedGeometry& field) {
  constexpr double for_stencils = 16;   // A few copies of the potential and of the field.
  constexpr double for_matrices = 200;  // The same, with the gradients and two constraints.
  return field.mesh ? for_matrices : for_stencils;
}

}  // namespace divfree
