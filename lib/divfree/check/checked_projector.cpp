#include "divfree/check/checked_projector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/option.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {

WantedDivergence divergence_of_source(const Geometry& geometry, Slab source, double precision) {
  // Even float64 data carries the rounding of the arithmetic that made it.
  constexpr double least_rounding = 1e-14;
  double largest = 0;
  for (Index p = 0; p < source.size(); ++p) {
    if (geometry.is_active(p)) largest = std::max(largest, std::abs(source.values()[p]));
  }
  return {.values = std::move(source),
          .uncertainty = std::max(precision / 2, least_rounding) * geometry.comm().max(largest)};
}

CheckedProjector::CheckedProjector(const Geometry& geometry, const CorrectionOptions& correction,
                                   bool has_medium, const ProjectorOptions& options)
    : constraint_(make_constraint(geometry, correction, has_medium)),
      reach_(find_reach(geometry, *constraint_)),
      options_(options) {}

void CheckedProjector::prepare(const Slab* density, const Slab* weight) {
  reach_.require_enough();
  const bool has_new_density = keep_if_changed(density_, density);
  if (keep_if_changed(weight_, weight) || has_new_density) {
    constraint_->set_medium(density, weight);
    if (projector_) projector_->refresh();
  }
  if (!projector_) projector_.emplace(constraint_, options_);
}

Projection CheckedProjector::project(const ProjectionInput& input, Field& result) {
  const WantedDivergence* wanted = input.divergence;
  if (wanted == nullptr) return projector().project(input.field, result, input.fixed);
  const Source source{constraint_->divergence().integrate(wanted->values), wanted->uncertainty,
                      wanted->from_density};
  return projector().project(input.field, result, input.fixed, &source);
}

std::string remedies_for_bad_value(const ResolvedGeometry& geometry) {
  if (geometry.mesh || geometry.mask) return "Repair it,";
  return fmt::format("Repair it, leave that place out with {},", Option{"mask"});
}

}  // namespace divfree
