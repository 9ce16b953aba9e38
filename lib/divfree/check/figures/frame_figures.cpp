#include "divfree/check/figures/frame_figures.hpp"

#include <array>
#include <cmath>

namespace divfree {
namespace {

/// Each argument has a slab for each component. Values without a volume do not count. The others
/// weigh alike, or `by_area`. Collective.
Distance distance(std::span<const Slab> field, std::span<const Slab> reference,
                  std::span<const Slab> volumes, bool by_area) {
  double differences = 0;
  double truths = 0;
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) {
      if (volumes[c].values()[p] == 0) continue;
      const double truth = reference[c].values()[p];
      const double difference = field[c].values()[p] - truth;
      const double weight = by_area ? volumes[c].values()[p] : 1;
      differences += weight * difference * difference;
      truths += weight * truth * truth;
    }
  }
  std::array sums{differences, truths};
  field[0].comm().sum_each(sums);
  return {std::sqrt(sums[0]), std::sqrt(sums[1])};
}

}  // namespace

FigureMeter::FigureMeter(const Geometry& geometry, const MassMeter& mass, FlowKind kind)
    : volumes_(geometry.volumes()), weighs_by_area_(geometry.resolved().metric().is_sphere()) {
  if (const FluxMeter* flux = mass.flux_meter()) motion_.emplace(geometry, *flux, kind);
}

FrameFigures FigureMeter::measure(const FlowFrame& prediction, const FlowFrame& reference) {
  FrameFigures figures;
  if (reference.density != nullptr)
    figures.density_error =
        distance({prediction.density, 1}, {reference.density, 1}, {&volumes_, 1}, weighs_by_area_);
  if (!motion_) return figures;
  figures.motions.push_back(motion_->measure(prediction));
  if (reference.flow == nullptr) return figures;
  figures.motions.push_back(motion_->measure(reference));
  figures.flow_error =
      distance(*prediction.flow, *reference.flow, motion_->volumes(), weighs_by_area_);
  return figures;
}

}  // namespace divfree
