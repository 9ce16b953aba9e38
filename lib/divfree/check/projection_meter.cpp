#include "divfree/check/projection_meter.hpp"

#include <algorithm>

namespace divfree {
namespace {

/// Makes the change of a field that was zero count as 100%, rather than as an infinite share.
void relate_to_change_if_zero(FieldDifference& change) {
  for (Distance* part : {&change.values, &change.gradients, &change.shear}) {
    if (part->norm == 0) part->norm = part->distance;
  }
}

}  // namespace

ProjectionMeter::ProjectionMeter(const Geometry& geometry, CheckedProjector& projector)
    : projector_(projector),
      thickness_(geometry.resolved().thickness()),
      is_on_sphere_(geometry.resolved().metric().is_sphere()),
      independent_(make_independent_divergence(geometry)),
      comparison_(make_comparison(geometry, projector.constraint())) {}

FieldDifference ProjectionMeter::move_reference(ProjectionInput reference, Field& scratch) {
  reference.fixed.balance = true;
  const double scale = std::ranges::max(projector_.project(reference, scratch).component_scales);
  return comparison_->compare(scratch, reference.field, scale);
}

double ProjectionMeter::independent_divergence(const Field& u, const WantedDivergence* wanted,
                                               std::span<const double> component_scales) {
  Field storage;
  const Field& flux = projector_.constraint().divergence().mass_flux(u, storage);
  return independent_->measure(flux, wanted != nullptr ? &wanted->values : nullptr,
                               component_scales);
}

std::vector<SideOutflow> ProjectionMeter::outflows(const Field& before, const Field& after) const {
  const std::vector<SideFlux> old_fluxes = projector_.constraint().divergence().side_fluxes(before);
  const std::vector<SideFlux> new_fluxes = projector_.constraint().divergence().side_fluxes(after);
  std::vector<SideOutflow> sides;
  for (std::size_t s = 0; s < old_fluxes.size(); ++s) {
    sides.push_back({.side = old_fluxes[s].side,
                     .before = thickness_ * old_fluxes[s].outflow,
                     .after = thickness_ * new_fluxes[s].outflow});
  }
  return sides;
}

ProjectionFigures ProjectionMeter::project(const ProjectionInput& input, const Field* reference,
                                           Field& result, const Rounding& round) {
  const Field& u = input.field;
  ProjectionFigures figures;
  // The reference goes first, so that it can use the memory of the result.
  if (reference != nullptr) {
    figures.errors.emplace().reference_moved =
        move_reference({*reference, input.fixed, input.divergence}, result);
  }
  const Projection projection = projector_.project(input, result);
  const std::vector<double>& scales = projection.component_scales;
  solve_seconds_ = projection.solve_seconds;

  figures.divergence_before = projection.before;
  figures.divergence_after = round && round(result)
                                 ? projector_.projector().measure_again(result, scales)
                                 : projection.after;
  figures.independent_scheme = independent_->scheme();
  figures.independent_before = independent_divergence(u, input.divergence, scales);
  figures.independent_after = independent_divergence(result, input.divergence, scales);
  figures.outflows = outflows(u, result);
  figures.reach = projector_.reach();
  figures.fixed = projection.fixed;
  figures.fixed.imbalance *= thickness_;
  figures.solver = projector_.projector().solver_name();
  figures.passes = projection.passes;
  figures.iterations = projection.iterations;

  double scale = std::ranges::max(scales);
  figures.change = comparison_->compare(result, u, scale);
  relate_to_change_if_zero(figures.change);
  figures.has_walls = comparison_->has_walls();
  figures.may_be_wind = is_on_sphere_ && input.divergence == nullptr;
  if (reference == nullptr) return figures;
  scale = std::max(
      scale, std::ranges::max(projector_.constraint().divergence().component_scales(*reference)));
  figures.errors->before = comparison_->compare(u, *reference, scale);
  figures.errors->after = comparison_->compare(result, *reference, scale);
  return figures;
}

}  // namespace divfree
