#include "divfree/operators/mesh/mesh_spreading.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"
#include "divfree/operators/point_weights.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// The hydraulic diameter: four times the volume over the area of the sides. Round a body in open
/// space that would be huge, so it is limited to five times the body's size.
double gap_width(const MeshDomain& domain, const std::vector<Side>& kinds) {
  double volume = 0;
  for (const Simplex& simplex : domain.simplices) {
    if (domain.held_cells().owns(simplex.cell))
      volume += std::abs(signed_volume(domain.mesh, simplex));
  }
  volume = domain.comm().sum(volume);
  double area = 0;
  for (const BoundaryFace& face : domain.boundary)
    area += kinds[face.nodes[0]] != Side::open && kinds[face.nodes[1]] != Side::open
                ? length(face.area)
                : 0;
  return std::min(4 * volume / area, 5 * body_size(domain, kinds));
}

/// A value's own node, or the corners of its cell. The view may refer to `value`.
std::span<const Index> nodes_of(const MeshDomain& domain, const Index& value) {
  return domain.on_nodes() ? std::span<const Index>(&value, 1) : domain.mesh.corners(value);
}

/// Makes matrices from rows that were written for the held points or the held values.
class Matrices {
public:
  explicit Matrices(const MeshDomain& domain)
      : shape{domain.held_points.total(), 1, 1},
        domain_(domain),
        points_(FlatLayout(domain.comm(), {shape}).own().size()),
        route_(domain.held_points.to_slabs(shape)) {}

  /// That of an array with a value for each point.
  const Shape shape;

  [[nodiscard]] SparseMatrix to_points(SparseRows rows, Index local_columns) const {
    return {domain_.comm(), route_(std::move(rows)), local_columns};
  }
  [[nodiscard]] SparseMatrix values_to_points(SparseRows rows) const {
    return to_points(domain_.held_values().with_numbers(std::move(rows)), domain_.slab().size());
  }
  [[nodiscard]] SparseMatrix points_to_points(SparseRows rows) const {
    return to_points(domain_.held_points.with_numbers(std::move(rows)), points_);
  }
  [[nodiscard]] SparseMatrix points_to_values(SparseRows rows) const {
    return {domain_.comm(), domain_.to_slabs()(domain_.held_points.with_numbers(std::move(rows))),
            points_};
  }

private:
  const MeshDomain& domain_;
  Index points_;  ///< In this rank's slab.
  Route route_;
};

/// Writes the rows of one SpreadingStep. The unknowns are the values of e at the nodes. On a side
/// that holds values e is known, so it moves to the right-hand side of its neighbours' equations,
/// and its own equation is a row of the identity.
class MeshSpreading {
public:
  /// `kinds` gives the kind of side at each node where e is known, and is open at the others.
  MeshSpreading(const MeshDomain& domain, const CorrectionOptions& options, std::vector<Side> kinds,
                double gap)
      : domain_(domain),
        options_(options),
        kinds_(std::move(kinds)),
        length_(spreading_length * gap),
        simplices_(simplices_by_node(domain)),
        stiffnesses_(domain.mesh.points.size()) {}

  /// Adds the node's row of e / ℓ² − ∇²e = 0, with a lumped mass matrix, and with `pull` more
  /// on its diagonal.
  void add_equation(Index node, double pull = 0) {
    double volume = 0;
    const bool is_unknown = kinds_[node] == Side::open && domain_.held_points.owns(node);
    for (const Index s : is_unknown ? simplices_[node] : std::span<const Index>()) {
      const Simplex& simplex = domain_.simplices[s];
      const std::span<const Index> corners = domain_.corners(simplex);
      const std::array<Point, 4> gradients = integrated_gradients(domain_.mesh, simplex);
      const double size = std::abs(signed_volume(domain_.mesh, simplex));
      if (is_flat(gradients, size)) continue;
      volume += size / static_cast<double>(corners.size());
      const Point& own = gradients.at(std::ranges::find(corners, node) - corners.begin());
      for (std::size_t k = 0; k < corners.size(); ++k) {
        double& stiffness = stiffnesses_[corners[k]];
        if (stiffness == 0) neighbours_.push_back(corners[k]);
        stiffness += inner(own, gradients.at(k)) / size;
      }
    }
    make_distinct(neighbours_);
    for (const Index other : neighbours_) {
      const double stiffness = std::exchange(stiffnesses_[other], 0);
      if (kinds_[other] == Side::open) {
        system.add(other, stiffness);
      } else {
        add_mismatch(read, other, -stiffness);
      }
    }
    neighbours_.clear();
    // Where cells are coarse, four times their size takes the place of ℓ, so that e has no jump.
    const double size = std::pow(volume, 1.0 / domain_.mesh.dimension);
    system.add(node, volume > 0 ? volume / std::pow(std::max(length_, 4 * size), 2) + pull : 1);
    if (kinds_[node] != Side::open) add_mismatch(read, node, 1);
    system.end_row();
    read.end_row();
  }

