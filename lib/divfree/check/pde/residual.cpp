#include "divfree/check/pde/residual.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace divfree::pde {
namespace {

using Rule = Differences::Rule;

/// The relative step of the difference that gives ∂R/∂s. The slope only weighs errors and terms, so
/// four digits are plenty, and a step this long keeps clear of rounding.
constexpr double slope_step = 1e-4;

Slab blank_like(const Slab& model) { return {model.comm(), model.shape()}; }

/// The `width` indices, of `count` in all, that are nearest to `centre`. A wider range always holds
/// a narrower one.
Range nearest(Index centre, Index count, Index width) {
  const Index used = std::min(width, count);
  const Index first = std::clamp<Index>(centre - used / 2, 0, count - used);
  return {first, first + used};
}

/// Returns the derivative in time from `width` frames, and the 2-norm of its weights.
std::pair<Slab, double> in_time(const History& history, int order, Index width) {
  const Slab& now = history.values[history.now];
  Slab result = blank_like(now);
  if (order == 0) {
    result.assign(now);
    return {std::move(result), 1};
  }
  const Range used = nearest(history.now, std::ssize(history.times), width);
  std::vector<double> places;
  for (Index j = used.begin; j < used.end; ++j)
    places.push_back(history.times[j] - history.times[history.now]);
  double gain = 0;
  Index j = used.begin;
  for (const double weight : difference_weights(places, order)) {
    const std::span<const double> then = history.values[j++].values();
    for (Index p = 0; p < now.size(); ++p)
      result.values()[p] += weight * (then[p] - now.values()[p]);
    gain = std::hypot(gain, weight);
  }
  return {std::move(result), gain};
}

/// How many frames a derivative in time uses. Where differences of high order show nothing but
/// rounding, more frames would only amplify it, above all at the ends of a series.
Index frames_for(const History& history, int order) {
  Index width = std::min(stencil_width(order), std::ssize(history.times));
  if (order == 0 || !history.jolt || spread_of(*history.jolt).rms > history.rounding) return width;
  while (width > order + 3) {
    // This is the highest difference that a formula with one frame fewer includes.
    const auto [difference, gain] = in_time(history, static_cast<int>(width) - 2, width - 1);
    if (spread_of(difference).rms > gain * history.rounding) break;
    --width;
  }
  return width;
}

/// How fast each value changes from one frame to the next, at most.
Slab largest_rates(const History& history) {
  Slab rates = blank_like(history.values[0]);
  for (std::size_t j = 1; j < history.values.size(); ++j) {
    const std::span<const double> before = history.values[j - 1].values();
    const std::span<const double> after = history.values[j].values();
    const double step = history.times[j] - history.times[j - 1];
    for (Index p = 0; p < rates.size(); ++p)
      rates.values()[p] = std::max(rates.values()[p], std::abs(after[p] - before[p]) / step);
  }
  return rates;
}

void add_jolt_and_pattern(const Unknown& unknown, const History& history, Differences& differences,
                          Estimate& estimate) {
  const Slab& now = history.values[history.now];
  if (history.jolt) {
    const double step = (history.times.back() - history.times.front()) /
                        static_cast<double>(history.times.size() - 1);
    Slab& jolt = estimate.jolt.emplace(blank_like(now));
    jolt.add(std::pow(step, -unknown.time), *history.jolt);
    differences.apply(unknown.space, Rule::fine, jolt);
  }
  if (unknown.time == 1 && unknown.order() == 1) {
    Slab& pattern = estimate.pattern.emplace(blank_like(now));
    pattern.fill(-history.middle);
    pattern.add(1, now);
    differences.apply({}, Rule::fine, pattern);
  }
  if (unknown.time == 2 && unknown.order() == 2) {
    Slab& speed = estimate.speed.emplace(in_time(history, 1, frames_for(history, 1)).first);
    differences.apply({}, Rule::fine, speed);
  }
}

/// The sums over a frame from which follows how a rate would change a pattern.
class GrowthSums {
public:
  void add(double volume, double pattern, double rate) {
    const std::array terms{1.0, pattern, pattern * pattern, rate, rate * pattern};
    for (std::size_t k = 0; k < terms.size(); ++k) sums_.at(k) += volume * terms.at(k);
  }

