#include <cmath>
#include <map>
#include <optional>

#include <Eigen/QR>

#include "divfree/check/differences.hpp"
#include "divfree/domain/flat_layout.hpp"
#include "divfree/domain/sparse_matrix.hpp"

namespace divfree {
namespace {

using Graph = std::vector<std::vector<Index>>;

Graph neighbours_of(const MeshDomain& domain) {
  Graph graph(domain.mesh.points.size());
  for (const Simplex& simplex : domain.simplices) {
    for (const Index node : domain.corners(simplex)) {
      for (const Index other : domain.corners(simplex)) {
        if (std::ranges::count(graph[node], other) == 0) graph[node].push_back(other);
      }
    }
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

/// The weights of uⱼ − u₀ in each wanted derivative of a least-squares polynomial through u₀, one
/// column for each. Nothing if these nodes do not determine it.
std::optional<Eigen::MatrixXd> fit(const Mesh& mesh, Index centre, std::span<const Index> nodes,
                                   const std::vector<Orders>& powers,
                                   const std::vector<Orders>& wanted) {
  const auto offset = [&](Index node, int d) {
    return mesh.points[node].at(d) - mesh.points[centre].at(d);
  };
  Point radii{};
  for (const Index node : nodes) {
    for (int d = 0; d < mesh.dimension; ++d)
      radii.at(d) = std::max(radii.at(d), std::abs(offset(node, d)));
  }
  Eigen::MatrixXd basis = Eigen::MatrixXd::Ones(std::ssize(nodes), std::ssize(powers));
  Eigen::VectorXd nearness(basis.rows());
  for (Index j = 0; j < basis.rows(); ++j) {
    double squared = 0;
    for (int d = 0; d < mesh.dimension; ++d) {
      const double s = offset(nodes[j], d) / radii.at(d);
      squared += s * s;
      std::array<double, 8> taylor{1};  // sⁿ / n!, so that coefficients are derivatives.
      for (int n = 1; n < std::ssize(taylor); ++n) taylor.at(n) = taylor.at(n - 1) * s / n;
      for (Index m = 0; m < basis.cols(); ++m) basis(j, m) *= taylor.at(powers[m].at(d));
    }
    nearness(j) = std::pow(0.1 + squared, -2);
    basis.row(j) *= nearness(j);
  }
  // With B P = Q R, the coefficients are P R⁻¹ Qᵀ times the weighted values.
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(basis);
  qr.setThreshold(1e-9);
  if (!qr.isInjective()) return std::nullopt;
  Eigen::MatrixXd weights(basis.rows(), std::ssize(wanted));
  for (Index w = 0; w < weights.cols(); ++w) {
    Eigen::VectorXd column = Eigen::VectorXd::Zero(basis.rows());
    double unit = 1;
    for (int d = 0; d < mesh.dimension; ++d) unit /= std::pow(radii.at(d), wanted[w].at(d));
    for (Index m = 0; m < basis.cols(); ++m) {
      const double picked = powers[qr.colsPermutation().indices()(m)] == wanted[w] ? unit : 0;
      column(m) = (picked - qr.matrixR().col(m).head(m).dot(column.head(m))) / qr.matrixR()(m, m);
    }
    column.applyOnTheLeft(qr.householderQ());
    weights.col(w) = column.cwiseProduct(nearness);
  }
  return weights;
}

struct Patch {
  std::vector<Index> nodes;  ///< Empty if no polynomial fits.
  Eigen::MatrixXd weights;
};

/// Adds whole rings of nodes, which do not depend on the numbering, until they overdetermine a fit.
Patch make_patch(const Mesh& mesh, const Graph& graph, Index centre,
                 const std::vector<Orders>& powers, const std::vector<Orders>& wanted) {
  std::vector<Index> nodes{centre};
  for (std::size_t done = 0; done < nodes.size() && nodes.size() < 12 * powers.size();) {
    for (const std::size_t end = nodes.size(); done < end; ++done) {
      for (const Index other : graph[nodes[done]]) {
        if (std::ranges::find(nodes, other) == nodes.end()) nodes.push_back(other);
      }
    }
    if (nodes.size() < 2 * powers.size()) continue;
    if (auto weights = fit(mesh, centre, std::span(nodes).subspan(1), powers, wanted))
      return {{nodes.begin() + 1, nodes.end()}, std::move(*weights)};
  }
  return {};
}

std::vector<bool> prescribed_nodes(const MeshDomain& domain) {
  const bool has_fixed = std::ranges::count(domain.sides, Side::fixed, &NamedSide::kind) > 0 ||
                         std::ranges::count(domain.node_kinds, Side::fixed) > 0;
  std::vector<bool> prescribed(domain.mesh.points.size());
  for (std::size_t node = 0; node < domain.node_kinds.size(); ++node)
    prescribed[node] = domain.node_kinds[node] == Side::fixed;
  for (const BoundaryFace& face : domain.boundary) {
    if (has_fixed && domain.sides[face.side].kind != Side::fixed) continue;
    for (const Index node : domain.corners(face)) prescribed[node] = true;
  }
  return prescribed;
}

class MeshDifferences final : public Differences {
public:
  MeshDifferences(const Comm& comm, const MeshDomain& domain, std::vector<Orders> wanted)
      : wanted_(std::move(wanted)) {
    const Mesh& mesh = domain.mesh;
    const Range own = FlatLayout(comm, {domain.shape}).own();
    for (int d = 0; d < mesh.dimension; ++d) {
      const auto [low, high] =
          std::ranges::minmax(mesh.nodes, {}, [&](Index node) { return mesh.points[node].at(d); });
      lengths.at(d) = mesh.points[high].at(d) - mesh.points[low].at(d);
      reach = std::max(reach,
                       std::max(-mesh.points[low].at(d), mesh.points[high].at(d)) / lengths.at(d));
    }
    const std::vector<bool> prescribed = prescribed_nodes(domain);
    for (Index node = own.begin; node < own.end; ++node) {
      if (prescribed[node]) on_sides_.push_back(node - own.begin);
    }
    if (wanted_.empty()) return;

    const Graph graph = neighbours_of(domain);
    std::map<Index, Index> places;
    SparseRows selection;
    for (const int coarse : {0, 1}) {
      // The degrees are two apart, since one more changes nothing on a symmetric patch.
      const auto powers = monomials(mesh.dimension, (mesh.dimension == 2 ? 6 : 5) - 2 * coarse);
      for (Index node = own.begin; node < own.end; ++node) {
        Patch& patch =
            patches_.at(coarse).emplace_back(make_patch(mesh, graph, node, powers, wanted_));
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
      const auto& [nodes, weights] = patches_.at(rule == Rule::coarse ? 1 : 0)[p];
      double& value = values.values()[p];
      if (nodes.empty()) {
        value = std::nan("");
      } else if (rule == Rule::gain) {
        value *= std::hypot(weights.col(w).norm(), weights.col(w).sum());
      } else {
        double sum = 0;
        for (Index j = 0; j < weights.rows(); ++j)
          sum += weights(j, w) * (gathered[nodes[j]] - value);
        value = sum;
      }
    }
  }

  std::vector<SideValue> on_sides(const Slab& values) override {
    std::vector<SideValue> found;
    for (const Index p : on_sides_) found.push_back({p, {}, values.values()[p], 0, 1});
    return found;
  }

private:
  std::vector<Orders> wanted_;
  std::vector<Index> on_sides_;
  /// Fine and coarse. Their nodes are rows of `gather_`, which fetches them from their ranks.
  std::array<std::vector<Patch>, 2> patches_;
  std::optional<SparseMatrix> gather_;
};

}  // namespace

std::unique_ptr<Differences> make_differences(const Comm& comm, const MeshDomain& domain,
                                              const std::vector<Orders>& wanted) {
  return std::make_unique<MeshDifferences>(comm, domain, wanted);
}

}  // namespace divfree
