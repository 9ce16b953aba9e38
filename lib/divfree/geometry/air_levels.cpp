#include "divfree/geometry/air_levels.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// A surface pressure at which the layers are tested, in Pa.
constexpr double usual_pressure = 1e5;
/// Nearly all water lies below this pressure, and much of it below the next.
constexpr double highest_needed = 3e4;
constexpr double lowest_needed = 8.5e4;

void require_whole_column(double top, double bottom, double needed_bottom) {
  if (top <= highest_needed && bottom >= needed_bottom) return;
  refuse(
      "the levels reach only from {:.5g} to {:.5g} hPa where the surface is at 1000 hPa, so part "
      "of the column is missing. Give all the levels, and check their units",
      top / 100, bottom / 100);
}

}  // namespace

AirLevels::AirLevels(std::vector<double> a, std::vector<double> b, std::vector<double> pressures)
    : a_(std::move(a)), b_(std::move(b)), pressures_(std::move(pressures)) {
  const auto pressure_at = [&](std::size_t k) { return a_[k] + b_[k] * usual_pressure; };
  is_top_first_ = pressure_at(0) < pressure_at(size());
  if (!is_top_first_) {
    for (std::vector<double>* list : {&a_, &b_, &pressures_}) std::ranges::reverse(*list);
  }
  for (std::size_t k = 0; k < size(); ++k) {
    if (pressure_at(k) >= 0 && pressure_at(k) < pressure_at(k + 1) &&
        std::isfinite(pressure_at(k + 1)))
      continue;
    refuse(
        "layer {} has no thickness: it lies between {:.5g} and {:.5g} hPa where the surface is at "
        "1000 hPa. Sort the levels, and check their units",
        from_top(k), pressure_at(k) / 100, pressure_at(k + 1) / 100);
  }
}

AirLevels AirLevels::hybrid(std::vector<double> a, std::vector<double> b) {
  AirLevels levels(std::move(a), std::move(b), {});
  const double bottom = levels.a_.back() + levels.b_.back() * usual_pressure;
  constexpr double slack = 1e-4;
  if (bottom > (1 + slack) * usual_pressure) {
    refuse("the lowest interface is at {:.5g} hPa where the surface is at 1000 hPa. Check {}",
           bottom / 100, Option{"levels"});
  }
  require_whole_column(levels.a_[0] + levels.b_[0] * usual_pressure, bottom,
                       (1 - slack) * usual_pressure);
  return levels;
}

AirLevels AirLevels::isobaric(std::vector<double> pressures, std::vector<double> interfaces) {
  const auto [top, bottom] = std::ranges::minmax(pressures);
  require_whole_column(top, bottom, lowest_needed);
  if (interfaces.empty()) interfaces = interfaces_between(pressures, 2 * bottom);
  std::vector<double> b(interfaces.size());
  return {std::move(interfaces), std::move(b), std::move(pressures)};
}

std::vector<double> interfaces_between(const std::vector<double>& levels, double bottom) {
  const bool is_top_first = levels.front() < levels.back();
  if (std::ranges::adjacent_find(levels, [&](double a, double b) {
        return is_top_first ? !(a < b) : !(a > b);
      }) != levels.end())
    refuse("the levels are not in order, from the top or from the bottom. Sort them");
  std::vector<double> interfaces{is_top_first ? 0 : bottom};
  for (std::size_t k = 1; k < levels.size(); ++k)
    interfaces.push_back((levels[k - 1] + levels[k]) / 2);
  interfaces.push_back(is_top_first ? bottom : 0);
  return interfaces;
}

std::string AirLevels::description() const {
  const bool is_sigma = std::ranges::count(a_, 0) == std::ssize(a_);
  const char* kind = is_sigma ? "sigma layers" : "hybrid layers";
  return fmt::format("{} {}, {} first", size(),
                     pressures_.empty() ? kind : "pressure levels, cut at the surface",
                     is_top_first_ ? "top" : "bottom");
}

bool AirLevels::may_be_missing(std::size_t layer, double surface_pressure) const {
  // A mean over time lacks a level that was under the ground at any moment.
  constexpr double lowest_share = 0.93;
  return !pressures_.empty() && from_top(layer) > 0 &&
         pressures_[from_top(layer)] > lowest_share * surface_pressure;
}

void AirLevels::find_thicknesses(double surface_pressure, std::span<const double> values,
                                 std::span<double> thicknesses) const {
  if (pressures_.empty()) {
    for (std::size_t k = 0; k < size(); ++k)
      thicknesses[from_top(k)] = (a_[k + 1] - a_[k]) + (b_[k + 1] - b_[k]) * surface_pressure;
    return;
  }
  double below = surface_pressure;
  for (std::size_t k = size(); k-- > 0;) {
    const std::size_t layer = from_top(k);
    const bool is_missing = std::isnan(values[layer]) && may_be_missing(layer, surface_pressure);
    const double above = is_missing ? below : std::min(a_[k], below);
    thicknesses[layer] = below - above;
    below = above;
  }
}

}  // namespace divfree