  /// Collective.
  void finish(const Comm& comm, ResidualSizes& sizes) {
    comm.sum_each(sums_);
    const auto [volume, pattern, squares, rate, products] = sums_;
    if (volume == 0) return;
    const double mean = pattern / volume;
    sizes.mean_rate = rate / volume;
    sizes.deviation = std::sqrt(std::fdim(squares / volume, mean * mean));
    if (sizes.deviation > 0)
      sizes.deviation_rate = (products / volume - mean * sizes.mean_rate) / sizes.deviation;
  }

private:
  std::array<double, 5> sums_{};
};

/// Sets the inner residual and floor. `gains` is NaN where there is no residual. Collective.
void measure_inner_points(const Slab& gains, const Slab& volumes, Residual& residual) {
  // The limit is a little over the geometric mean, so that equal gains all count.
  constexpr double slack = 1.2;
  std::array<double, 2> logarithms{};
  for (const double gain : gains.values()) {
    if (gain > 0) logarithms = {logarithms[0] + std::log(gain), logarithms[1] + 1};
  }
  volumes.comm().sum_each(logarithms);
  const double limit = slack * std::exp(ratio(logarithms[0], logarithms[1]));
  std::array<double, 3> sums{};
  for (Index p = 0; p < gains.size(); ++p) {
    if (!(gains.values()[p] <= limit)) continue;
    const double volume = volumes.values()[p];
    sums[0] += volume;
    sums[1] += volume * residual.values.values()[p] * residual.values.values()[p];
    sums[2] += volume * residual.floor.values()[p] * residual.floor.values()[p];
  }
  volumes.comm().sum_each(sums);
  residual.sizes.inner_residual = std::sqrt(ratio(sums[1], sums[0]));
  residual.sizes.inner_floor = std::sqrt(ratio(sums[2], sums[0]));
}

}  // namespace

Range history_range(Index now, Index count, int order) {
  return nearest(now, count, order == 0 ? 1 : stencil_width(order) + 1);
}

std::optional<Slab> find_jolt(const History& history) {
  constexpr int order = stencil_width(1) - 1;
  if (std::ssize(history.times) <= order) return std::nullopt;
  auto [derivative, gain] = in_time(history, order, order + 1);
  for (double& value : derivative.values()) value /= gain;
  return std::move(derivative);
}

