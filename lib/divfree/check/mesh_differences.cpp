#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <Eigen/QR>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
/// For each node or cell, the list of its neighbours.
using Graph = std::vector<std::vector<Index>>;

/// A patch has at least this many points for each coefficient of its polynomial, so that the fit
/// smooths. If this many times more do not determine it, the mesh is too thin there.
constexpr std::size_t least_points_per_term = 2;
constexpr std::size_t most_points_per_term = 12;

/// The degrees of the fine and the coarse polynomial. They are two apart, since one degree more
/// changes nothing on a symmetric patch. In 3-D they are lower, to keep the patches small.
std::array<int, 2> degrees(int dimension) {
  return dimension == 2 ? std::array{6, 4} : std::array{5, 3};
}

Graph neighbour_graph(const MeshDomain& domain) {
  Graph graph(count(domain.shape));
  for (const auto& [low, high] : domain.neighbours({0, count(domain.shape)})) {
    graph[low].push_back(high);
    graph[high].push_back(low);
  }
  return graph;
}

/// The powers of every monomial but the constant.
std::vector<Orders> monomials(int dimension, int degree) {
  std::vector<Orders> powers;
  for (int i = 0; i <= degree; ++i) {
    for (int j = 0; i + j <= degree; ++j) {
      for (int k = 0; i + j + k <= degree && (k == 0 || dimension == 3); ++k) {
        if (i + j + k > 0) powers.push_back({i, j, k});
      }
    }
  }
  return powers;
}

/// What a fit is to give: derivatives at its centre, and then values at offsets from there.
struct Wanted {
  std::vector<Orders> derivatives;
  std::vector<Point> offsets;
};

struct Cloud {
  const Mesh& mesh;
  std::vector<Point> points;
  Graph graph;
};

/// Returns Π sⁿ / n! for each monomial. In this basis, a polynomial's coefficients are its
/// derivatives.
Eigen::RowVectorXd taylor_terms(const Point& s, const std::vector<Orders>& powers) {
  Eigen::RowVectorXd terms = Eigen::RowVectorXd::Ones(std::ssize(powers));
  for (int d = 0; d < 3; ++d) {
    std::array<double, 8> taylor{1};
    for (int n = 1; n < std::ssize(taylor); ++n) taylor.at(n) = taylor.at(n - 1) * s.at(d) / n;
    for (Index m = 0; m < terms.size(); ++m) terms(m) *= taylor.at(powers[m].at(d));
  }
  return terms;
}

