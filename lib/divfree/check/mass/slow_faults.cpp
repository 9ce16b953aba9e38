#include "divfree/check/mass/slow_faults.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/arrays/field_sums.hpp"
#include "divfree/arrays/pointwise.hpp"

namespace divfree {
namespace {

/// A pattern may change by these shares of its amplitude without a cause, and still pass.
constexpr double harmless_damping = 0.025;
constexpr double harmless_leak = 0.04;
/// Solvers of second order err by up to this multiple of what central differences do.
constexpr double solver_margin = 4;

/// The integral of a figure over time, by the trapezoid rule.
class RunningSum {
public:
  void add(double step, const Readings& before, const Readings& after) {
    sum_.by_scheme += step * (before.by_scheme + after.by_scheme) / 2;
    sum_.sharp += step * (before.sharp + after.sharp) / 2;
    sum_.time_error += step * (before.time_error + after.time_error) / 2;
    // An error and its estimate pass through zero at different times, so the largest so far counts.
    error_ = std::max(
        error_, solver_margin * std::abs(sum_.by_scheme - sum_.sharp) + std::abs(sum_.time_error));
  }

  /// Either reading is right for some data, so this is the value between them that is nearest to 0.
  [[nodiscard]] double unexplained() const {
    const auto [low, high] = std::minmax(sum_.by_scheme, sum_.sharp);
    return std::clamp(0.0, low, high);
  }
  [[nodiscard]] double error() const { return error_; }

private:
  Readings sum_;
  double error_ = 0;
};

/// The sizes of the pattern over a whole run, since a standing wave passes through zero.
struct Pattern {
  double variance = 0;
  double amplitude = 0;
};

Pattern pattern_of(std::span<const SlowFrame> frames) {
  Pattern pattern;
  Extent values;
  for (const SlowFrame& frame : frames) {
    pattern.variance += frame.figures->variance / static_cast<double>(frames.size());
    values.add(frame.figures->density);
  }
  pattern.amplitude = pattern.variance > 0 ? values.width() / 2 : values.magnitude();
  return pattern;
}

/// The integral of the steady error over the step that ends in frame k.
double steady_error_in_step(std::span<const SlowFrame> frames, std::size_t k) {
  return (frames[k].time - frames[k - 1].time) *
         (frames[k].figures->steady_error + frames[k - 1].figures->steady_error) / 2;
}

Verdict judge_share(const Measured& share, double harmless) {
  if (!(share.value > harmless)) return Verdict::pass;
  return share.value > share.floor ? Verdict::violation : Verdict::cannot_judge;
}

std::string conclusion(Verdict verdict) {
  return verdict == Verdict::violation
             ? "That is more than sampling or a solver of second order explains"
             : "Sampling or a solver of second order could do that. Use finer points to tell";
}

/// A residual in phase with the pattern changes the logarithm of its amplitude.
SlowFault find_damping(std::span<const SlowFrame> frames, const Pattern& pattern) {
  if (pattern.variance == 0) return {};
  RunningSum sum;
  double steady_error = 0;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    sum.add(frames[k].time - frames[k - 1].time, frames[k - 1].figures->in_phase,
            frames[k].figures->in_phase);
    steady_error += steady_error_in_step(frames, k);
  }
  const double growth = sum.unexplained() / pattern.variance;
  const Measured share{std::abs(growth),
                       sum.error() / pattern.variance + steady_error / std::sqrt(pattern.variance)};
  const Verdict verdict = judge_share(share, harmless_damping);
  if (verdict == Verdict::pass) return {};
  return {verdict, share,
          fmt::format("over the run, the density's pattern {} {:.0f}% of its amplitude with no "
                      "flux to explain it. {}",
                      growth < 0 ? "loses" : "gains", 100 * std::abs(std::expm1(growth)),
                      conclusion(verdict))};
}

std::string describe_leak(const SlowFault& leak, bool is_loss, const Blocks& blocks, int region) {
  std::vector<std::string> place;
  for (int d = 0; d < 3; ++d) {
    if (blocks.widths.at(d) > 0)
      place.push_back(fmt::format("{} = {:.3g}", "xyz"[d], blocks.centre(region).at(d)));
  }
  return fmt::format(
      "over the run, the density near {} {} {:.2g} times its pattern's amplitude with no flux "
      "to explain it. {}",
      fmt::join(place, ", "), is_loss ? "loses" : "gains", leak.share.value,
      conclusion(leak.verdict));
}

SlowFault find_leak(std::span<const SlowFrame> frames, const Pattern& pattern) {
  const Blocks& blocks = frames[0].figures->blocks;
  // Errors are as concentrated as the pattern is, so their peak is to their mean as its own.
  const double deviation = pattern.variance > 0 ? std::sqrt(pattern.variance) : pattern.amplitude;
  std::vector<RunningSum> sums(blocks.size());
  double steady_error = 0;
  SlowFault worst;
  int worst_region = 0;
  bool is_loss = false;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    steady_error += steady_error_in_step(frames, k);
    // The estimate may vanish by chance in one region, but not in most of them.
    double typical_error = 0;
    for (int j = 0; j < blocks.size(); ++j) {
      sums[j].add(frames[k].time - frames[k - 1].time, frames[k - 1].figures->regions[j],
                  frames[k].figures->regions[j]);
      typical_error += sums[j].error() / blocks.size();
    }
    for (int j = 0; j < blocks.size(); ++j) {
      const double error = std::max(sums[j].error(), typical_error);
      const Measured share{ratio(std::abs(sums[j].unexplained()), pattern.amplitude),
                           error / pattern.amplitude + steady_error / deviation};
      const SlowFault leak{judge_share(share, harmless_leak), share};
      if (!worst.is_better_than(leak)) continue;
      worst = leak;
      worst_region = j;
      is_loss = sums[j].unexplained() < 0;
    }
  }
  if (worst.verdict == Verdict::pass) return {};
  worst.note = describe_leak(worst, is_loss, blocks, worst_region);
  return worst;
}

}  // namespace

