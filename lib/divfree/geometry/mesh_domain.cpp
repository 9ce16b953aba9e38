#include "divfree/geometry/mesh_domain.hpp"

#include <numeric>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/inner_boundary.hpp"
#include "divfree/geometry/periodic_sides.hpp"
#include "divfree/geometry/polytopes.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/seam_nodes.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Returns the bounding box.
std::array<Point, 2> require_sound_nodes(const Mesh& mesh) {
  if (mesh.cell_count() == 0)
    refuse("the mesh has no cells. Give it some, or give the points alone");
  const Index nodes = std::ssize(mesh.points);
  Point low{INFINITY, INFINITY, INFINITY};
  Point high = -1.0 * low;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    for (const Index node : mesh.cell(cell)) {
      if (node < 0 || node >= nodes) {
        refuse(
            "cell {} has the node index {}, which is out of range: the mesh has {} nodes. Check "
            "that the cells belong to these points",
            cell, node, nodes);
      }
      const Point& point = mesh.points[node];
      if (!std::isfinite(point[0] + point[1] + point[2]))
        refuse("node {} of the mesh is not finite. Repair it", node);
      for (int a = 0; a < 3; ++a) {
        low.at(a) = std::min(low.at(a), point.at(a));
        high.at(a) = std::max(high.at(a), point.at(a));
      }
    }
  }
  if (mesh.dimension == 2 && high[2] - low[2] > 1e-6 * length(high - low)) {
    refuse(
        "the mesh has 2-D cells, but its z runs from {:.6g} to {:.6g}. Flow on a surface is not "
        "handled: give a mesh in the x-y plane, or one with 3-D cells",
        low[2], high[2]);
  }
  return {low, high};
}

void require_volumes(const Mesh& mesh, const std::vector<Simplex>& simplices) {
  std::vector<double> volumes(mesh.cell_count());
  for (const Simplex& simplex : simplices) volumes[simplex.cell] += signed_volume(mesh, simplex);
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const Point& first = mesh.points[mesh.cell(cell)[0]];
    double size = 0;
    for (const Index node : mesh.cell(cell))
      size = std::max(size, length(mesh.points[node] - first));
    if (std::abs(volumes[cell]) >
        1e-14 * (size + length(first)) * std::pow(size, mesh.dimension - 1))
      continue;
    refuse(
        "cell {} of the mesh, at ({:.6g}, {:.6g}, {:.6g}), has zero volume. Remove it, or check "
        "that its nodes go round it in VTK's order",
        cell, first[0], first[1], first[2]);
  }
}

/// The face of a simplex opposite one of its nodes.
struct Face {
  std::array<Index, 3> nodes;  ///< In rising order, so that neighbours list a face alike.
  Index slot;                  ///< This is 4 · simplex + the place of the opposite node.
  bool odd;                    ///< The parity of that sort. Like-handed neighbours differ in it.
};

Face make_face(const std::vector<Simplex>& simplices, Index slot, int dimension) {
  Face face{{-1, -1, -1}, slot, slot % 2 == 1};
  int size = 0;
  for (int k = 0; k <= dimension; ++k) {
    if (k == slot % 4) continue;
    face.nodes.at(size) = simplices[slot / 4].nodes.at(k);
    for (int at = size++; at > 0 && face.nodes.at(at - 1) > face.nodes.at(at); --at) {
      std::swap(face.nodes.at(at - 1), face.nodes.at(at));
      face.odd = !face.odd;
    }
  }
  return face;
}

