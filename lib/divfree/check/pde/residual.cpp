#include "divfree/check/pde/residual.hpp"

#include <algorithm>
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

}  // namespace

Range history_range(Index now, Index count, int order) {
  return nearest(now, count, order == 0 ? 1 : stencil_width(order) + 1);
}

Estimate estimate(const Unknown& unknown, const History& history, Differences& differences) {
  const Index width = std::min(stencil_width(unknown.time), std::ssize(history.times));
  auto [value, time_gain] = in_time(history, unknown.time, width);
  const Slab& now = history.values[history.now];

  Slab error = blank_like(now);
  if (unknown.time > 0) error.add(history.time_noise, in_time(history, 1, width).first);
  for (Index p = 0; p < now.size(); ++p) {
    double& noise = error.values()[p];
    noise = std::isnan(value.values()[p]) ? std::nan("")
                                          : time_gain * (history.noise + std::abs(noise));
  }
  differences.apply(unknown.space, Rule::gain, error);
  differences.apply(unknown.space, Rule::fine, value);

  const auto compare = [&error, &fine = value, &history, &unknown, &differences](Index frames,
                                                                                 Rule rule) {
    Slab other = in_time(history, unknown.time, frames).first;
    differences.apply(unknown.space, rule, other);
    for (Index p = 0; p < other.size(); ++p)
      error.values()[p] += truncation_margin * std::abs(other.values()[p] - fine.values()[p]);
  };
  if (total(unknown.space) > 0) compare(width, Rule::coarse);
  if (unknown.time > 0) {
    // Both neighbouring orders are compared, since either difference alone may vanish all over a
    // frame, as it does in a standing wave.
    compare(width - 1, Rule::fine);
    compare(width + 1, Rule::fine);
  }
  return {std::move(value), std::move(error)};
}

Residual measure_residual(const PointEquation& equation, const std::vector<Unknown>& unknowns,
                          const std::vector<const Estimate*>& estimates, const Slab& volumes) {
  Residual result{blank_like(volumes), blank_like(volumes)};
  result.values.fill(std::nan(""));
  result.floor.fill(std::nan(""));
  // The sums lie in one array, so that the ranks can add them in one message.
  enum Sum { whole, covered, residual, floor, terms, transport, waves, change, drive, slopes };
  std::vector<double> sums(slopes + unknowns.size());
  std::vector<double> at(unknowns.size());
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
    double size = 0;
    double rest = value;
    double carried = 0;
    double waving = 0;
    double changing = 0;
    for (std::size_t s = 0; s < at.size(); ++s) {
      const double own = at[s];
      const double step = std::copysign(slope_step * (std::abs(own) + estimates[s]->unit), own);
      at[s] = own + step;
      const double slope = (equation(p, at) - value) / step;
      at[s] = own;
      if (!std::isfinite(slope)) continue;
      add(slopes + s, slope);
      error += std::abs(slope) * estimates[s]->error.values()[p];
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
    largest = std::max(largest, std::abs(value));
    result.values.values()[p] = value;
    result.floor.values()[p] = error;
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
                  .drive = mean(drive)};
  for (std::size_t s = 0; s < at.size(); ++s) result.sizes.slopes.push_back(mean(slopes + s));
  return result;
}

}  // namespace divfree::pde
