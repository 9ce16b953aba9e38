#include "divfree/check/mass/steady_drift.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace divfree {
namespace {

/// A quarter of 0.1%, so that a loss of that size shows even if the sum's error hides most of it.
constexpr double largest_harmless_change = 2.5e-4;
/// A straight drift stays within this share of its change from the line, over this many frames.
constexpr double largest_bend = 0.15;
constexpr std::size_t fewest_frames = 5;

/// The error of the sum, where it is known well enough to be taken off. An estimate with a random
/// part, as a mesh has, gives only the size of the error.
double known_shortfall(const QuadratureError& error) {
  return error.bound > 0 ? 0 : error.with_sign;
}

/// The most mass that can have appeared or vanished by the local balances: that of the worst block,
/// as if it had done so everywhere. It is infinite if the frames have no such balances.
double largest_local_change(const MeasuredSample& sample) {
  std::vector<double> changes(sample[0].slow.regions.size());
  double largest = changes.empty() ? INFINITY : 0;
  for (std::size_t k = 1; k < sample.size(); ++k) {
    const std::vector<Readings>& before = sample[k - 1].slow.regions;
    const std::vector<Readings>& now = sample[k].slow.regions;
    if (now.size() != changes.size()) return INFINITY;
    for (std::size_t j = 0; j < changes.size(); ++j) {
      changes[j] += (sample[k].time - sample[k - 1].time) * (before[j].sharp + now[j].sharp) / 2;
      largest = std::max(largest, std::abs(changes[j]) * sample[k].density.volume);
    }
  }
  return largest;
}

}  // namespace

SteadyDrift find_steady_drift(const MeasuredSample& sample, std::span<const double> excesses,
                              std::span<const double> scales) {
  const std::size_t count = sample.size();
  const double duration = sample.back().time - sample[0].time;
  if (count < 2 || duration == 0) return {};
  std::vector<double> shares, drifts;
  double mean_share = 0, mean_drift = 0, largest_of_sums = 0;
  for (std::size_t k = 0; k < count; ++k) {
    shares.push_back((sample[k].time - sample[0].time) / duration);
    drifts.push_back((excesses[k] + known_shortfall(sample[k].density.total_error)) / scales[k]);
    mean_share += shares[k] / static_cast<double>(count);
    mean_drift += drifts[k] / static_cast<double>(count);
    largest_of_sums = std::max(largest_of_sums, std::abs(excesses[k] - excesses[0]) / scales[k]);
  }
  double covariance = 0, variance = 0;
  for (std::size_t k = 0; k < count; ++k) {
    covariance += (shares[k] - mean_share) * (drifts[k] - mean_drift);
    variance += (shares[k] - mean_share) * (shares[k] - mean_share);
  }
  const double change = covariance / variance;
  double bend = 0;
  for (std::size_t k = 0; k < count; ++k)
    bend = std::max(bend, std::abs(drifts[k] - mean_drift - change * (shares[k] - mean_share)));
  const double of_balances = largest_local_change(sample) / scales[0];
  // A solver conserves the sum itself, and a sampled solution the integral. Either will do.
  return {.change = change,
          .matters =
              std::min({std::abs(change), largest_of_sums, of_balances}) > largest_harmless_change,
          .is_straight = count >= fewest_frames && bend <= largest_bend * std::abs(change),
          .fits_balances = of_balances > 0.8 * std::abs(change)};
}

std::string SteadyDrift::explain_doubt() const {
  return fmt::format(
      "the total mass {} by about {:.2g}% over the run, but a sum over these points could miss the "
      "integral by as much. Use finer ones, or give {} if the sum itself must be conserved",
      change < 0 ? "falls" : "rises", 100 * std::abs(change), Option{"tol"});
}

}  // namespace divfree
