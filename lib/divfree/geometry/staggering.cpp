#include "divfree/geometry/staggering.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {
namespace {

constexpr std::array<std::string_view, 6> staggering_names{"none", "low",   "high",
                                                           "both", "inner", "unclear"};

/// Where one face lies, as a part of the way from its cell's centre to the next centre that way.
Staggering place_of(std::span<const double> centres, std::size_t i, double face) {
  // Rounding moves a point by less than this part of a step, and no grid has a face so near.
  constexpr double near = 0.05;
  const bool is_low = face < centres[i];
  const bool looks_back = is_low == (centres.front() < centres.back());
  const bool has_neighbour = looks_back ? i > 0 : i + 1 < centres.size();
  const std::size_t other = looks_back == has_neighbour ? i - 1 : i + 1;
  const double part = std::abs((face - centres[i]) / (centres[other] - centres[i]));
  if (part < near) return Staggering::none;
  if (!(part < 1 - near)) return Staggering::unclear;
  return is_low ? Staggering::low : Staggering::high;
}

}  // namespace

Faces StoredFaces::along(char letter) const {
  auto found = find({letter});
  if (found == end()) found = find("");
  return found == end() ? Faces::low : found->second;
}

std::string_view name(Staggering staggering) {
  return staggering_names.at(static_cast<int>(staggering));
}

Staggering staggering_of(std::span<const double> centres, std::span<const double> faces,
                         double shift) {
  using enum Staggering;
  if (faces.size() == centres.size() + 1) return both;
  if (faces.size() + 1 == centres.size()) return inner;
  if (faces.size() != centres.size()) return unclear;
  if (centres.size() < 2) return std::ranges::equal(centres, faces) ? none : unclear;
  Staggering found = place_of(centres, 0, faces[0]);
  for (std::size_t i = 1; i < faces.size(); ++i) {
    if (place_of(centres, i, faces[i]) != found) found = unclear;
  }
  if (found == low || found == high || shift == 0) return found;
  return (shift < 0) == (centres.front() < centres.back()) ? low : high;
}

}  // namespace divfree
