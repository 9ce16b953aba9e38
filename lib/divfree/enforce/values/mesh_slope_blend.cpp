#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include <Eigen/SparseCholesky>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"
#include "divfree/enforce/values/normal_slopes.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/enforce/values/shepard.hpp"
#include "divfree/enforce/values/slope_blend.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Sorts the sites into sides that have no corner. A blend from two sides at once would change
/// abruptly where both are equally near. To bound the work, the smallest of very many are merged.
std::vector<std::vector<Index>> smooth_sides(const MeshDomain& mesh,
                                             const std::vector<SlopeSite>& sites) {
  constexpr std::size_t most_sides = 16;
  std::map<Index, std::vector<Index>> at_values, near_nodes;
  for (Index k = 0; k < std::ssize(sites); ++k) at_values[sites[k].value].push_back(k);
  DisjointSets joined(std::ssize(sites));
  for (const BoundaryFace& face : mesh.boundary) {
    for (const Index node : mesh.corners(face)) {
      for (const Index k :
           at_values[mesh.held_values().number(mesh.on_nodes() ? node : face.cell)]) {
        std::vector<Index>& near = near_nodes[node];
        for (const Index corner : mesh.corners(face)) {
          for (const Index other : near_nodes[corner]) {
            if (inner(sites[k].normal, sites[other].normal) >= least_smooth_cosine)
              joined.join(k, other);
          }
        }
        if (std::ranges::count(near, k) == 0) near.push_back(k);
      }
    }
  }
  std::vector<std::vector<Index>> sides(sites.size());
  for (Index k = 0; k < std::ssize(sites); ++k) sides[joined.find(k)].push_back(k);
  std::ranges::stable_sort(sides, std::greater(), [](const auto& side) { return side.size(); });
  while (sides.back().empty()) sides.pop_back();
  for (; sides.size() > most_sides; sides.pop_back())
    std::ranges::copy(sides.back(), std::back_inserter(sides[most_sides - 1]));
  return sides;
}

/// Each site's lack defines a linear function, which is 0 there and has that normal derivative.
/// These are blended inward by Shepard's weights, side by side and then again with half the reach.
/// What remains is removed by the least change of the values that the differences use.
///
/// Every rank has all the sites, and the part of each matrix that belongs to its own values.
class MeshSlopeBlend final : public SlopeBlend {
public:
  MeshSlopeBlend(const Geometry& geometry, const ValueLocations& locations,
                 const BlendOptions& options)
      : locations_(locations) {
    const MeshDomain& mesh = *geometry.mesh();
    const Index size = count(mesh.shape);
    NormalSlopes slopes = normal_slopes(geometry, 0, {0, size}, SlopeRule::enforced);
    sites_ = std::move(slopes.sites);
    has_sites = !sites_.empty();
    if (!has_sites) return;
    std::vector<bool> is_held(size);
    std::vector<Point> held_places;
    const auto is_prescribed = options.has_boundary ? prescribed_nodes(mesh) : std::vector<bool>();
    for (Index node = 0; node < std::ssize(is_prescribed); ++node) {
      if (!is_prescribed[node]) continue;
      is_held[mesh.held_nodes().number(node)] = true;
      held_places.push_back(mesh.position(node));
    }
    use_rows(slopes.rows, is_held);
    const Point& extent = locations.extent();
    add_lifts(
        mesh, PointTree(std::move(held_places)),
        options.width * *std::min_element(extent.begin(), extent.begin() + mesh.mesh.dimension));
  }

  void apply(Field& field, const SlopeFormula& slope) const override {
    for (int c = 0; c < locations_.components(); ++c) {
      const std::span<double> u = field[c].values();
      const auto add = [&](const std::vector<double>& change) {
        for (std::size_t p = 0; p < u.size(); ++p) u[p] += change[p];
      };
      const std::vector<double> wanted = targets(c, slope);
      for (const Stencil& lift : lifts_) add(lift * lack(wanted, u));
      // The later passes remove what the shift of the matrix and rounding leave of the first.
      for (int pass = 0; pass < 3; ++pass) {
        const std::vector<double> rest = lack(wanted, u);
        const Eigen::VectorXd weights =
            gram_.solve(Eigen::Map<const Eigen::VectorXd>(rest.data(), std::ssize(rest)));
        add(spread_ * std::span(weights.data(), rest.size()));
      }
    }
  }

