#pragma once

// Linear fits to values at the centres of polygons and polyhedra.
//
// Such cells have too many nodes for each to have a balance: a Voronoi mesh has at least as many
// as its field has values, so that hardly any flow would be left. So each cell has one balance, in
// which its corners share. Within a cell, the field has the slope that its neighbours suggest. The
// divergence and its transpose, the gradient, are then both exact for linear functions.

#include <array>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

class MeshNodes;

class CellFits {
public:
  /// The domain must have centres. The nodes need only have their lists and their sides yet.
  /// Collective.
  CellFits(const MeshDomain& domain, const MeshNodes& nodes);

  /// A neighbour's value, less the cell's own, times `weight` is its part of the cell's gradient.
  struct Slope {
    Index neighbour;
    Point weight;
  };
  /// A cell on a fixed side has none, so that its own value decides the flux through that side.
  [[nodiscard]] const std::vector<Slope>& slopes(Index cell) const { return slopes_[cell]; }

  struct Share {
    Index point;  ///< A cell's centre, or a node on an open or fixed side.
    double share;
  };
  /// The points whose control volumes share the dual cell of this one. The shares add up to 1. They
  /// interpolate linearly, so near a wall some are negative.
  [[nodiscard]] const std::vector<Share>& shares(Index point) const { return shares_[point]; }

private:
  void share_centres(const MeshDomain& domain, const std::vector<bool>& is_on_fixed_side);
  /// The volume of each point's control volume, and the same with the magnitudes of the shares.
  [[nodiscard]] std::vector<std::array<double, 2>> volumes(const MeshDomain& domain) const;

  std::vector<std::vector<Slope>> slopes_;
  std::vector<std::vector<Share>> shares_;
};

}  // namespace divfree
