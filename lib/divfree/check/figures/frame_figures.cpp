#include "divfree/check/figures/frame_figures.hpp"

#include <array>
#include <cmath>

#include "divfree/arrays/pointwise.hpp"

namespace divfree {
namespace {

/// Each argument has a slab for each component. Values without a volume do not count. The others
/// weigh alike, or `by_area`. Collective.
Distance distance(std::span<const Slab> field, std::span<const Slab> reference,
                  std::span<const Slab> volumes, bool by_area) {
  const auto squares = [by_area](double value, double truth, double volume) {
    const auto weighed = [&](double term) {
      return volume == 0 ? 0 : (by_area ? volume : 1) * term * term;
    };
    return std::array{weighed(value - truth), weighed(truth)};
  };
  double differences = 0;
  double truths = 0;
  for (std::size_t c = 0; c < field.size(); ++c) {
    const std::array sums = sums_over<2>(squares, field[c], reference[c], volumes[c]);
    differences += sums[0];
    truths += sums[1];
  }
  return {std::sqrt(differences), std::sqrt(truths)};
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
