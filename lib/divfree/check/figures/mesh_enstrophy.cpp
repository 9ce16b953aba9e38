#include <algorithm>
#include <vector>

#include <Eigen/Cholesky>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/figures/enstrophy.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"

namespace divfree {
namespace {

/// The neighbours of a node or cell. Where those are too few for a sound fit, as in a corner, their
/// own neighbours join them.
std::vector<Index> patch_round(Index centre, const Lists& neighbours, int dimension) {
  std::vector<Index> patch(neighbours[centre].begin(), neighbours[centre].end());
  if (std::ssize(patch) > dimension) return patch;
  for (const Index near : neighbours[centre]) {
    for (const Index far : neighbours[near]) {
      if (far != centre && std::ranges::count(patch, far) == 0) patch.push_back(far);
    }
  }
  return patch;
}

/// Adds a row for the gradient g at `centre` to the matrix of each direction. With n the unit
/// vector to a neighbour and s the slope to it, g minimises Σ (n · g − s)².
void add_gradient(const Mesh& mesh, const std::vector<Point>& places, Index centre,
                  const std::vector<Index>& patch, std::vector<SparseRows>& gradient) {
  const auto way_to = [&](Index other) {
    using namespace vector3;
    return Eigen::Vector3d(mesh.wrap(places[other] - places[centre]).data());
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
      gradient[d].add(other, weights(d));
      gradient[d].add(centre, -weights(d));
    }
  }
  for (SparseRows& rows : gradient) rows.end_row();
}

class MeshEnstrophy final : public EnstrophyMeter {
public:
  explicit MeshEnstrophy(const Geometry& geometry) : volumes_(geometry.volumes()) {
    const MeshDomain& domain = *geometry.mesh();
    const Index size = count(domain.shape);
    const Lists neighbours(size, [pairs = domain.neighbours({0, size})](const auto& add) {
      for (const auto& [low, high] : pairs) {
        add(low, high);
        add(high, low);
      }
    });
    std::vector<Point> places(size);
    for (Index value = 0; value < size; ++value) places[value] = domain.position(value);

    const int dimension = domain.mesh.dimension;
    const Range own = FlatLayout(geometry.comm(), {domain.shape}).own();
    std::vector<SparseRows> gradient(dimension);
    for (Index value = own.begin; value < own.end; ++value) {
      // The copy of a node on a seam has a share of its volume, but no neighbours of its own.
      const Index centre = domain.on_nodes() ? domain.mesh.original(value) : value;
      add_gradient(domain.mesh, places, centre, patch_round(centre, neighbours, dimension),
                   gradient);
    }
    for (const SparseRows& rows : gradient)
      derivatives_.emplace_back(geometry.comm(), rows, own.size());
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
