#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/geometry/polynomial_fits.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using fits::Patch;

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

    const fits::Cloud cloud(domain);
    std::map<Index, Index> places;
    SparseRows selection;
    for (const int coarse : {0, 1}) {
      // The degrees are two apart, since one degree more changes nothing on a symmetric patch.
      const auto powers =
          fits::monomials(mesh.dimension, fits::highest_degree(mesh.dimension) - 2 * coarse);
      for (Index node = own.begin; node < own.end; ++node) {
        fits::Wanted asked{.derivatives = along_coordinates};
        if (faces_.contains(node - own.begin)) asked.offsets = faces_.at(node - own.begin);
        Patch& patch =
            patches_.at(coarse).emplace_back(fits::make_patch(cloud, node, powers, asked));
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
