#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/geometry/polynomial_fits.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using fits::Patch;

/// For each held cell with prescribed faces, the ways from its centre to theirs.
std::map<Index, std::vector<Point>> prescribed_faces(const MeshDomain& domain) {
  const std::vector<bool> is_side_prescribed = prescribed_sides(domain);
  std::map<Index, std::vector<Point>> offsets;
  for (const BoundaryFace& face : domain.boundary) {
    if (!is_side_prescribed[face.side]) continue;
    offsets[face.cell].push_back(
        domain.mesh.wrap(domain.centre(domain.corners(face)) - domain.position(face.cell)));
  }
  return offsets;
}

/// Takes the patches of the owned values to the slabs.
std::vector<Patch> to_slabs(const MeshDomain& domain, std::vector<Patch> patches) {
  if (domain.comm().size() == 1) return patches;
  // A patch travels as a row, which has the patch's nodes once for each column of its weights.
  SparseRows rows;
  std::vector<Index> sizes;
  for (Patch& patch : patches) {
    for (Index w = 0; w < patch.weights.cols(); ++w) {
      for (Index j = 0; j < patch.weights.rows(); ++j)
        rows.add(patch.nodes[j], patch.weights(j, w));
    }
    rows.starts.push_back(std::ssize(rows.columns));
    sizes.push_back(std::ssize(std::exchange(patch, {}).nodes));
  }
  const Route route = domain.to_slabs();
  rows = route(std::move(rows));
  sizes = route(std::move(sizes));
  patches.resize(sizes.size());
  for (Index p = 0; p < rows.size(); ++p) {
    const Index first = rows.starts[p];
    if (rows.starts[p + 1] == first) continue;
    patches[p] = {{rows.columns.begin() + first, rows.columns.begin() + first + sizes[p]},
                  Eigen::MatrixXd::Map(&rows.values[first], sizes[p],
                                       (rows.starts[p + 1] - first) / sizes[p])};
  }
  return patches;
}

class MeshDifferences final : public Differences {
public:
  MeshDifferences(const Comm& comm, const MeshDomain& domain, std::vector<Orders> wanted)
      : wanted_(std::move(wanted)), directions_(domain.mesh.directions) {
    const Mesh& mesh = domain.mesh;
    const HeldItems& held = domain.held_values();
    const Range slab = domain.slab();
    std::vector<Orders> along_coordinates;
    for (const Orders& orders : wanted_)
      along_coordinates.push_back(
          {orders.at(directions_[0]), orders.at(directions_[1]), orders.at(directions_[2])});
    const std::array<Point, 2>& box = domain.box;
    for (int d = 0; d < mesh.dimension; ++d) {
      const double extent = box[1].at(d) - box[0].at(d);
      lengths.at(directions_.at(d)) = extent;
      remoteness = std::max(remoteness, std::max(-box[0].at(d), box[1].at(d)) / extent);
    }
    const Range in_slab = held.within(slab);
    const auto faces =
        domain.on_nodes() ? std::map<Index, std::vector<Point>>() : prescribed_faces(domain);
    for (const auto& [cell, offsets] : faces) {
      if (in_slab.contains(cell)) faces_[held.number(cell) - slab.begin] = offsets;
    }
    if (domain.on_nodes()) {
      const std::vector<bool> prescribed = prescribed_nodes(domain);
      for (Index node = in_slab.begin; node < in_slab.end; ++node) {
        if (prescribed[node]) on_sides_.push_back(held.number(node) - slab.begin);
      }
      if (wanted_.empty()) return;
    }

    ValueGraph graph(domain);
    const std::vector<Index> owned = owned_values(domain);
    std::map<Index, Index> places;
    SparseRows selection;
    for (const int coarse : {0, 1}) {
      // The degrees are two apart, since one degree more changes nothing on a symmetric patch.
      const auto powers =
          fits::monomials(mesh.dimension, fits::highest_degree(mesh.dimension) - 2 * coarse);
      graph.reach(owned, fits::largest_patch(powers));
      std::vector<Patch> patches(held.size());
      for (const Index value : owned) {
        fits::Wanted asked{.derivatives = along_coordinates};
        if (faces.contains(value)) asked.offsets = faces.at(value);
        patches[value] = fits::make_patch(graph, value, powers, asked);
      }
      patches_.at(coarse) = to_slabs(domain, std::move(patches));
      for (Patch& patch : patches_.at(coarse)) {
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
    gather_.emplace(comm, selection, slab.size());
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
