#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <Eigen/Core>

#include "divfree/geometry/mesh_domain.hpp"

// Polynomials that are fitted by least squares to the values round a node or cell of a mesh.

namespace divfree::fits {

/// The exponents of the three coordinates, or the orders of a derivative along them.
using Powers = std::array<int, 3>;

/// The degree of the most accurate fits. In 3-D it is lower, to keep the patches small.
constexpr int highest_degree(int dimension) { return dimension == 2 ? 6 : 5; }
/// The powers of every monomial but the constant.
[[nodiscard]] std::vector<Powers> monomials(int dimension, int degree);

/// The places of a mesh's values, and the neighbours of each.
struct Cloud {
  explicit Cloud(const MeshDomain& domain);

  const Mesh& mesh;
  std::vector<Point> points;
  std::vector<std::vector<Index>> graph;
};

/// The derivative along a direction, at an offset from the centre of a fit.
struct Slope {
  Point offset, direction;
};

/// What a fit is to give: derivatives at its centre, then values at offsets from there, and then
/// slopes.
struct Wanted {
  std::vector<Powers> derivatives;
  std::vector<Point> offsets;
  std::vector<Slope> slopes;
};

/// The nodes or cells round one of them, and the weights of their differences from its value.
struct Patch {
  std::vector<Index> nodes;  ///< Empty if no polynomial fits.
  Eigen::MatrixXd weights;

  /// Applies column w to the values at `nodes`, and to the centre's own.
  [[nodiscard]] double apply(Index w, const std::vector<double>& values, double own) const {
    double sum = nodes.empty() ? std::nan("") : 0;
    for (Index j = 0; j < weights.rows(); ++j) sum += weights(j, w) * (values[nodes[j]] - own);
    return sum;
  }
};

/// Adds whole rings of nodes, which do not depend on the numbering, until they overdetermine a fit.
[[nodiscard]] Patch make_patch(const Cloud& cloud, Index centre, const std::vector<Powers>& powers,
                               const Wanted& wanted);

}  // namespace divfree::fits
