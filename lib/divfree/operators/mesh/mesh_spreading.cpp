#include "divfree/operators/mesh/mesh_spreading.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"
#include "divfree/operators/point_weights.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Writes the rows of one SpreadingStep. The unknowns are the values of e at the nodes. On a side
/// that holds values e is known, so it moves to the right-hand side of its neighbours' equations,
/// and its own equation is a row of the identity.
class MeshSpreading {
public:
  /// `kinds` gives the kind of side at each node where e is known, and is open at the others.
  MeshSpreading(const MeshDomain& domain, const CorrectionOptions& options, std::vector<Side> kinds)
      : domain_(domain),
        options_(options),
        kinds_(std::move(kinds)),
        length_(spreading_length * gap_width()),
        simplices_(simplices_by_node(domain)) {}

  /// Adds the node's row of e / ℓ² − ∇²e = 0, with a lumped mass matrix.
  void add_equation(Index node) {
    double volume = 0;
    for (const Index s : kinds_[node] == Side::open ? simplices_[node] : std::span<const Index>()) {
      const Simplex& simplex = domain_.simplices[s];
      const std::span<const Index> corners = domain_.corners(simplex);
      const std::array<Point, 4> gradients = integrated_gradients(domain_.mesh, simplex);
      const double size = std::abs(signed_volume(domain_.mesh, simplex));
      if (is_flat(gradients, size)) continue;
      volume += size / static_cast<double>(corners.size());
      const Point& own = gradients.at(std::ranges::find(corners, node) - corners.begin());
      for (std::size_t k = 0; k < corners.size(); ++k) {
        const double stiffness = inner(own, gradients.at(k)) / size;
        if (kinds_[corners[k]] == Side::open) {
          system.add(corners[k], stiffness);
        } else {
          add_mismatch(read, corners[k], -stiffness);
        }
      }
    }
    // Where cells are coarse, four times their size takes the place of ℓ, so that e has no jump.
    const double size = std::pow(volume, 1.0 / domain_.mesh.dimension);
    system.add(node, volume > 0 ? volume / std::pow(std::max(length_, 4 * size), 2) : 1);
    if (kinds_[node] != Side::open) add_mismatch(read, node, 1);
    system.end_row();
    read.end_row();
  }

  /// Adds a row of `extend`. A node takes its own e, and a cell the mean of e at its corners.
  void add_value(Index value) {
    const std::span<const Index> nodes =
        domain_.on_nodes() ? std::span<const Index>(&value, 1) : domain_.mesh.corners(value);
    for (const Index node : nodes)
      extend.add(domain_.mesh.original(node), 1.0 / static_cast<double>(nodes.size()));
    extend.end_row();
  }

  SparseRows read, system, extend;

private:
  /// The hydraulic diameter: four times the volume over the area of the sides. Round a body in open
  /// space that would be huge, so it is limited to five times the body's size.
  [[nodiscard]] double gap_width() const {
    double volume = 0;
    for (const Simplex& simplex : domain_.simplices)
      volume += std::abs(signed_volume(domain_.mesh, simplex));
    double area = 0;
    for (const BoundaryFace& face : domain_.boundary)
      area += kinds_[face.nodes[0]] != Side::open && kinds_[face.nodes[1]] != Side::open
                  ? length(face.area)
                  : 0;
    return std::min(4 * volume / area, 5 * body_size(domain_, kinds_));
  }

  /// Triangulated points may have simplices with no thickness, whose stiffness is rounding noise.
  [[nodiscard]] bool is_flat(const std::array<Point, 4>& gradients, double volume) const {
    if (!domain_.mesh.triangulated) return volume == 0;
    const double dimension = domain_.mesh.dimension;
    return volume <= 1e-6 * std::pow(length(gradients[0]) + length(gradients[1]),
                                     dimension / (dimension - 1));
  }

  /// Adds the mismatch at a node to a row. With values on cells, a node on a fixed side has the
  /// mean mismatch of the cells round it, and other nodes have none.
  void add_mismatch(SparseRows& rows, Index node, double weight) const {
    if (!options_.spreads_from(kinds_[node])) return;
    if (domain_.on_nodes()) return rows.add(node, weight);
    if (kinds_[node] != Side::fixed) return;
    for (const Index s : simplices_[node])
      rows.add(domain_.simplices[s].cell, weight / static_cast<double>(simplices_[node].size()));
  }

  const MeshDomain& domain_;
  const CorrectionOptions& options_;
  std::vector<Side> kinds_;
  double length_;  ///< ℓ
  Lists simplices_;
};

void add_steps(std::vector<SpreadingStep>& steps, const Comm& comm, const MeshDomain& domain,
               const CorrectionOptions& options, const std::vector<Side>& kinds) {
  if (std::ranges::none_of(kinds, [&](Side kind) { return options.spreads_from(kind); })) return;
  const Shape node_shape{std::ssize(domain.mesh.points), 1, 1};
  const Range nodes = FlatLayout(comm, {node_shape}).own();
  const Range values = FlatLayout(comm, {domain.shape}).own();
  MeshSpreading rows(domain, options, kinds);
  for (Index node = nodes.begin; node < nodes.end; ++node) rows.add_equation(node);
  for (Index value = values.begin; value < values.end; ++value) rows.add_value(value);

  const SlabMap read(SparseMatrix(comm, rows.read, values.size()));
  const SparseMatrix system(comm, rows.system, nodes.size());
  const SlabMap extend(SparseMatrix(comm, rows.extend, nodes.size()));
  for (int c = 0; c < domain.mesh.dimension; ++c)
    steps.push_back({c, node_shape, read, system, extend});
}

}  // namespace

std::vector<SpreadingStep> mesh_spreading(const Comm& comm, const MeshDomain& domain,
                                          const CorrectionOptions& options) {
  std::vector<SpreadingStep> steps;
  if (domain.on_nodes()) {
    // Slip walls get steps of their own. They hold only the normal component, so the steps of the
    // other sides must leave e free on them.
    std::vector<Side> slip = node_sides(domain, {Side::wall, Side::fixed, Side::noslip});
    std::ranges::replace_if(slip, prescribes_velocity, Side::open);
    add_steps(steps, comm, domain, options, slip);
  }
  const std::vector<Side> kinds = node_sides(domain);
  if (domain.on_nodes() || (options.spread.fixed && std::ranges::count(kinds, Side::fixed) > 0))
    add_steps(steps, comm, domain, options, kinds);
  return steps;
}

}  // namespace divfree