Estimate estimate(const Unknown& unknown, const History& history, Differences& differences) {
  const Index width = frames_for(history, unknown.time);
  std::pair<Slab, double> in_frames = in_time(history, unknown.time, width);
  const Slab& now = history.values[history.now];
  Estimate result{.value = std::move(in_frames.first),
                  .error = blank_like(history.misplacement),
                  .gains = blank_like(now)};

  Slab& gains = result.gains;
  for (Index p = 0; p < now.size(); ++p)
    gains.values()[p] = in_frames.second + 0 * result.value.values()[p];
  differences.apply(unknown.space, Rule::gain, gains);
  differences.apply(unknown.space, Rule::fine, result.value);
  const std::span<const double> values = result.value.values();
  const std::span<const double> gain = gains.values();
  if (history.roughness.noise > 0) result.noise = history.roughness.noise * spread_of(gains).rms;

  Slab part = blank_like(gains);
  const auto add_error = [&](Limit limit, const auto& error_at) {
    for (Index p = 0; p < part.size(); ++p) part.values()[p] = error_at(p);
    result.error.add(1, part);
    result.error_parts[limit] += spread_of(part).rms;
  };
  add_error(Limit::values, [&](Index p) { return gain[p] * history.rounding; });
  if (unknown.time == 0 || total(unknown.space) > 0) {
    double stretch = 0;
    for (int d = 0; d < 3; ++d) stretch += unknown.space.at(d) * history.length_errors.at(d);
    // Values that were computed at the rounded coordinates, and not at the true ones, show it by
    // their roughness. Its largest value is some multiple of its root mean square.
    const double most = unknown.order() == 0 ? HUGE_VAL : 8 * history.roughness.level;
    add_error(Limit::coordinates, [&](Index p) {
      return gain[p] * std::min(history.misplacement.values()[p], most) +
             stretch * std::abs(values[p]);
    });
  }

  // Gives the distance from another formula, beyond what noise explains. Noise moves the two apart
  // by less than twice what it adds to the fine one.
  const auto distance_from = [&](Index frames, Rule rule) {
    Slab other = in_time(history, unknown.time, frames).first;
    differences.apply(unknown.space, rule, other);
    for (Index p = 0; p < other.size(); ++p) {
      double& value = other.values()[p];
      value = std::fdim(std::abs(value - values[p]), 2 * history.roughness.noise * gain[p]);
    }
    return other;
  };
  // Both neighbouring orders are compared, since either distance alone may vanish by chance: all
  // along a side, or all over a frame of a standing wave.
  if (total(unknown.space) > 0 || differences.interpolates) {
    const Slab lower = distance_from(width, Rule::coarse);
    const Slab higher = distance_from(width, Rule::wider);
    add_error(Limit::points, [&](Index p) {
      // A line may be too short for the wider formula, which also amplifies rounding more.
      const double beyond_rounding = higher.values()[p] - gain[p] * history.rounding;
      return truncation_margin * std::max(lower.values()[p], beyond_rounding);
    });
  }
  if (unknown.time > 0) {
    const Slab lower = distance_from(width - 1, Rule::fine);
    const Slab higher = distance_from(width + 1, Rule::fine);
    add_error(Limit::frames, [&](Index p) {
      return truncation_margin * (lower.values()[p] + higher.values()[p]);
    });
    // A frame at a wrong time is off by its rate times the error of that time.
    Slab rates = largest_rates(history);
    differences.apply({}, Rule::fine, rates);
    add_error(Limit::times, [&](Index p) {
      return 1.5 * gain[p] * history.time_rounding * std::abs(rates.values()[p]);
    });
  }
  add_jolt_and_pattern(unknown, history, differences, result);
  return result;
}

