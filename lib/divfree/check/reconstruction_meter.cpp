#include "divfree/check/reconstruction_meter.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {
namespace {

/// A relative divergence under this is rounding, or the tolerance of the solve for a vorticity.
constexpr double negligible_divergence = 1e-9;
/// A mean vorticity under this share of the mean magnitude is the rounding of float32 values.
constexpr double negligible_mean_vorticity = 1e-6;

void set_nan_to_zero(Slab& values) {
  for (double& value : values.values()) value = std::isnan(value) ? 0 : value;
}

}  // namespace

ReconstructionMeter::ReconstructionMeter(Reconstruction& reconstruction)
    : reconstruction_(reconstruction), open_(reconstruction.open_constraint()) {
  const Geometry& field = reconstruction.field_geometry();
  if (reconstruction.kind() != PotentialKind::gradient && has_closed_side(field.resolved()) &&
      !reconstruction.potential_geometry().resolved().has_obstacles())
    with_walls_ = make_constraint(field, by_volumes);
}

ReconstructionFigures ReconstructionMeter::measure(const Field& potential, Field u) const {
  Slab balance = open_.make_balance();
  open_.divergence().apply(u, balance);
  set_nan_to_zero(balance);
  for (Slab& component : u) set_nan_to_zero(component);
  const std::vector<double> scales = open_.divergence().component_scales(u);
  ReconstructionFigures figures{
      .divergence = open_.divergence().relative_divergence(balance, scales).value,
      .mean_vorticity = reconstruction_.mean_vorticity(potential),
      .is_axisymmetric = reconstruction_.field_geometry().resolved().metric().is_axisymmetric()};
  const double thickness = reconstruction_.field_geometry().resolved().thickness();
  for (const SideFlux& side : open_.divergence().side_fluxes(u))
    figures.outflows.emplace_back(side.side, thickness * side.outflow);
  if (!with_walls_) return figures;

  with_walls_->held_values().impose(u, {.balance = true}, nullptr);
  Slab walled = with_walls_->make_balance();
  with_walls_->divergence().apply(u, walled);
  figures.divergence_with_walls =
      with_walls_->divergence().relative_divergence(walled, scales).value;
  return figures;
}

void require_field_in_each_region(Reconstruction& reconstruction, const Field& u) {
  const Geometry& geometry = reconstruction.potential_geometry();
  if (geometry.states() == nullptr) return;
  // The sum of the components is NaN at each point that lacks one of them.
  const std::shared_ptr<const PointView> view = reconstruction.open_constraint().point_view();
  Slab sum(geometry.comm(), geometry.resolved().scalar_shape());
  Slab component(geometry.comm(), sum.shape());
  for (int c = 0; c < std::ssize(u); ++c) {
    view->component(u, c, component);
    sum.add(1, component);
  }
  const Peak region = find_blank_region(geometry, sum);
  if (region.value == 0) return;
  refuse(
      "{} is one point thick, and so has no derivative across it. Leave it out, or resolve it "
      "better",
      name_region(region));
}

ReconstructionSummary summarise(std::span<const ReconstructionFigures> frames, PotentialKind kind) {
  ReconstructionSummary summary{.largest = frames[0]};
  ReconstructionFigures& largest = summary.largest;
  for (const ReconstructionFigures& frame : frames) {
    for (const auto figure :
         {&ReconstructionFigures::divergence, &ReconstructionFigures::divergence_with_walls,
          &ReconstructionFigures::mean_vorticity})
      largest.*figure = std::max(largest.*figure, frame.*figure);
  }
  summary.figures = {{"divergence.after", largest.divergence},
                     {"mean_vorticity", largest.mean_vorticity}};
  if (kind != PotentialKind::gradient && largest.divergence > negligible_divergence) {
    summary.notes.emplace_back(
        largest.is_axisymmetric
            ? "Stokes's curl is exact only if the potential is constant along the axis, and on a "
              "mesh only in triangles and upright rectangles. A projection removes what is left"
            : "the curl is exact only on cells that are simplices or quadrilaterals. A projection "
              "removes what is left");
  } else if (largest.divergence_with_walls > negligible_divergence) {
    summary.figures.emplace_back("divergence.with_walls", largest.divergence_with_walls);
    summary.notes.push_back(
        fmt::format("the field does not obey the walls, where its divergence is {:.3g}. A "
                    "potential must be constant along a wall",
                    largest.divergence_with_walls));
  }
  if (largest.mean_vorticity > negligible_mean_vorticity) {
    summary.notes.push_back(
        fmt::format("no periodic flow has a mean vorticity, so that was left out: {:.3g}% of its "
                    "mean magnitude",
                    100 * largest.mean_vorticity));
  }
  return summary;
}

}  // namespace divfree
