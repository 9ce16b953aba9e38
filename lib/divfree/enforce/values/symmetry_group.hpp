#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "divfree/geometry/domain.hpp"

namespace divfree {

/// A map T of the box onto itself, (Tx)ᵢ = flipᵢ x[fromᵢ] about its middle, and what it asks of a
/// field: u(Tx) = sign u(x) of a scalar, and u(Tx) = sign T u(x) of a vector.
struct Symmetry {
  std::array<int, 3> from{0, 1, 2};
  std::array<int, 3> flip{1, 1, 1};
  int sign = 1;

  /// The direction that T turns this one into.
  [[nodiscard]] int image(int direction) const {
    return static_cast<int>(std::ranges::find(from, direction) - from.begin());
  }
  [[nodiscard]] Point image(const Point& point, const Point& middle) const;

  /// The symmetry ties each component c to a partner: u[c](x) = factor · u[component](Tx).
  struct Partner {
    int component;
    double factor;
  };
  /// `directions` lists where a vector's components point. It is empty for scalars.
  [[nodiscard]] Partner partner(int c, const std::vector<int>& directions) const;

  /// The same symmetry for points whose coordinate a runs along `directions[a]`, as on a mesh that
  /// is thin along x or y.
  [[nodiscard]] Symmetry in_axes(const std::array<int, 3>& directions) const;

  bool operator==(const Symmetry&) const = default;
};

/// `letters` is "x" for a mirror or "xy" for an exchange, and `parity` is "even" or "odd".
/// @throws Error if they are not, or name an axis that is not in `axes`.
[[nodiscard]] Symmetry parse_symmetry(const std::string& letters, const std::string& parity,
                                      const std::string& axes);

/// Returns every symmetry that follows from the given ones, with the identity first.
/// @throws Error if only the zero field has them all.
[[nodiscard]] std::vector<Symmetry> generate_group(const std::vector<Symmetry>& generators);

}  // namespace divfree
