#include <algorithm>
#include <vector>

#include <Eigen/Cholesky>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/figures/enstrophy.hpp"
#include "divfree/geometry/value_graph.hpp"

namespace divfree {
namespace {

/// This counts the centre.
std::size_t least_patch(const ValueGraph& graph) { return graph.dimension() + 2; }

/// The neighbours of a node or cell. Where those are too few for a sound fit, as in a corner, their
/// own neighbours join them.
std::vector<Index> patch_round(Index centre, const ValueGraph& graph) {
  std::vector<Index> patch{centre};
  std::size_t inner = 0;
  graph.add_ring(patch, inner);
  if (patch.size() < least_patch(graph)) graph.add_ring(patch, inner);
  return {patch.begin() + 1, patch.end()};
}

/// Adds a row for the gradient g at `centre` to the matrix of each direction. With n the unit
/// vector to a neighbour and s the slope to it, g minimises Σ (n · g − s)².
void add_gradient(const ValueGraph& graph, Index centre, const std::vector<Index>& patch,
                  std::vector<SparseRows>& gradient) {
  const auto way_to = [&](Index other) {
    return Eigen::Vector3d(graph.offset(centre, other).data());
  };
  // The small diagonal makes g zero in a direction in which there is no neighbour.
  Eigen::Matrix3d moments = 1e-14 * Eigen::Matrix3d::Identity();
  for (const Index other : patch) {
    const Eigen::Vector3d unit = way_to(other).normalized();
    moments += unit * unit.transpose();
  }
  const Eigen::LDLT<Eigen::Matrix3d> factors(moments);
  for (const Index other : patch) {
    const Eigen::Vector3d way = way_to(other);
    if (way.squaredNorm() == 0) continue;
    const Eigen::Vector3d weights = factors.solve(way) / way.squaredNorm();
    for (Index d = 0; d < std::ssize(gradient); ++d) {
      gradient[d].add(graph.number(other), weights(d));
      gradient[d].add(graph.number(centre), -weights(d));
    }
  }
  for (SparseRows& rows : gradient) rows.end_row();
}

class MeshEnstrophy final : public EnstrophyMeter {
public:
  explicit MeshEnstrophy(const Geometry& geometry) : volumes_(geometry.volumes()) {
    const MeshDomain& domain = *geometry.mesh();
    // The copy of a node on a seam has a share of its volume, but no neighbours of its own.
    const auto centre_of = [&](Index value) {
      return domain.on_nodes() ? domain.mesh.original(value) : value;
    };
    ValueGraph graph(domain);
    std::vector<Index> centres = owned_values(domain);
    std::ranges::transform(centres, centres.begin(), centre_of);
    graph.reach(std::move(centres), least_patch(graph));

    std::vector<SparseRows> gradient(graph.dimension());
    for (Index value = 0; value < domain.held_values().size(); ++value) {
      const Index centre = centre_of(value);
      add_gradient(
          graph, centre,
          domain.held_values().owns(value) ? patch_round(centre, graph) : std::vector<Index>(),
          gradient);
    }
    const Route to_slabs = domain.to_slabs();
    for (SparseRows& rows : gradient)
      derivatives_.emplace_back(geometry.comm(), to_slabs(std::move(rows)), volumes_.size());
  }

  double measure(const Field& velocity) override {
    double sum = 0;
    for (std::size_t a = 0; a < derivatives_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const std::vector<double> first = derivatives_[a] * velocity[b].values();
        const std::vector<double> second = derivatives_[b] * velocity[a].values();
        for (Index p = 0; p < volumes_.size(); ++p)
          sum += volumes_.values()[p] * (first[p] - second[p]) * (first[p] - second[p]);
      }
    }
    return volumes_.comm().sum(sum) / 2;
  }

private:
  const Slab& volumes_;
  std::vector<SparseMatrix> derivatives_;  ///< Along each direction.
};

}  // namespace

std::unique_ptr<EnstrophyMeter> mesh_enstrophy_meter(const Geometry& geometry) {
  return std::make_unique<MeshEnstrophy>(geometry);
}

}  // namespace divfree