  [[nodiscard]] Departure measure(const Field& field, const SlopeFormula& slope) const override {
    Departure result;
    for (int c = 0; has_sites && c < locations_.components(); ++c) {
      const std::vector<double> rest = lack(targets(c, slope), field[c].values());
      for (std::size_t k = 0; k < rest.size(); ++k)
        result.include(rest[k], [&] { return sites_[k].place; });
    }
    return result;
  }

private:
  void use_rows(const SparseRows& rows, const std::vector<bool>& is_held) {
    const Range own = locations_.own(0);
    std::vector<Stencil::Entry> read, spread;
    std::vector<Eigen::Triplet<double, Index>> free;
    for (Index k = 0; k < rows.size(); ++k) {
      double row_gain = 0;
      for (Index e = rows.starts[k]; e < rows.starts[k + 1]; ++e) {
        const Index column = rows.columns[e];
        row_gain += std::abs(rows.values[e]);
        if (own.contains(column)) read.push_back({k, column - own.begin, rows.values[e]});
        if (is_held[column]) continue;
        free.emplace_back(k, column, rows.values[e]);
        if (own.contains(column)) spread.push_back({column - own.begin, k, rows.values[e]});
      }
      if (row_gain == 0) {
        const Point& place = sites_[k].place;
        refuse("the mesh is too thin for {} at ({:.6g}, {:.6g}, {:.6g}). Use a finer one",
               Option{"neumann"}, place[0], place[1], place[2]);
      }
      gain = std::max(gain, row_gain);
    }
    read_ = Stencil(rows.size(), own.size(), std::move(read));
    spread_ = Stencil(own.size(), rows.size(), std::move(spread));
    Matrix matrix(rows.size(), std::ssize(is_held));
    matrix.setFromTriplets(free.begin(), free.end());
    // The shift keeps the matrix definite if some conditions repeat others.
    gram_.setShift(1e-20 * gain * gain, 1 + 1e-10);
    gram_.compute(Matrix(matrix * matrix.transpose()));
  }

  void add_lifts(const MeshDomain& mesh, const PointTree& held, double reach) {
    constexpr int levels = 4;
    const std::vector<std::vector<Index>> sides = smooth_sides(mesh, sites_);
    for (int level = 0; level < levels; ++level, reach /= 2) {
      for (const std::vector<Index>& side : sides) lifts_.push_back(lift(side, held, reach));
    }
  }

  /// Maps the lack at some sites to a change of this rank's values, which fades out at `held`.
  [[nodiscard]] Stencil lift(const std::vector<Index>& side, const PointTree& held,
                             double reach) const {
    std::vector<Point> places;
    places.reserve(side.size());
    for (const Index k : side) places.push_back(sites_[k].place);
    const PointTree tree(std::move(places));
    const Range own = locations_.own(0);
    std::vector<Stencil::Entry> entries;
    for (Index value = own.begin; value < own.end; ++value) {
      const Point place = locations_.point(0, value);
      const std::size_t first = entries.size();
      add_shepard_weights(entries, value - own.begin, place, tree, reach);
      if (entries.size() == first) continue;
      const std::vector<PointTree::Neighbour> near = held.nearest(place, 1, reach);
      const double share = near.empty() ? 1 : 1 - fade(near[0].first / reach);
      for (Stencil::Entry& entry : std::span(entries).subspan(first)) {
        entry.column = side[entry.column];
        const SlopeSite& site = sites_[entry.column];
        entry.value *= share * inner(place - site.place, site.normal);
      }
    }
    return {own.size(), std::ssize(sites_), std::move(entries)};
  }

  [[nodiscard]] std::vector<double> targets(int c, const SlopeFormula& slope) const {
    std::vector<double> values;
    for (const SlopeSite& site : sites_) values.push_back(slope(c, site.place, site.normal));
    return values;
  }

  [[nodiscard]] std::vector<double> lack(const std::vector<double>& wanted,
                                         std::span<const double> u) const {
    std::vector<double> values = read_ * u;
    locations_.comm().sum_each(values);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = wanted[k] - values[k];
    return values;
  }

  using Matrix = Eigen::SparseMatrix<double>;

  const ValueLocations& locations_;
  std::vector<SlopeSite> sites_;
  Stencil read_;    ///< L, which gives the normal derivatives.
  Stencil spread_;  ///< Fᵀ, where F is L without the nodes that have boundary values.
  Eigen::SimplicialLDLT<Matrix> gram_;  ///< F Fᵀ
  std::vector<Stencil> lifts_;
};

}  // namespace

std::unique_ptr<SlopeBlend> mesh_slope_blend(const Geometry& geometry,
                                             const ValueLocations& locations,
                                             const BlendOptions& options) {
  if (!geometry.mesh()->mesh.images.empty()) {
    refuse("{} cannot be enforced on a mesh with periodic sides or joined cuts. Drop it",
           Option{"neumann"});
  }
  return std::make_unique<MeshSlopeBlend>(geometry, locations, options);
}

}  // namespace divfree