Residual measure_residual(const PointEquation& equation, const std::vector<Unknown>& unknowns,
                          const std::vector<const Estimate*>& estimates, const Slab& volumes) {
  Residual result{blank_like(volumes), blank_like(volumes)};
  result.values.fill(std::nan(""));
  result.floor.fill(std::nan(""));
  // The sums lie in one array, so that the ranks can add them in one message.
  enum Sum {
    whole,
    covered,
    residual,
    floor,
    terms,
    transport,
    waves,
    change,
    drive,
    jolt_change,
    jolt_drive,
    power,
    speed_squared,
    slopes
  };
  std::vector<double> sums(slopes + unknowns.size());
  // For each term, its square and its product with R.
  std::vector<double> term_sums(2 * unknowns.size());
  Slab gains = blank_like(volumes);
  gains.fill(std::nan(""));
  const auto moving = std::ranges::find_if(
      estimates, [](const Estimate* estimate) { return estimate->speed.has_value(); });
  std::vector<double> at(unknowns.size());
  GrowthSums growth;
  const auto growing = std::ranges::find_if(
      estimates, [](const Estimate* estimate) { return estimate->pattern.has_value(); });
  double largest = 0;
  const bool has_inertia = std::ranges::count(unknowns, 2, &Unknown::time) > 0;
  for (Index p = 0; p < volumes.size(); ++p) {
    const double volume = volumes.values()[p];
    const auto add = [&](std::size_t sum, double value) { sums[sum] += volume * value * value; };
    add(whole, 1);
    bool is_covered = volume > 0;
    for (std::size_t s = 0; s < at.size(); ++s) {
      at[s] = estimates[s]->value.values()[p];
      is_covered = is_covered && !std::isnan(at[s] + estimates[s]->error.values()[p]);
    }
    if (!is_covered) continue;
    const double value = equation(p, at);
    double error = 0;
    double gain = 0;
    double size = 0;
    double rest = value;
    double carried = 0;
    double waving = 0;
    double changing = 0;
    std::array<double, 2> jolts{};  // Of the terms without and with a derivative in time.
    for (std::size_t s = 0; s < at.size(); ++s) {
      const double own = at[s];
      const double step = std::copysign(slope_step * (std::abs(own) + estimates[s]->unit), own);
      at[s] = own + step;
      const double slope = (equation(p, at) - value) / step;
      at[s] = own;
      if (!std::isfinite(slope)) continue;
      add(slopes + s, slope);
      error += std::abs(slope) * estimates[s]->error.values()[p];
      if (const std::optional<Slab>& jolt = estimates[s]->jolt)
        jolts.at(unknowns[s].time > 0 ? 1 : 0) += slope * jolt->values()[p];
      if (const std::optional<Slab>& pattern = estimates[s]->pattern;
          pattern && estimates[s] == *growing && slope != 0)
        growth.add(volume, pattern->values()[p], value / slope);
      if (const std::optional<Slab>& speed = estimates[s]->speed;
          speed && estimates[s] == *moving && slope != 0) {
        sums[power] += volume * speed->values()[p] * value / slope;
        add(speed_squared, speed->values()[p]);
      }
      if (total(unknowns[s].space) > 0)
        gain += estimates[s]->gains.values()[p] / estimates[s]->unit;
      term_sums[2 * s] += volume * slope * own * slope * own;
      term_sums[2 * s + 1] += volume * slope * own * value;
      if (unknowns[s].order() == 0) continue;
      size += std::abs(slope * own);
      rest -= slope * own;
      if (unknowns[s].time > 0) {
        changing += slope * own;
      } else if (unknowns[s].order() == 1) {
        carried += slope * own;
      } else if (has_inertia || unknowns[s].order() % 2 == 1) {
        waving += slope * own;
      }
    }
    add(covered, 1);
    add(residual, value);
    add(floor, error);
    add(terms, std::isfinite(rest) ? size + std::abs(rest) : 0);
    add(transport, carried);
    add(waves, waving);
    add(change, changing);
    add(drive, value - changing);
    add(jolt_drive, jolts[0]);
    add(jolt_change, jolts[1]);
    largest = std::max(largest, std::abs(value));
    result.values.values()[p] = value;
    result.floor.values()[p] = error;
    gains.values()[p] = gain;
  }
  volumes.comm().sum_each(sums);
  const auto mean = [&](std::size_t sum) {
    return sums[covered] > 0 ? std::sqrt(sums[sum] / sums[covered]) : 0;
  };
  result.sizes = {.coverage = sums[whole] > 0 ? sums[covered] / sums[whole] : 0,
                  .residual = mean(residual),
                  .largest = volumes.comm().max(largest),
                  .floor = mean(floor),
                  .terms = mean(terms),
                  .transport = mean(transport),
                  .waves = mean(waves),
                  .change = mean(change),
                  .drive = mean(drive),
                  .jolt_change = mean(jolt_change),
                  .jolt_drive = mean(jolt_drive),
                  .power = ratio(sums[power], sums[covered]),
                  .speed_squared = ratio(sums[speed_squared], sums[covered])};
  measure_inner_points(gains, volumes, result);
  volumes.comm().sum_each(term_sums);
  growth.finish(volumes.comm(), result.sizes);
  FloorParts parts;
  for (std::size_t s = 0; s < at.size(); ++s) {
    const double slope = result.sizes.slopes.emplace_back(mean(slopes + s));
    result.sizes.noise += slope * estimates[s]->noise;
    parts.add(slope, estimates[s]->error_parts);
    result.sizes.along_terms = std::max(
        result.sizes.along_terms,
        ratio(std::abs(term_sums[2 * s + 1]), std::sqrt(term_sums[2 * s] * sums[covered])));
  }
  result.sizes.limit = parts.largest();
  return result;
}

}  // namespace divfree::pde