SlowFigures measure_slow_figures(const FluxMeter& meter, const Slab& masses,
                                 const ResidualReadings& residual, double steady_error,
                                 double precision) {
  const double whole_volume = meter.balanced_volume();
  const double mean = sum_of(masses) / whole_volume;
  SlowFigures figures{.blocks = meter.regions().blocks(),
                      .steady_error = steady_error / std::sqrt(whole_volume)};
  const Slab density = meter.per_volume(masses);
  figures.density = extent_of(density, meter.volumes());
  std::array sums = sums_over<4>(
      [mean](double value, double volume, double by_scheme, double sharp, double time_error) {
        const auto times_pattern = [&](double factor) {
          return volume > 0 ? (value - mean) * factor : 0;
        };
        return std::array{times_pattern(by_scheme), times_pattern(sharp), times_pattern(time_error),
                          times_pattern((value - mean) * volume)};
      },
      density, meter.volumes(), residual.by_scheme, residual.sharp, residual.time_error);
  for (double& sum : sums) sum /= whole_volume;
  const double harmless = harmless_roughness(precision * std::abs(mean) / 2, std::abs(mean));
  if (sums[3] > harmless * harmless) {
    figures.in_phase = {sums[0], sums[1], sums[2]};
    figures.variance = sums[3];
  }
  const std::vector<double> by_scheme = meter.regions().means(residual.by_scheme);
  const std::vector<double> sharp = meter.regions().means(residual.sharp);
  const std::vector<double> time_error = meter.regions().means(residual.time_error);
  for (std::size_t j = 0; j < sharp.size(); ++j)
    figures.regions.push_back({by_scheme[j], sharp[j], time_error[j]});
  return figures;
}

SlowFault find_slow_fault(std::span<const SlowFrame> frames) {
  const auto is_comparable = [&](const SlowFrame& frame) {
    return std::ssize(frame.figures->regions) == frames[0].figures->blocks.size();
  };
  if (frames.size() < 2 || !std::ranges::all_of(frames, is_comparable)) return {};
  const Pattern pattern = pattern_of(frames);
  const SlowFault damping = find_damping(frames, pattern);
  const SlowFault leak = find_leak(frames, pattern);
  // Damping also shows as local changes, and is then the better description of them.
  const bool is_local =
      leak.verdict > damping.verdict ||
      (leak.verdict == damping.verdict && leak.share.value > 2 * damping.share.value);
  return is_local ? leak : damping;
}

}  // namespace divfree
