#include "divfree/enforce/values/normal_slopes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "divfree/arrays/lagrange.hpp"
#include "divfree/enforce/values/neumann.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/geometry/polynomial_fits.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using FaceList = std::vector<const BoundaryFace*>;

int degree_of(SlopeRule rule, int highest) {
  if (rule == SlopeRule::enforced) return 2;
  return highest - (static_cast<int>(rule) - static_cast<int>(SlopeRule::fine));
}

void add_grid_side(const Grid& grid, int c, int a, int end, Range values, SlopeRule rule,
                   NormalSlopes& slopes) {
  const Shape shape = grid.component_shape(c);
  const Shape strides{shape[1] * shape[2], shape[2], 1};
  const Stencil slope = end_slope(grid, c, a, end, rule);
  const Index outer = end == 0 ? 0 : shape.at(a) - 1;
  std::vector<std::vector<double>> lines(grid.dimension());
  for (int b = 0; b < grid.dimension(); ++b) lines[b] = grid.positions(c, b);
  lines[a][outer] = grid.side_position(a, end);
  for (Index p = values.begin; p < values.end; ++p) {
    if (p / strides.at(a) % shape.at(a) != outer) continue;
    SlopeSite site{.value = p};
    bool is_on_edge = false;
    for (int b = 0; b < grid.dimension(); ++b) {
      const Index i = p / strides.at(b) % shape.at(b);
      site.place.at(grid.axes[b].direction()) = lines[b][i];
      is_on_edge =
          is_on_edge || (b != a && !grid.axes[b].is_periodic() && (i == 0 || i + 1 == shape.at(b)));
    }
    if (is_on_edge) continue;
    site.normal.at(grid.axes[a].direction()) = end == 0 ? -1 : 1;
    slopes.sites.push_back(site);
    for (const Stencil::Entry& entry : slope.entries())
      slopes.rows.add(p + (entry.column - outer) * strides.at(a), entry.value);
    slopes.rows.end_row();
    slopes.tilt_rows.end_row();
  }
}

Point unit(const Point& vector) { return 1 / length(vector) * vector; }

/// Finds the sites of a mesh. A node or cell has one for each smooth side that it lies on.
class MeshSites {
public:
  MeshSites(const ResolvedGeometry& geometry, const MeshDomain& domain) : domain_(domain) {
    for (const BoundaryFace& face : domain.boundary) {
      if (!takes_neumann(geometry, domain.sides[face.side]) || length(face.area) == 0) continue;
      for (const Index node : domain.corners(face)) at_nodes_[node].push_back(&face);
      at_cells_[face.cell].push_back(&face);
    }
    if (domain.on_nodes() && geometry.has_side(Side::fixed)) is_fixed_ = prescribed_nodes(domain);
  }

  [[nodiscard]] std::vector<SlopeSite> of(Index value) const {
    const std::map<Index, FaceList>& faces = domain_.on_nodes() ? at_nodes_ : at_cells_;
    std::vector<SlopeSite> sites;
    if (!faces.contains(value) || (!is_fixed_.empty() && is_fixed_[value])) return sites;
    for (FaceList rest = faces.at(value); !rest.empty();) {
      const Point first = unit(rest[0]->area);
      const auto side = std::ranges::stable_partition(rest, [&](const BoundaryFace* face) {
        return inner(unit(face->area), first) < least_smooth_cosine;
      });
      sites.push_back(site_on({side.begin(), side.end()}, value));
      rest.erase(side.begin(), side.end());
    }
    return sites;
  }

private:
  [[nodiscard]] SlopeSite site_on(const FaceList& faces, Index value) const {
    SlopeSite site{.value = domain_.held_values().number(value), .place = domain_.position(value)};
    Point moment{};
    double area = 0;
    for (const BoundaryFace* face : faces) {
      const double size = length(face->area);
      // At a node, weighing each normal by 1 / size is exact on a circle, however it is divided.
      site.normal = site.normal + (domain_.on_nodes() ? 1 / (size * size) : 1.0) * face->area;
      moment =
          moment + size * domain_.mesh.wrap(domain_.centre(domain_.corners(*face)) - site.place);
      area += size;
    }
    site.normal = unit(site.normal);
    if (!domain_.on_nodes()) site.place = site.place + 1 / area * moment;
    // The tilt is half of the largest turn to a face nearby.
    const bool is_between_faces = domain_.on_nodes() && faces.size() > 1;
    for (const BoundaryFace* face : faces) {
      for (const Index node : domain_.corners(*face)) {
        for (const BoundaryFace* near : is_between_faces ? faces : at_nodes_.at(node)) {
          const Point tilt = 0.5 * (unit(near->area) - site.normal);
          if (inner(unit(near->area), site.normal) >= least_smooth_cosine &&
              length(tilt) > length(site.tilt))
            site.tilt = tilt;
        }
      }
    }
    return site;
  }

