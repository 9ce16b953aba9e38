#pragma once

#include <array>
#include <string_view>

namespace divfree {

/// The type in which numbers were stored, the least precise first.
enum class NumberType { integer, float16, float32, float64 };

[[nodiscard]] inline std::string_view name(NumberType type) {
  constexpr std::array<std::string_view, 4> names{"integer", "float16", "float32", "float64"};
  return names.at(static_cast<int>(type));
}

/// The spacing of the type's numbers near 1. Packed integers count as float16.
[[nodiscard]] inline double precision(NumberType type) {
  constexpr std::array spacings{0x1p-10, 0x1p-10, 0x1p-23, 0x1p-52};
  return spacings.at(static_cast<int>(type));
}

}  // namespace divfree