  /// Adds a row of `extend`. A node takes its own e, and a cell the mean of e at its corners.
  void add_value(Index value) {
    const std::span<const Index> nodes = nodes_of(domain_, value);
    for (const Index node : nodes)
      extend.add(domain_.mesh.original(node), 1.0 / static_cast<double>(nodes.size()));
    extend.end_row();
  }

  SparseRows read, system, extend;

private:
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
  /// The nodes of the current row, and for every node its entry there.
  std::vector<Index> neighbours_;
  std::vector<double> stiffnesses_;
};

void add_steps(std::vector<SpreadingStep>& steps, const MeshDomain& domain,
               const CorrectionOptions& options, const std::vector<Side>& kinds) {
  if (std::ranges::none_of(kinds, [&](Side kind) { return options.spreads_from(kind); })) return;
  MeshSpreading rows(domain, options, kinds, gap_width(domain, kinds));
  for (Index node = 0; node < domain.held_points.size(); ++node) rows.add_equation(node);
  for (Index value = 0; value < domain.held_values().size(); ++value) rows.add_value(value);

  const Matrices matrices(domain);
  const SlabMap read(matrices.values_to_points(std::move(rows.read)));
  const SparseMatrix system = matrices.points_to_points(std::move(rows.system));
  const SlabMap extend(matrices.points_to_values(std::move(rows.extend)));
  for (int c = 0; c < domain.mesh.dimension; ++c)
    steps.push_back({c, matrices.shape, read, system, extend});
}

/// Gives the kind wall to the nodes of the axis of symmetry, or else to those of the other slip
/// walls. All other nodes are open.
std::vector<Side> wall_nodes(const MeshDomain& domain, bool of_axis) {
  std::vector<Side> kinds(domain.mesh.points.size(), Side::open);
  for (const BoundaryFace& face : domain.boundary) {
    const NamedSide& side = domain.sides[face.side];
    if (side.kind != Side::wall || is_axis(side, domain.mesh.metric) != of_axis) continue;
    for (const Index node : domain.corners(face)) kinds[node] = Side::wall;
  }
  return kinds;
}

/// Adds to `read` how a node of the axis shows the radial flow, as its imbalance over that of a
/// unit flow. That is noisy in cells that are short along the axis, so e is only pulled towards it,
/// as if from a quarter of a radial step away. Returns the strength of the pull.
double read_radial_flow(SparseRows& read, const MeshValues& values, Index node) {
  const MeshDomain& domain = values.domain;
  const auto is_on_axis = [&](Index face) {
    return is_axis(domain.sides[domain.boundary[face].side], domain.mesh.metric);
  };
  // At an end of the axis, the node may have no balance, or one that another side leaks into.
  if (domain.on_nodes() ? values.nodes.kind(node) != Side::open
                        : !std::ranges::all_of(values.nodes.faces[node], is_on_axis))
    return 0;
  const int radial = domain.mesh.radial_coordinate();
  double imbalance = 0;
  double pull = 0;
  for (const Index s : values.nodes.simplices[node]) {
    const Simplex& simplex = domain.simplices[s];
    const double volume = std::abs(signed_volume(domain.mesh, simplex));
    if (volume == 0) continue;
    const auto k = std::ranges::find(simplex.nodes, node) - simplex.nodes.begin();
    imbalance += domain.on_nodes() ? girth_gradient(domain.mesh).at(radial) * volume / 3
                                   : -ring_gradients(domain, simplex).at(k).at(radial);
    pull += 4 * std::pow(integrated_gradients(domain.mesh, simplex).at(k).at(radial), 2) / volume;
  }
  if (imbalance <= 0) return 0;
  read.add(values.nodes.row(node), pull / imbalance);
  return pull;
}

