#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/enforce/values/shepard.hpp"
#include "divfree/enforce/values/side_blend.hpp"
#include "divfree/geometry/seam_nodes.hpp"

namespace divfree {
namespace {

/// The matrix that takes node values to what each lacks of the mean of its copies.
SparseMatrix seam_gaps(const MeshDomain& mesh) {
  const SeamNodes seam(mesh.mesh);
  SparseRows rows;
  for (Index node = 0; node < mesh.held_nodes().size(); ++node) {
    seam.for_each_copy(node, [&](Index copy, double share) { rows.add(copy, share); });
    rows.add(node, -1);
    rows.end_row();
  }
  return {mesh.comm(), mesh.to_slabs()(mesh.held_nodes().with_numbers(std::move(rows))),
          mesh.slab().size()};
}

/// The places of the nodes whose values are prescribed, by their numbers. All are in the skin.
std::map<Index, Point> prescribed_places(const MeshDomain& mesh) {
  const std::vector<bool> is_prescribed = prescribed_nodes(mesh);
  std::map<Index, Point> places;
  for (Index node = 0; node < mesh.held_nodes().size(); ++node) {
    if (is_prescribed[mesh.mesh.original(node)])
      places[mesh.held_nodes().number(node)] = mesh.position(node);
  }
  return places;
}

class MeshBlend : public SideBlend {
public:
  MeshBlend(const MeshDomain& mesh, const ValueLocations& locations,
            const std::vector<Symmetry>& group, const ImageMap& image, const BlendOptions& options);
  void apply(Field& field, const Formula& boundary) const override;
  [[nodiscard]] SideDepartures measure(const Field& field, const Formula& boundary) const override;

private:
  /// A node whose value is prescribed, or follows by symmetry from one that is.
  struct Held {
    Index node;         ///< Its place among this rank's nodes.
    Symmetry to_given;  ///< Maps it onto a node whose value is prescribed.
    Point given;        ///< Where that node is.
  };
  /// The prescribed values of a component at `held_`.
  [[nodiscard]] std::vector<double> targets(int c, const Formula& boundary) const;

  const ValueLocations& locations_;
  std::vector<Held> held_;
  Stencil weights_;  ///< Maps the held nodes of all ranks to this rank's nodes.
  std::optional<SparseMatrix> periodic_gaps_;  ///< Set if the nodes of periodic sides are to agree.
};

MeshBlend::MeshBlend(const MeshDomain& mesh, const ValueLocations& locations,
                     const std::vector<Symmetry>& group, const ImageMap& image,
                     const BlendOptions& options)
    : locations_(locations) {
  const Range own = locations.own(0);
  if (mesh.on_nodes() && !mesh.mesh.images.empty()) periodic_gaps_ = seam_gaps(mesh);
  std::vector<Point> points;
  if (options.has_boundary) {
    if (!mesh.on_nodes()) {
      refuse(
          "{} needs values on the nodes of a mesh, and these are on its cells. Drop it, or give "
          "node values",
          Option{"boundary"});
    }
    const std::vector<char> is_used = mesh.to_slabs()(used_values(mesh));
    const std::map<Index, Point> given = prescribed_places(mesh);
    locations.comm().fail_together([&] {
      for (Index node = own.begin; node < own.end; ++node) {
        for (const Symmetry& symmetry : group) {
          const auto other = given.find(symmetry == Symmetry{} ? node : image(symmetry, 0, node));
          if (is_used[node - own.begin] == 0 || other == given.end()) continue;
          points.push_back(locations.point(0, node));
          held_.push_back({node - own.begin, symmetry, other->second});
          break;
        }
      }
    });
    points = concatenate(locations.comm(), std::move(points));
  }
  const Index columns = std::ssize(points);
  const PointTree tree(std::move(points));
  const Point& extent = locations.extent();
  const double width =
      options.width * *std::min_element(extent.begin(), extent.begin() + mesh.mesh.dimension);
  std::vector<Stencil::Entry> entries;
  for (Index node = own.begin; node < own.end; ++node)
    add_shepard_weights(entries, node - own.begin, locations.point(0, node), tree, width);
  weights_ = Stencil(own.size(), columns, std::move(entries));
}

std::vector<double> MeshBlend::targets(int c, const Formula& boundary) const {
  std::vector<double> values;
  locations_.comm().fail_together([&] {
    for (const Held& held : held_) {
      const auto [component, factor] = held.to_given.partner(c, locations_.directions());
      values.push_back(factor * finite_value(boundary, component, held.given, "boundary"));
    }
  });
  return values;
}

void MeshBlend::apply(Field& field, const Formula& boundary) const {
  for (int c = 0; c < locations_.components(); ++c) {
    const std::span<double> u = field[c].values();
    const std::vector<double> wanted = targets(c, boundary);
    std::vector<double> lack;
    for (std::size_t k = 0; k < held_.size(); ++k)
      lack.push_back(std::isnan(u[held_[k].node]) ? 0 : wanted[k] - u[held_[k].node]);
    const std::vector<double> change = weights_ * locations_.comm().concatenate(lack);
    for (std::size_t p = 0; p < u.size(); ++p) u[p] += change[p];
    for (std::size_t k = 0; k < held_.size(); ++k) {
      if (!std::isnan(u[held_[k].node])) u[held_[k].node] = wanted[k];
    }
    if (periodic_gaps_) std::ranges::transform(u, *periodic_gaps_ * u, u.begin(), std::plus());
  }
}

SideDepartures MeshBlend::measure(const Field& field, const Formula& boundary) const {
  SideDepartures result;
  for (int c = 0; c < locations_.components(); ++c) {
    const std::vector<double> wanted = targets(c, boundary);
    Departure local;
    for (std::size_t k = 0; k < held_.size(); ++k) {
      const double value = field[c].values()[held_[k].node];
      local.include(wanted[k] - value,
                    [&] { return locations_.point(c, locations_.own(c).begin + held_[k].node); });
      if (!std::isnan(value)) ++result.prescribed_values;
    }
    result.boundary.merge(locations_.comm(), local);
    if (!periodic_gaps_) continue;
    const std::vector<double> gaps = *periodic_gaps_ * field[c].values();
    Departure apart;
    for (Index p = 0; p < std::ssize(gaps); ++p)
      apart.include(2 * gaps[p], [&] { return locations_.point(c, locations_.own(c).begin + p); });
    result.periodic.merge(locations_.comm(), apart);
  }
  result.prescribed_values = locations_.comm().sum(result.prescribed_values);
  return result;
}

}  // namespace

std::unique_ptr<SideBlend> mesh_blend(const MeshDomain& mesh, const ValueLocations& locations,
                                      const std::vector<Symmetry>& group, const ImageMap& image,
                                      const BlendOptions& options) {
  return std::make_unique<MeshBlend>(mesh, locations, group, image, options);
}

}  // namespace divfree
