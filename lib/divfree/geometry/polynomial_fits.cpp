#include "divfree/geometry/polynomial_fits.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <Eigen/QR>

#include "divfree/geometry/vector3.hpp"

namespace divfree::fits {
namespace {

using namespace vector3;

/// A patch has at least this many points for each coefficient of its polynomial, so that the fit
/// smooths. If this many times more do not determine it, the mesh is too thin there.
constexpr std::size_t least_points_per_term = 2;
constexpr std::size_t most_points_per_term = 12;

/// Returns Π sⁿ / n! for each monomial. In this basis, a polynomial's coefficients are its
/// derivatives.
Eigen::RowVectorXd taylor_terms(const Point& s, const std::vector<Powers>& powers) {
  Eigen::RowVectorXd terms = Eigen::RowVectorXd::Ones(std::ssize(powers));
  for (int d = 0; d < 3; ++d) {
    std::array<double, 8> taylor{1};
    for (int n = 1; n < std::ssize(taylor); ++n) taylor.at(n) = taylor.at(n - 1) * s.at(d) / n;
    for (Index m = 0; m < terms.size(); ++m) terms(m) *= taylor.at(powers[m].at(d));
  }
  return terms;
}

/// Returns the derivative of each of those terms along a direction.
Eigen::RowVectorXd taylor_slopes(const Point& s, const Point& direction,
                                 const std::vector<Powers>& powers) {
  Eigen::RowVectorXd slopes = Eigen::RowVectorXd::Zero(std::ssize(powers));
  for (Index m = 0; m < slopes.size(); ++m) {
    for (int d = 0; d < 3; ++d) {
      Powers lowered = powers[m];
      if (lowered.at(d)-- > 0) slopes(m) += direction.at(d) * taylor_terms(s, {lowered})(0);
    }
  }
  return slopes;
}

/// Fits a polynomial through the value u₀ at the centre to the values uⱼ at the nodes, by least
/// squares. Returns the weights of uⱼ − u₀, with a column for each thing that is wanted; or nothing
/// if these nodes do not determine the polynomial.
std::optional<Eigen::MatrixXd> fit(const ValueGraph& graph, Index centre,
                                   std::span<const Index> nodes, const std::vector<Powers>& powers,
                                   const Wanted& wanted) {
  const auto offset = [&](Index node) { return graph.offset(centre, node); };
  Point radii{0, 0, graph.dimension() == 3 ? 0.0 : 1.0};
  for (const Index node : nodes) {
    for (int d = 0; d < graph.dimension(); ++d)
      radii.at(d) = std::max(radii.at(d), std::abs(offset(node).at(d)));
  }
  const auto scaled = [&](const Point& a) {
    return Point{a[0] / radii[0], a[1] / radii[1], a[2] / radii[2]};
  };
  Eigen::MatrixXd basis(std::ssize(nodes), std::ssize(powers));
  Eigen::VectorXd nearness(basis.rows());
  for (Index j = 0; j < basis.rows(); ++j) {
    const Point s = scaled(offset(nodes[j]));
    // Near points weigh more. The constant keeps the very nearest from deciding the fit alone.
    nearness(j) = std::pow(0.1 + inner(s, s), -2);
    basis.row(j) = nearness(j) * taylor_terms(s, powers);
  }
  // With B P = Q R, the coefficients are P R⁻¹ Qᵀ times the weighted values.
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(basis);
  // A smaller pivot than this would amplify rounding until the derivatives meant nothing.
  qr.setThreshold(1e-9);
  if (!qr.isInjective()) return std::nullopt;
  const Index derivatives = std::ssize(wanted.derivatives);
  const Index first_slope = derivatives + std::ssize(wanted.offsets);
  Eigen::MatrixXd weights(basis.rows(), first_slope + std::ssize(wanted.slopes));
  for (Index w = 0; w < weights.cols(); ++w) {
    Eigen::RowVectorXd picks = Eigen::RowVectorXd::Zero(basis.cols());
    if (w < derivatives) {
      double& pick = picks(std::ranges::find(powers, wanted.derivatives[w]) - powers.begin());
      pick = 1;
      for (int d = 0; d < 3; ++d) pick /= std::pow(radii.at(d), wanted.derivatives[w].at(d));
    } else if (w < first_slope) {
      picks = taylor_terms(scaled(wanted.offsets[w - derivatives]), powers);
    } else {
      const auto& [at, direction] = wanted.slopes[w - first_slope];
      picks = taylor_slopes(scaled(at), scaled(direction), powers);
    }
    Eigen::VectorXd column = Eigen::VectorXd::Zero(basis.rows());
    for (Index m = 0; m < basis.cols(); ++m) {
      const double picked = picks(qr.colsPermutation().indices()(m));
      column(m) = (picked - qr.matrixR().col(m).head(m).dot(column.head(m))) / qr.matrixR()(m, m);
    }
    column.applyOnTheLeft(qr.householderQ());
    weights.col(w) = column.cwiseProduct(nearness);
  }
  return weights;
}

}  // namespace

std::size_t largest_patch(const std::vector<Powers>& powers) {
  return most_points_per_term * powers.size();
}

std::vector<Powers> monomials(int dimension, int degree) {
  std::vector<Powers> powers;
  for (int i = 0; i <= degree; ++i) {
    for (int j = 0; i + j <= degree; ++j) {
      for (int k = 0; i + j + k <= degree && (k == 0 || dimension == 3); ++k) {
        if (i + j + k > 0) powers.push_back({i, j, k});
      }
    }
  }
  return powers;
}

Patch make_patch(const ValueGraph& graph, Index centre, const std::vector<Powers>& powers,
                 const Wanted& wanted) {
  std::vector<Index> nodes{centre};
  for (std::size_t inner = 0;
       nodes.size() < largest_patch(powers) && graph.add_ring(nodes, inner);) {
    if (nodes.size() < least_points_per_term * powers.size()) continue;
    auto weights = fit(graph, centre, std::span(nodes).subspan(1), powers, wanted);
    if (!weights) continue;
    for (Index& node : nodes) node = graph.number(node);
    return {{nodes.begin() + 1, nodes.end()}, std::move(*weights)};
  }
  return {};
}

}  // namespace divfree::fits