/// For each face, calls `visit` with that face as seen from each of its one or two simplices.
template <class Visit>
void for_each_face(const Mesh& mesh, const std::vector<Simplex>& simplices, const Visit& visit) {
  // All faces of a simplex but one hold its lowest node, and that one holds the next lowest.
  const auto for_each_owner = [&](const auto& work) {
    for (Index s = 0; s < std::ssize(simplices); ++s) {
      Index lowest = std::numeric_limits<Index>::max();
      Index next = lowest;
      for (const Index node : std::span(simplices[s].nodes).first(mesh.dimension + 1)) {
        next = std::min(next, std::max(lowest, node));
        lowest = std::min(lowest, node);
      }
      work(lowest, s);
      work(next, s);
    }
  };
  std::vector<Index> ends(mesh.points.size() + 1);
  for_each_owner([&](Index node, Index /*simplex*/) { ++ends[node + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Index> owned(ends.back());
  for_each_owner([&](Index node, Index simplex) { owned[ends[node]++] = simplex; });

  std::vector<Face> faces;
  for (Index node = 0; node < std::ssize(mesh.points); ++node) {
    faces.clear();
    for (Index k = node == 0 ? 0 : ends[node - 1]; k < ends[node]; ++k) {
      constexpr Index ahead = 16;  // Meshers leave neighbours far apart in memory.
      __builtin_prefetch(&simplices[owned[std::min(k + ahead, std::ssize(owned) - 1)]]);
      const std::array<Index, 4>& corners = simplices[owned[k]].nodes;
      for (int opposite = 0; opposite <= mesh.dimension; ++opposite) {
        Index lowest = std::numeric_limits<Index>::max();
        for (int c = 0; c <= mesh.dimension; ++c)
          lowest = c == opposite ? lowest : std::min(lowest, corners.at(c));
        if (lowest == node)
          faces.push_back(make_face(simplices, 4 * owned[k] + opposite, mesh.dimension));
      }
    }
    std::ranges::sort(faces, {}, [](const Face& f) { return std::pair(f.nodes[1], f.nodes[2]); });
    for (auto first = faces.begin(); first != faces.end();) {
      const auto last = std::find_if(first, faces.end(), [&](const Face& f) {
        return f.nodes[1] != first->nodes[1] || f.nodes[2] != first->nodes[2];
      });
      visit(std::span<const Face>(first, last));
      first = last;
    }
  }
}

/// Turns round the cells that disagree with their neighbours, and returns the boundary's faces.
/// A cell that a displaced node has pushed inside out keeps its negative volume, so that the
/// fluxes of all cells still cancel. `adjacent`, unless null, gets the cells on each inner face.
std::vector<Face> orient(const Mesh& mesh, std::vector<Simplex>& simplices,
                         std::vector<std::pair<Index, Index>>* adjacent) {
  DisjointSets alike(
      2 *
      mesh.cell_count());  // Item 2k is cell k as it is, and item 2k + 1 is that cell turned round.
  std::vector<Face> boundary;
  std::vector<Face> lone;
  for_each_face(mesh, simplices, [&](std::span<const Face> views) {
    const auto cell = [&](int k) { return simplices[views[k].slot / 4].cell; };
    if (mesh.centres > 0 && views.size() > 2) {
      // Two faces of a polyhedron that have two edges in common may both be cut across those. The
      // simplices on that triangle cancel.
      lone.clear();
      for (int k = 0; k < std::ssize(views); ++k) {
        const auto is_alike = [&](const Face& f) { return simplices[f.slot / 4].cell == cell(k); };
        if (std::ranges::count_if(views, is_alike) % 2 == 1) lone.push_back(views[k]);
      }
      if (lone.empty()) return;
      views = lone;
    }
    if (views.size() > 2) {
      refuse(
          "cells {}, {} and {} of the mesh share one face, so they overlap. Remove repeated cells",
          cell(0), cell(1), cell(2));
    }
    if (views.size() == 1) {
      boundary.push_back(views[0]);
      return;
    }
    if (adjacent != nullptr && cell(0) != cell(1))
      adjacent->emplace_back(std::min(cell(0), cell(1)), std::max(cell(0), cell(1)));
    const Index turn = views[0].odd == views[1].odd ? 1 : 0;
    alike.join(2 * cell(0), 2 * cell(1) + turn);
    alike.join(2 * cell(0) + 1, 2 * cell(1) + 1 - turn);
  });
  std::vector<double> volumes(2 * mesh.cell_count());
  // The simplices round the centre of a concave cell overlap, so there the whole cell counts.
  std::vector<double> parts(std::max<Index>(mesh.centres, 1));
  for (const Simplex& simplex : simplices) {
    const double volume = signed_volume(mesh, simplex);
    volumes[alike.find(2 * simplex.cell)] += volume;
    volumes[alike.find(2 * simplex.cell + 1)] -= volume;
    parts[mesh.centres > 0 ? simplex.cell : 0] += mesh.centres > 0 ? volume : std::abs(volume);
  }
  double unsigned_volume = 0;
  for (const double part : parts) unsigned_volume += std::abs(part);
  double net_volume = 0;
  for (const double volume : volumes) net_volume += std::max(volume, 0.0);
  if (net_volume < 0.9 * unsigned_volume) {
    refuse(
        "the mesh folds over itself: {:.0f}% of its volume is inside out. Check that the cells "
        "count nodes from 0, and that they{} fit the order of the points",
        50 * (1 - net_volume / unsigned_volume), Option{"shape"}.if_offered(" or {}"));
  }
  const auto is_turned = [&](const Simplex& simplex) {
    return volumes[alike.find(2 * simplex.cell)] < 0;
  };
  for (Face& face : boundary) {
    if (face.slot % 4 < 2 && is_turned(simplices[face.slot / 4])) face.slot ^= 1;
  }
  for (Simplex& simplex : simplices) {
    if (is_turned(simplex)) std::swap(simplex.nodes[0], simplex.nodes[1]);
  }
  return boundary;
}

/// The area times the outward normal of the face that is opposite one of a simplex's nodes.
Point outward_area(const Mesh& mesh, const Simplex& simplex, Index opposite) {
  return -static_cast<double>(mesh.dimension) * integrated_gradients(mesh, simplex).at(opposite);
}

/// Moves scattered points on a slip wall out to the bounding box. They stop short of it, and a wall
/// along their ragged outline would deflect a straight flow. A wall that covers little of its side
/// of the box is taken for the crest of a curved wall, and stays. Points by an axis move onto it.
void straighten_slip_walls(MeshDomain& domain) {
  std::vector<double> covered(domain.sides.size());
  for (const BoundaryFace& face : domain.boundary) {
    const auto& [name, kind] = domain.sides[face.side];
    if (kind != Side::wall || name.size() != 2 || (name[1] != '-' && name[1] != '+')) continue;
    double share = std::abs(face.area.at(name[0] - 'x'));
    for (int a = 0; a < domain.mesh.dimension; ++a)
      share /= a == name[0] - 'x' ? 1 : domain.box[1].at(a) - domain.box[0].at(a);
    covered[face.side] += share;
  }
  for (const BoundaryFace& face : domain.boundary) {
    for (const Index node : domain.corners(face)) {
      if (!is_axis(domain.sides[face.side], domain.mesh.metric)) break;
      domain.moved.emplace(node, domain.mesh.points[node]);
      domain.mesh.points[node].at(domain.mesh.radial_coordinate()) = 0;
    }
    if (covered[face.side] < 0.6) continue;
    const std::string& name = domain.sides[face.side].name;
    for (const Index node : domain.corners(face)) {
      domain.moved.emplace(node, domain.mesh.points[node]);
      domain.mesh.points[node].at(name[0] - 'x') =
          domain.box.at(name[1] == '-' ? 0 : 1).at(name[0] - 'x');
    }
  }
  // Each of these cells is one simplex.
  for (BoundaryFace& face : domain.boundary) {
    const Simplex& simplex =
        *std::ranges::lower_bound(domain.simplices, face.cell, {}, &Simplex::cell);
    const auto is_opposite = [&](Index node) { return std::ranges::count(face.nodes, node) == 0; };
    const auto opposite = std::ranges::find_if(simplex.nodes, is_opposite) - simplex.nodes.begin();
    face.area = outward_area(domain.mesh, simplex, opposite);
  }
}

/// Undoes what a MeshDomain has added to its mesh, so that the mesh can be split again.
void reset(Mesh& mesh) {
  mesh.points.resize(mesh.node_count());
  mesh.centres = 0;
  mesh.periods.clear();
  mesh.images.clear();
}

/// Finds the simplices, the adjacent cells and the boundary, but not its sides.
void split(MeshDomain& domain) {
  Mesh& mesh = domain.mesh;
  reset(mesh);
  if (domain.on_nodes() && std::ranges::count(mesh.types, CellType::polyhedron) > 0) {
    refuse(
        "the mesh has polyhedra, which need values on cells, and these are on its nodes. Give the "
        "cell values, or split the cells into tetrahedra");
  }
  // With values on cells, only corners get a balance: one value cannot also balance the nodes on
  // the cell's edges.
  domain.simplices = !domain.on_nodes() && std::ranges::any_of(mesh.types, is_polytope)
                         ? split_round_centres(mesh)
                         : split_cells(mesh, !domain.on_nodes());
  if (!mesh.triangulated) require_volumes(mesh, domain.simplices);
  domain.adjacent_cells.clear();
  domain.boundary.clear();
  for (const Face& face :
       orient(mesh, domain.simplices, domain.on_nodes() ? nullptr : &domain.adjacent_cells)) {
    const Simplex& simplex = domain.simplices[face.slot / 4];
    domain.boundary.push_back(
        {face.nodes, simplex.cell, outward_area(mesh, simplex, face.slot % 4)});
  }
}

}  // namespace

MeshDomain::MeshDomain(Mesh source, Location value_location, const Shape& value_shape,
                       std::map<std::string, Side> side_kinds)
    : mesh(std::move(source)),
      location(value_location),
      shape(value_shape),
      kinds(std::move(side_kinds)) {
  box = require_sound_nodes(mesh);
  std::set<std::string> side_names;
  const auto refresh = [&] {
    split(*this);
    side_names = assign_sides(*this);
  };
  refresh();
  const std::vector<std::string> notes =
      mesh.triangulated ? std::vector<std::string>() : close_inner_boundary(*this, refresh);
  require_known_sides(*this, side_names);
  std::optional<Periodicity> periodicity;
  if (std::ranges::count(sides, Side::periodic, &NamedSide::kind) > 0) {
    periodicity = match_periodic_sides(*this);
    refresh();
  }
  if (mesh.triangulated) straighten_slip_walls(*this);
  if (periodicity) join_periodic_sides(*this, std::move(*periodicity));
  advice.insert(advice.end(), notes.begin(), notes.end());

  for (const auto& [a, b] : periodic_faces) {
    if (!on_nodes()) adjacent_cells.emplace_back(std::minmax(a.cell, b.cell));
  }
  std::ranges::sort(adjacent_cells);
  adjacent_cells.erase(std::ranges::unique(adjacent_cells).begin(), adjacent_cells.end());
}

std::vector<double> MeshDomain::volumes(Range values) const {
  const SeamNodes seam(mesh);
  std::vector<double> sums(values.size());
  for (const Simplex& simplex : simplices) {
    const double corner_volume = volume(simplex) / (mesh.dimension + 1);
    const auto add = [&](Index value, double share) {
      if (values.contains(value)) sums[value - values.begin] += share * corner_volume;
    };
    if (!on_nodes()) {
      add(simplex.cell, (mesh.dimension + 1) * mean_girth(mesh, simplex));
      continue;
    }
    for (const Index node : corners(simplex)) {
      const double girth = girth_round(mesh, simplex, node);
      seam.for_each_copy(node, [&](Index copy, double share) { add(copy, share * girth); });
    }
  }
  return sums;
}

std::vector<std::pair<Index, Index>> MeshDomain::neighbours(Range values) const {
  using Pair = std::pair<Index, Index>;
  if (!on_nodes()) {
    return {std::ranges::lower_bound(adjacent_cells, values.begin, {}, &Pair::first),
            std::ranges::lower_bound(adjacent_cells, values.end, {}, &Pair::first)};
  }
  std::vector<std::vector<Index>> higher(values.size());
  for (const Simplex& simplex : simplices) {
    for (const Index node : corners(simplex)) {
      if (!values.contains(node)) continue;
      std::vector<Index>& known = higher[node - values.begin];
      for (const Index other : corners(simplex)) {
        if (other > node && std::ranges::find(known, other) == known.end()) known.push_back(other);
      }
    }
  }
  std::vector<Pair> pairs;
  for (Index node = values.begin; node < values.end; ++node) {
    for (const Index other : higher[node - values.begin]) pairs.emplace_back(node, other);
  }
  return pairs;
}

Point MeshDomain::centre(std::span<const Index> nodes) const {
  Point sum{};
  for (const Index node : nodes) sum = sum + mesh.offset(nodes[0], node);
  return mesh.points[nodes[0]] + 1.0 / static_cast<double>(nodes.size()) * sum;
}

}  // namespace divfree
