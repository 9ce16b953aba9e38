#pragma once

// Where two cells touch without sharing a face, each seems to have a boundary there. This finds
// such places, so that they can be joined.

#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// A whole face of a cell that no other cell shares.
struct OuterFace {
  std::vector<Index> nodes;  ///< In order round it.
  Index cell = 0;
  int side = 0;
  Point centre{};
  Point normal{};  ///< Outward, and of length 1.
  double area = 0;
  double width = 0;  ///< Its least extent.
  double depth = 0;  ///< How far its cell reaches behind it.
};

/// An outer face, and the outer faces of other cells that lie on it, or nearly so, and are no
/// larger.
struct Contact {
  OuterFace face;
  std::vector<OuterFace> covers;
};

[[nodiscard]] std::vector<Contact> find_contacts(const MeshDomain& domain);

/// How far apart two places on these faces may be, and still be one place but for rounding.
[[nodiscard]] double same_place_tolerance(const OuterFace& a, const OuterFace& b);

}  // namespace divfree