  const MeshDomain& domain_;
  std::map<Index, FaceList> at_nodes_, at_cells_;
  std::vector<bool> is_fixed_;  ///< For each node; empty if none is.
};

void add_row(const fits::Patch& patch, Index centre, Index column, SparseRows& rows) {
  for (Index j = 0; j < std::ssize(patch.nodes); ++j) {
    rows.add(patch.nodes[j], patch.weights(j, column));
    rows.add(centre, -patch.weights(j, column));
  }
  rows.end_row();
}

NormalSlopes mesh_slopes(const Geometry& geometry, Range values, SlopeRule rule) {
  const MeshDomain& domain = *geometry.mesh();
  const int dimension = domain.mesh.dimension;
  const MeshSites sites(geometry.resolved(), domain);
  const auto powers = fits::monomials(dimension, degree_of(rule, fits::highest_degree(dimension)));
  // Sites are in the skin, so those of any values are held.
  const Range held = domain.held_values().within(values);
  std::vector<Index> centres;
  for (Index value = held.begin; value < held.end; ++value) {
    if (!sites.of(value).empty()) centres.push_back(value);
  }
  ValueGraph graph(domain);
  graph.reach(centres, fits::largest_patch(powers));
  NormalSlopes slopes;
  for (const Index value : centres) {
    for (const SlopeSite& site : sites.of(value)) {
      const Point offset = site.place - domain.position(value);
      const fits::Patch patch = fits::make_patch(
          graph, value, powers, {.slopes = {{offset, site.normal}, {offset, site.tilt}}});
      slopes.sites.push_back(site);
      add_row(patch, site.value, 0, slopes.rows);
      add_row(patch, site.value, 1, slopes.tilt_rows);
    }
  }
  return slopes;
}

}  // namespace

Stencil end_slope(const Grid& grid, int component, int a, int end, SlopeRule rule) {
  constexpr Index highest_degree = 6;
  const std::vector<double> x = grid.positions(component, a);
  const Index n = std::ssize(x);
  const auto inward = [&](Index k) { return end == 0 ? k : n - 1 - k; };
  std::vector<double> depths(degree_of(rule, static_cast<int>(std::min(highest_degree, n - 1))) +
                             1);
  for (Index k = 0; k < std::ssize(depths); ++k)
    depths[k] = std::abs(x[inward(k)] - grid.side_position(a, end));
  std::vector<Stencil::Entry> entries;
  for (Index k = 0; k < std::ssize(depths); ++k) {
    std::array<double, 2> derivatives{};
    lagrange_derivatives(depths, k, 0, derivatives);
    entries.push_back({0, inward(k), -derivatives[1]});
  }
  return {1, n, std::move(entries)};
}

NormalSlopes normal_slopes(const Geometry& geometry, int component, Range values, SlopeRule rule) {
  if (geometry.domain() == nullptr) return mesh_slopes(geometry, values, rule);
  const Grid& grid = geometry.resolved().grid;
  NormalSlopes slopes;
  for (int a = 0; a < grid.dimension(); ++a) {
    for (const int end : {0, 1}) {
      if (takes_neumann(geometry.resolved(), grid.axes[a], end))
        add_grid_side(grid, component, a, end, values, rule, slopes);
    }
  }
  return slopes;
}

}  // namespace divfree