/// Fits a polynomial through the value u₀ at the centre to the values uⱼ at the nodes, by least
/// squares. Returns the weights of uⱼ − u₀, with a column for each thing that is wanted; or nothing
/// if these nodes do not determine the polynomial.
std::optional<Eigen::MatrixXd> fit(const Cloud& cloud, Index centre, std::span<const Index> nodes,
                                   const std::vector<Orders>& powers, const Wanted& wanted) {
  const auto offset = [&](Index node) {
    return cloud.mesh.wrap(cloud.points[node] - cloud.points[centre]);
  };
  Point radii{0, 0, cloud.mesh.dimension == 3 ? 0.0 : 1.0};
  for (const Index node : nodes) {
    for (int d = 0; d < cloud.mesh.dimension; ++d)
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
  Eigen::MatrixXd weights(basis.rows(), derivatives + std::ssize(wanted.offsets));
  for (Index w = 0; w < weights.cols(); ++w) {
    Eigen::RowVectorXd picks = Eigen::RowVectorXd::Zero(basis.cols());
    if (w < derivatives) {
      double& pick = picks(std::ranges::find(powers, wanted.derivatives[w]) - powers.begin());
      pick = 1;
      for (int d = 0; d < 3; ++d) pick /= std::pow(radii.at(d), wanted.derivatives[w].at(d));
    } else {
      picks = taylor_terms(scaled(wanted.offsets[w - derivatives]), powers);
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

/// The nodes or cells round one of them, and the weights that `fit` gave them.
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
Patch make_patch(const Cloud& cloud, Index centre, const std::vector<Orders>& powers,
                 const Wanted& wanted) {
  std::vector<Index> nodes{centre};
  for (std::size_t done = 0;
       done < nodes.size() && nodes.size() < most_points_per_term * powers.size();) {
    for (const std::size_t end = nodes.size(); done < end; ++done) {
      for (const Index other : cloud.graph[nodes[done]]) {
        if (std::ranges::find(nodes, other) == nodes.end()) nodes.push_back(other);
      }
    }
    if (nodes.size() < least_points_per_term * powers.size()) continue;
    if (auto weights = fit(cloud, centre, std::span(nodes).subspan(1), powers, wanted))
      return {{nodes.begin() + 1, nodes.end()}, std::move(*weights)};
  }
  return {};
}

/// For each of these cells, the ways from its centre to the centres of its prescribed faces.
std::map<Index, std::vector<Point>> prescribed_faces(const MeshDomain& domain, Range cells) {
  const std::vector<bool> is_side_prescribed = prescribed_sides(domain);
  std::map<Index, std::vector<Point>> offsets;
  for (const BoundaryFace& face : domain.boundary) {
    if (!cells.contains(face.cell) || !is_side_prescribed[face.side]) continue;
    offsets[face.cell - cells.begin].push_back(
        domain.mesh.wrap(domain.centre(domain.corners(face)) - domain.position(face.cell)));
  }
  return offsets;
}

class MeshDifferences final : public Differences {
public:
  MeshDifferences(const Comm& comm, const MeshDomain& domain, std::vector<Orders> wanted)
      : wanted_(std::move(wanted)), directions_(domain.mesh.directions) {
    const Mesh& mesh = domain.mesh;
    const Range own = FlatLayout(comm, {domain.shape}).own();
    std::vector<Orders> along_coordinates;
    for (const Orders& orders : wanted_)
      along_coordinates.push_back(
          {orders.at(directions_[0]), orders.at(directions_[1]), orders.at(directions_[2])});
    for (int d = 0; d < mesh.dimension; ++d) {
      const auto [low, high] =
          std::ranges::minmax(mesh.nodes, {}, [&](Index node) { return mesh.points[node].at(d); });
      const double extent = mesh.points[high].at(d) - mesh.points[low].at(d);
      lengths.at(directions_.at(d)) = extent;
      remoteness =
          std::max(remoteness, std::max(-mesh.points[low].at(d), mesh.points[high].at(d)) / extent);
    }
    if (domain.on_nodes()) {
      const std::vector<bool> prescribed = prescribed_nodes(domain);
      for (Index node = own.begin; node < own.end; ++node) {
        if (prescribed[node]) on_sides_.push_back(node - own.begin);
      }
      if (wanted_.empty()) return;
    } else {
      faces_ = prescribed_faces(domain, own);
    }

    Cloud cloud{mesh, {}, neighbour_graph(domain)};
    for (Index value = 0; value < std::ssize(cloud.graph); ++value)
      cloud.points.push_back(domain.position(value));
    std::map<Index, Index> places;
    SparseRows selection;
    for (const int coarse : {0, 1}) {
      const auto powers = monomials(mesh.dimension, degrees(mesh.dimension).at(coarse));
      for (Index node = own.begin; node < own.end; ++node) {
        Wanted asked{along_coordinates, {}};
        if (faces_.contains(node - own.begin)) asked.offsets = faces_.at(node - own.begin);
        Patch& patch = patches_.at(coarse).emplace_back(make_patch(cloud, node, powers, asked));
        for (Index& other : patch.nodes) {
          const auto [entry, is_new] = places.try_emplace(other, selection.size());
          if (is_new) {
            selection.add(other, 1);
            selection.end_row();
          }
          other = entry->second;
        }
      }
    }
    gather_.emplace(comm, selection, own.size());
  }

  void apply(const Orders& orders, Rule rule, Slab& values) override {
    if (total(orders) == 0) return;
    const Index w = std::ranges::find(wanted_, orders) - wanted_.begin();
    const std::vector<double> gathered = *gather_ * values.values();
    for (Index p = 0; p < values.size(); ++p) {
      const Patch& patch = patches_.at(rule == Rule::coarse ? 1 : 0)[p];
      double& value = values.values()[p];
      value = rule == Rule::gain && !patch.nodes.empty()
                  ? value * std::hypot(patch.weights.col(w).norm(), patch.weights.col(w).sum())
                  : patch.apply(w, gathered, value);
    }
  }

  std::vector<SideValue> on_sides(const Slab& values) override {
    std::vector<SideValue> found;
    for (const Index p : on_sides_) found.push_back({.point = p, .value = values.values()[p]});
    if (!gather_) return found;
    const std::vector<double> gathered = *gather_ * values.values();
    for (const auto& [p, offsets] : faces_) {
      const double own = values.values()[p];
      const Patch& fine = patches_[0][p];
      for (Index k = 0; k < std::ssize(offsets) && !fine.nodes.empty(); ++k) {
        const Index w = std::ssize(wanted_) + k;
        const double rise = fine.apply(w, gathered, own);
        Point offset{};
        for (int d = 0; d < 3; ++d) offset.at(directions_.at(d)) = offsets[k].at(d);
        found.push_back(
            {.point = p,
             .offset = offset,
             .value = own + rise,
             .error = truncation_margin * std::abs(rise - patches_[1][p].apply(w, gathered, own)),
             .gain = std::hypot(fine.weights.col(w).norm(), 1 - fine.weights.col(w).sum())});
      }
    }
    return found;
  }

private:
  std::vector<Orders> wanted_;
  std::array<int, 3> directions_;
  std::vector<Index> on_sides_;  ///< With values on nodes, those of this rank that are prescribed.
  std::map<Index, std::vector<Point>> faces_;  ///< With values on cells, their prescribed faces.
  /// The fine patches and the coarse ones. Their nodes are numbered as the rows of `gather_`, which
  /// fetches the values from their ranks.
  std::array<std::vector<Patch>, 2> patches_;
  std::optional<SparseMatrix> gather_;
};

}  // namespace

std::unique_ptr<Differences> make_mesh_differences(const Comm& comm, const MeshDomain& domain,
                                                   const std::vector<Orders>& wanted) {
  return std::make_unique<MeshDifferences>(comm, domain, wanted);
}

}  // namespace divfree
