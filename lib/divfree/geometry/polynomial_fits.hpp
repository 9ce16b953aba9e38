#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <Eigen/Core>

#include "divfree/geometry/value_graph.hpp"

// Polynomials that are fitted by least squares to the values round a node or cell of a mesh.

namespace divfree::fits {

/// The exponents of the three coordinates, or the orders of a derivative along them.
using Powers = std::array<int, 3>;

/// The degree of the most accurate fits. In 3-D it is lower, to keep the patches small.
constexpr int highest_degree(int dimension) { return dimension == 2 ? 6 : 5; }
/// The powers of every monomial but the constant.
[[nodiscard]] std::vector<Powers> monomials(int dimension, int degree);

/// A patch for these monomials stops growing once it has so many vertices.
[[nodiscard]] std::size_t largest_patch(const std::vector<Powers>& powers);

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
  std::vector<Index> nodes;  ///< Their numbers in the whole mesh. Empty if no polynomial fits.
  Eigen::MatrixXd weights;

  /// Applies column w to the values at `nodes`, and to the centre's own.
  [[nodiscard]] double apply(Index w, const std::vector<double>& values, double own) const {
    double sum = nodes.empty() ? std::nan("") : 0;
    for (Index j = 0; j < weights.rows(); ++j) sum += weights(j, w) * (values[nodes[j]] - own);
    return sum;
  }
};

/// Adds whole rings of nodes, which do not depend on the numbering, until they overdetermine a fit.
/// The graph must reach as far as the largest patch.
[[nodiscard]] Patch make_patch(const ValueGraph& graph, Index centre,
                               const std::vector<Powers>& powers, const Wanted& wanted);

}  // namespace divfree::fits
