#include "divfree/check/halo_survey.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/geometry_spec.hpp"

namespace divfree {
namespace {

constexpr Index most_lines = 64;

/// Gives every rank the values at some places on each of a few lines along an axis. Collective.
std::vector<double> sample_lines(const Slab& u, int axis, const std::vector<Index>& places) {
  const Shape& shape = u.shape();
  const int slow = axis == 0 ? 1 : 0;
  const int fast = axis == 2 ? 1 : 2;
  const Index all_lines = shape.at(slow) * shape.at(fast);
  const Index lines = std::min(all_lines, most_lines);
  std::vector<double> values;
  values.reserve(lines * places.size());
  for (Index k = 0; k < lines; ++k) {
    // Steps of the golden ratio spread the lines over both of the other axes.
    const double turn = std::fmod(0.6180339887 * static_cast<double>(k), 1);
    const Index line =
        lines == all_lines ? k : static_cast<Index>(turn * static_cast<double>(all_lines));
    Shape at{};
    at.at(slow) = line / shape.at(fast);
    at.at(fast) = line % shape.at(fast);
    for (const Index place : places) {
      at.at(axis) = place;
      values.push_back(u.planes().contains(at[0]) ? u(at[0], at[1], at[2]) : 0);
    }
  }
  u.comm().sum_each(values);
  return values;
}

double square(double value) { return value * value; }

/// Whether the user has said of this axis that it has no halo.
bool is_vouched_for(const ResolvedGeometry& geometry, const Axis& axis) {
  return geometry.axes_without_halo.find(axis.letter()) != std::string::npos;
}

/// The crop that takes more planes off some axes, which are in memory order.
Option wider_crop(const ResolvedGeometry& geometry, const std::array<Index, 3>& planes) {
  Halo halo = geometry.halo;
  for (int a = 0; a < geometry.dimension; ++a) {
    // On nodes, an odd plane that is left over is a repeated end point.
    const bool keeps_odd = geometry.grid.location == Location::nodes && geometry.location_known;
    halo.axes.at(a).before += planes.at(a) / 2;
    halo.axes.at(a).after += (planes.at(a) + (keeps_odd ? 0 : 1)) / 2;
  }
  return {"crop", text_of(crop_of(halo, geometry.grid))};
}

}  // namespace

void HaloSurvey::add(const Grid& grid, const Field& u) {
  if (std::ranges::none_of(grid.axes, &Axis::is_periodic)) return;
  const double largest = std::ranges::max(largest_magnitudes(u));
  if (!std::isnormal(largest)) return;
  for (int a = 0; a < grid.dimension(); ++a) {
    const Index n = grid.axes[a].size();
    const Index most = std::min(most_overlap, n / 2);
    if (!grid.axes[a].is_periodic() || most < 2) continue;
    std::vector<Index> places;
    for (Index i = 0; i < 3 * most; ++i) places.push_back(i < 2 * most ? i : n - 3 * most + i);
    Sums& sums = sums_.at(a);
    for (const Slab& component : u) {
      std::vector<double> values = sample_lines(component, a, places);
      for (double& value : values) value /= largest;
      for (std::size_t line = 0; line < values.size(); line += places.size()) {
        const double* start = &values[line];
        const double* end = start + places.size();
        for (Index k = 2; k <= most; ++k) {
          Overlap& sum = sums.overlaps.at(k);
          sum.terms += static_cast<double>(k);
          for (Index i = 0; i < k; ++i) {
            sum.mismatch += square(start[i] - end[i - k]);
            if (i > 0) sum.steps += square(start[i] - start[i - 1]);
            sum.shifted += square(start[i] - start[i + k]);
            sum.shifted_less += square(start[i] - start[i + k - 1]);
          }
        }
        for (Index i = 0; i < most; ++i) {
          sums.planes[0].at(i) += square(start[i]);
          sums.planes[1].at(i) += square(end[-1 - i]);
        }
      }
    }
  }
}

Index HaloSurvey::overlap(int axis, Location location) const {
  // Values that were computed in float64 carry several hundred times the rounding of one number.
  const double noise = square(std::max(4 * precision_, 1e-13));
  for (Index k = 2; k <= most_overlap; ++k) {
    const Overlap& sum = sums_.at(axis).overlaps.at(k);
    double others = std::min(sum.steps, sum.shifted);
    // If the last node is the first one again, a wave of k − 1 steps makes k planes agree.
    if (location == Location::nodes) others = std::min(others, sum.shifted_less);
    // A network's halo is only nearly a copy, but a few values may nearly agree by chance.
    const double far_apart = sum.terms < 32 ? 1e6 : 16;
    if (others > noise * sum.terms && others > far_apart * sum.mismatch) return k;
  }
  return 0;
}

Index HaloSurvey::empty_planes(int axis) const {
  const auto& [low, high] = sums_.at(axis).planes;
  const double largest = std::max(std::ranges::max(low), std::ranges::max(high));
  for (Index i = 0; 2 * i < most_overlap; ++i) {
    if (low.at(i) == 0 && high.at(i) == 0) continue;
    return std::min(low.at(i), high.at(i)) > largest / 10 ? i : 0;
  }
  return 0;
}

void HaloSurvey::require_no_halo(const ResolvedGeometry& geometry) const {
  const Grid& grid = geometry.grid;
  std::array<Index, 3> planes{};
  std::vector<std::string> findings;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    if (!axis.is_periodic() || is_vouched_for(geometry, axis)) continue;
    planes.at(a) = overlap(a, grid.location);
    if (planes.at(a) > 0)
      findings.push_back(fmt::format("{} along {}", planes.at(a), axis.letter()));
  }
  if (findings.empty()) return;
  refuse(
      "the first planes of a periodic axis hold the values of its last ({}), so the field includes "
      "halo cells, which must not count. Pass {}; or {} if they are no halo",
      fmt::join(findings, ", "), wider_crop(geometry, planes), Option{"crop", "0"});
}

std::optional<std::string> HaloSurvey::warn_of_empty_halo(const ResolvedGeometry& geometry) const {
  std::array<Index, 3> planes{};
  for (int a = 0; a < geometry.grid.dimension() && !geometry.has_obstacles(); ++a) {
    const Axis& axis = geometry.grid.axes[a];
    if (axis.is_periodic() && !is_vouched_for(geometry, axis)) planes.at(a) = 2 * empty_planes(a);
  }
  if (std::ranges::max(planes) == 0) return std::nullopt;
  return fmt::format(
      "the field jumps to zero before both ends of a periodic axis. If those are halo cells that "
      "were never filled, pass {}",
      wider_crop(geometry, planes));
}

}  // namespace divfree
