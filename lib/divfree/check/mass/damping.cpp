#include "divfree/check/mass/damping.hpp"

#include <array>
#include <cmath>

#include "divfree/arrays/field_sums.hpp"
#include "divfree/check/noise_filter.hpp"

namespace divfree {

DampingFigures measure_damping(const Slab& volumes, const Slab& masses, const Slab& residual,
                               double precision) {
  const double whole_volume = sum_of(volumes);
  const double mean = sum_of(masses) / whole_volume;
  std::array<double, 2> sums{};
  for (Index row = 0; row < volumes.size(); ++row) {
    const double volume = volumes.values()[row];
    if (!(volume > 0)) continue;
    const double pattern = masses.values()[row] / volume - mean;
    sums[0] += pattern * residual.values()[row];
    sums[1] += pattern * pattern * volume;
  }
  volumes.comm().sum_each(sums);
  const double harmless = harmless_roughness(precision * std::abs(mean) / 2, std::abs(mean));
  if (sums[1] <= harmless * harmless * whole_volume) return {};
  return {.in_phase = sums[0], .variance = sums[1]};
}

double unexplained_gain(std::span<const DampingAt> frames) {
  // The mean variance is the divisor, since that of a standing wave passes through zero.
  double variance = 0;
  double gain = 0;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    variance += frames[k].figures.variance / static_cast<double>(frames.size());
    if (k == 0) continue;
    gain += (frames[k].time - frames[k - 1].time) *
            (frames[k].figures.in_phase + frames[k - 1].figures.in_phase) / 2;
  }
  return variance > 0 ? gain / variance : 0;
}

}  // namespace divfree
