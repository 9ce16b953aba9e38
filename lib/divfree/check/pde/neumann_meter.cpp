#include "divfree/check/pde/neumann_meter.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace divfree::pde {

NeumannMeter::Formula::Formula(const Comm& comm, const SparseRows& rows, Index columns)
    : matrix(comm, rows, columns), gains(rows.size()) {
  for (Index k = 0; k < rows.size(); ++k) {
    for (Index e = rows.starts[k]; e < rows.starts[k + 1]; ++e)
      gains[k] += std::abs(rows.values[e]);
  }
}

std::vector<double> NeumannMeter::Formula::operator()(const Slab& values) const {
  std::vector<double> slopes = matrix * values.values();
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    if (gains[k] == 0) slopes[k] = std::nan("");
  }
  return slopes;
}

NeumannMeter::NeumannMeter(const Geometry& geometry, int component, Range own) {
  using enum SlopeRule;
  NormalSlopes slopes;
  for (const SlopeRule rule : {enforced, fine, lower, lowest}) {
    slopes = normal_slopes(geometry, component, own, rule);
    formulas_.emplace_back(geometry.comm(), slopes.rows, own.size());
  }
  formulas_.emplace_back(geometry.comm(), slopes.tilt_rows, own.size());
  sites_ = std::move(slopes.sites);
  for (SlopeSite& site : sites_) {
    site.place = geometry.resolved().in_space(site.place);
    site.normal = geometry.resolved().in_space(site.normal);
  }
}

void NeumannMeter::compare(const History& history, double magnitude, const Condition& condition,
                           MisfitSum& sum) const {
  const Slab& now = history.values[history.now];
  const double time = history.times[history.now];
  const std::vector<double> enforced = formulas_[0](now);
  const std::vector<double> fine = formulas_[1](now);
  const std::vector<double> lower = formulas_[2](now);
  const std::vector<double> lowest = formulas_[3](now);
  const std::vector<double> along_tilt = formulas_[4].matrix * now.values();
  // A difference adds some roundings of float64 to those of the stored values.
  const double rounding = history.rounding + 1e-14 * magnitude;
  const double misplacement = spread_of(history.misplacement).rms;
  now.comm().fail_together([&] {
    for (std::size_t k = 0; k < sites_.size(); ++k) {
      const double target = condition(sites_[k].place, sites_[k].normal, time);
      FloorParts errors;
      // A solver or enforce_values meets the condition by a difference of second order. Where that
      // holds to rounding, it is as good a reading as the finer one.
      errors[Limit::values] = formulas_[0].gains[k] * rounding;
      if (std::abs(enforced[k] - target) <= errors.total()) {
        sum.add(enforced[k], target, 1, errors);
        continue;
      }
      const double gain = formulas_[1].gains[k];
      const auto distance = [&](double other) {
        return std::fdim(std::abs(other - fine[k]), gain * history.roughness.noise);
      };
      errors[Limit::values] = gain * rounding;
      errors[Limit::coordinates] = gain * misplacement;
      errors[Limit::points] =
          truncation_margin * distance(lower[k]) + distance(lowest[k]) + std::abs(along_tilt[k]);
      errors[Limit::times] = std::abs(
          condition(sites_[k].place, sites_[k].normal, time + history.time_rounding) - target);
      if (!std::isnan(errors.total())) sum.add(fine[k], target, 1, errors);
    }
  });
}

}  // namespace divfree::pde
