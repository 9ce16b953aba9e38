#include "divfree/geometry/orientation.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <span>

#include "divfree/base/error.hpp"
#include "divfree/geometry/partition/mesh_part.hpp"

namespace divfree {
namespace {

using Face = SimplexFace;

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

/// Returns the boundary's faces, and joins in `alike` the cells that are handed alike. There, item
/// 2k is cell k as it is, and item 2k + 1 is that cell turned round.
std::vector<Face> match_faces(const Mesh& mesh, const std::vector<Simplex>& simplices,
                              DisjointSets& alike, std::vector<std::pair<Index, Index>>* adjacent) {
  const std::vector<bool>& is_surrounded = mesh.part->is_surrounded;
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
          mesh.cell_number(cell(0)), mesh.cell_number(cell(1)), mesh.cell_number(cell(2)));
    }
    if (views.size() == 1) {
      // At the rim of a part, the other cell is merely not held.
      if (is_surrounded.empty() || is_surrounded[views[0].nodes[0]]) boundary.push_back(views[0]);
      return;
    }
    if (adjacent != nullptr && cell(0) != cell(1))
      adjacent->emplace_back(std::min(cell(0), cell(1)), std::max(cell(0), cell(1)));
    const Index turn = views[0].odd == views[1].odd ? 1 : 0;
    alike.join(2 * cell(0), 2 * cell(1) + turn);
    alike.join(2 * cell(0) + 1, 2 * cell(1) + 1 - turn);
  });
  return boundary;
}

/// Each connected piece of the mesh is turned the way that makes its volume positive.
std::vector<bool> cells_to_turn(const Mesh& mesh, const std::vector<Simplex>& simplices,
                                DisjointSets alike) {
  const HeldItems& cells = mesh.part->cells;
  const std::vector<Index> pieces = cells.merge_sets(std::move(alike), 2);
  std::map<Index, double> volumes;
  double unsigned_volume = 0;
  for (auto simplex = simplices.begin(); simplex != simplices.end();) {
    const Index cell = simplex->cell;
    double volume = 0;
    double size = 0;
    for (; simplex != simplices.end() && simplex->cell == cell; ++simplex) {
      const double part = cells.owns(cell) ? signed_volume(mesh, *simplex) : 0;
      volume += part;
      size += std::abs(part);
    }
    volumes[pieces[2 * cell]] += volume;
    volumes[pieces[2 * cell + 1]] -= volume;
    // The simplices round the centre of a concave cell overlap, so there the whole cell counts.
    unsigned_volume += mesh.centres > 0 ? std::abs(volume) : size;
  }
  std::vector<std::pair<Index, double>> shares(volumes.begin(), volumes.end());
  volumes.clear();
  for (const auto& [piece, volume] : concatenate(cells.comm(), std::move(shares)))
    volumes[piece] += volume;
  unsigned_volume = cells.comm().sum(unsigned_volume);

  double net_volume = 0;
  for (const auto& [piece, volume] : volumes) net_volume += std::max(volume, 0.0);
  if (net_volume < 0.9 * unsigned_volume) {
    refuse(
        "the mesh folds over itself: {:.0f}% of its volume is inside out. Check that the cells "
        "count nodes from 0, and that they{} fit the order of the points",
        50 * (1 - net_volume / unsigned_volume), Option{"shape"}.if_offered(" or {}"));
  }
  std::vector<bool> is_turned(cells.size());
  for (Index cell = 0; cell < cells.size(); ++cell) is_turned[cell] = volumes[pieces[2 * cell]] < 0;
  return is_turned;
}

}  // namespace

std::vector<Face> orient(const Mesh& mesh, std::vector<Simplex>& simplices,
                         std::vector<std::pair<Index, Index>>* adjacent) {
  const Comm& comm = mesh.part->cells.comm();
  DisjointSets alike(2 * mesh.cell_count());
  std::vector<Face> boundary;
  comm.fail_together([&] { boundary = match_faces(mesh, simplices, alike, adjacent); });
  const auto faces = static_cast<double>(boundary.size());
  if (comm.max(faces) != -comm.max(-faces)) {
    refuse(
        "the faces of some cells conform only if they are cut in one way, which the ranks cannot "
        "agree on. Give a conforming mesh, or run on one rank");
  }
  const std::vector<bool> is_turned = cells_to_turn(mesh, simplices, std::move(alike));
  for (Face& face : boundary) {
    if (face.slot % 4 < 2 && is_turned[simplices[face.slot / 4].cell]) face.slot ^= 1;
  }
  for (Simplex& simplex : simplices) {
    if (is_turned[simplex.cell]) std::swap(simplex.nodes[0], simplex.nodes[1]);
  }
  return boundary;
}

}  // namespace divfree