/// For each component, the rows that take e at the nodes to a radial flow at the held values.
/// Near a slip wall that flow turns along the wall.
std::array<SparseRows, 2> radial_flow_along_walls(const MeshValues& values) {
  const MeshDomain& domain = values.domain;
  const int radial = domain.mesh.radial_coordinate();
  const std::vector<Side> slip = wall_nodes(domain, false);
  std::vector<Point> places;
  std::vector<Point> normals;
  for (Index node = 0; node < std::ssize(slip); ++node) {
    if (slip[node] == Side::open) continue;
    const std::vector<Point> held = values.nodes.wall_normals(node);
    if (held.size() != 1) continue;
    places.push_back(domain.mesh.points[node]);
    normals.push_back(held[0]);
  }
  const PointTree tree(places);
  const double reach = spreading_length * gap_width(domain, slip);
  std::array<SparseRows, 2> rows;
  for (Index value = 0; value < domain.held_values().size(); ++value) {
    const std::span<const Index> nodes = nodes_of(domain, value);
    for (const Index copy : nodes) {
      const Index node = domain.mesh.original(copy);
      Point flow{};
      flow.at(radial) = 1;
      for (const auto& [distance, k] : tree.nearest(domain.mesh.points[node], 1, INFINITY))
        flow = flow - std::exp(-distance / reach) * normals[k].at(radial) * normals[k];
      for (const int c : {0, 1})
        rows.at(c).add(node, flow.at(c) / static_cast<double>(nodes.size()));
    }
    for (SparseRows& component : rows) component.end_row();
  }
  return rows;
}

}  // namespace

std::vector<SpreadingStep> mesh_spreading(const MeshDomain& domain,
                                          const CorrectionOptions& options) {
  std::vector<SpreadingStep> steps;
  if (domain.on_nodes()) {
    // Slip walls get steps of their own. They hold only the normal component, so the steps of the
    // other sides must leave e free on them.
    std::vector<Side> slip = node_sides(domain, {Side::wall, Side::fixed, Side::noslip});
    std::ranges::replace_if(slip, prescribes_velocity, Side::open);
    // An axis of symmetry is left to axis_leak_spreading.
    const std::vector<Side> axis = wall_nodes(domain, true);
    const std::vector<Side> others = wall_nodes(domain, false);
    for (std::size_t node = 0; node < slip.size(); ++node) {
      if (axis[node] == Side::wall && others[node] == Side::open) slip[node] = Side::open;
    }
    add_steps(steps, domain, options, slip);
  }
  const std::vector<Side> kinds = node_sides(domain);
  if (domain.on_nodes() || (options.spread.fixed && std::ranges::count(kinds, Side::fixed) > 0))
    add_steps(steps, domain, options, kinds);
  return steps;
}

std::vector<SpreadingStep> axis_leak_spreading(const MeshValues& values,
                                               const CorrectionOptions& options) {
  const MeshDomain& domain = values.domain;
  if (domain.has_centres() || !options.spreads_leaks()) return {};
  const std::vector<Side> axis = wall_nodes(domain, true);
  if (std::ranges::count(axis, Side::wall) == 0) return {};
  const Comm& comm = values.layout.comm();
  // Only the system of these rows is used, so e is 0 on no-slip and fixed sides.
  MeshSpreading rows(domain, options, node_sides(domain), gap_width(domain, axis));
  SparseRows flows;
  for (Index node = 0; node < domain.held_points.size(); ++node) {
    rows.add_equation(node, axis[node] == Side::wall ? read_radial_flow(flows, values, node) : 0);
    flows.end_row();
  }
  const Range balances = even_share(values.nodes.rows(), comm.size(), comm.rank());
  const Matrices matrices(domain);
  const SlabMap read(matrices.to_points(std::move(flows), balances.size()));
  const SparseMatrix system = matrices.points_to_points(std::move(rows.system));
  std::array<SparseRows, 2> extend = radial_flow_along_walls(values);
  std::vector<SpreadingStep> steps;
  for (const int c : {0, 1}) {
    steps.push_back({c, matrices.shape, read, system,
                     SlabMap(matrices.points_to_values(std::move(extend.at(c))))});
  }
  return steps;
}

}  // namespace divfree
