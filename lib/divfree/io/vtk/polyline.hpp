#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A scalar or a vector at each point of a line.
struct LineArray {
  std::string name;
  std::span<const double> scalars;
  std::span<const Point> vectors;
};

/// Writes one line through the points, as `stem`.vtp.
void write_polyline(const std::filesystem::path& stem, std::span<const Point> points,
                    std::span<const LineArray> arrays);

}  // namespace divfree
