#include "divfree/check/figures/frame_figures.hpp"

#include <array>
#include <cmath>

namespace divfree {
namespace {

/// Each argument has a slab for each component. Values without a volume do not count. Collective.
Distance distance(std::span<const Slab> field, std::span<const Slab> reference,
                  std::span<const Slab> volumes) {
  double differences = 0;
  double truths = 0;
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) {
      if (volumes[c].values()[p] == 0) continue;
      const double truth = reference[c].values()[p];
      const double difference = field[c].values()[p] - truth;
      differences += difference * difference;
      truths += truth * truth;
    }
  }
  std::array sums{differences, truths};
  field[0].comm().sum_each(sums);
  return {std::sqrt(sums[0]), std::sqrt(sums[1])};
}

}  // namespace

FigureMeter::FigureMeter(const Geometry& geometry, const MassMeter& mass, FlowKind kind)
    : volumes_(geometry.volumes()) {
  if (const FluxMeter* flux = mass.flux_meter()) motion_.emplace(geometry, *flux, kind);
}

FrameFigures FigureMeter::measure(const FlowFrame& prediction, const FlowFrame& reference) {
  FrameFigures figures;
  if (reference.density != nullptr)
    figures.density_error =
        distance({prediction.density, 1}, {reference.density, 1}, {&volumes_, 1});
  if (!motion_) return figures;
  figures.motions.push_back(motion_->measure(prediction));
  if (reference.flow == nullptr) return figures;
  figures.motions.push_back(motion_->measure(reference));
  figures.flow_error = distance(*prediction.flow, *reference.flow, motion_->volumes());
  return figures;
}

}  // namespace divfree
