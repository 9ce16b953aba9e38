#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/seam_nodes.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Vector = std::vector<double>;

void add(Slab& to, double factor, std::span<const double> values) {
  for (Index p = 0; p < to.size(); ++p) to.values()[p] += factor * values[p];
}

/// A sparse matrix, plus the products of a few dense columns and rows.
struct LinearMap {
  SparseMatrix sparse;
  std::vector<Vector> columns;
  std::vector<Vector> rows;

  [[nodiscard]] FieldMap::Term term(int from, int to, double sign = 1) const {
    const auto add_products = [sign](const std::vector<Vector>& left,
                                     const std::vector<Vector>& right, const Slab& x, Slab& y) {
      for (std::size_t k = 0; k < left.size(); ++k) {
        const double own =
            std::inner_product(right[k].begin(), right[k].end(), x.values().begin(), 0.0);
        add(y, sign * x.comm().sum(own), left[k]);
      }
    };
    return {from, to,
            [=, map = *this](const Slab& x, Slab& y) {
              add(y, sign, map.sparse * x.values());
              add_products(map.columns, map.rows, x, y);
            },
            [=, map = *this](const Slab& x, Slab& y) {
              add(y, sign, map.sparse.transposed_times(x.values()));
              add_products(map.rows, map.columns, x, y);
            }};
  }
};

/// What a gradient is taken of. Stokes's stream function gives its gradient over the radius.
enum class Of { scalar, stokes_function };

/// The mean radius of a cell if the mesh is axisymmetric, and otherwise 1.
double mean_radius(const MeshDomain& domain, Index cell) {
  if (!domain.mesh.metric.is_curved()) return 1;
  double area = 0;
  double ring = 0;
  for (const Simplex& simplex :
       std::ranges::equal_range(domain.simplices, cell, {}, &Simplex::cell)) {
    area += domain.volume(simplex);
    ring += domain.volume(simplex) * mean_girth(domain.mesh, simplex);
  }
  return ring > 0 ? ring / (2 * std::numbers::pi * area) : HUGE_VAL;
}

/// The weight of each of a cell's nodes in the mean gradient of their interpolant. That depends
/// only on the cell's faces, so a centre has none.
std::map<Index, Point> mean_gradient(const MeshDomain& domain, Index cell, Of what = Of::scalar) {
  std::map<Index, Point> weights;
  double volume = 0;
  for (const Simplex& simplex :
       std::ranges::equal_range(domain.simplices, cell, {}, &Simplex::cell)) {
    volume += domain.volume(simplex);
    const std::array<Point, 4> gradients = what == Of::scalar
                                               ? integrated_gradients(domain.mesh, simplex)
                                               : stream_gradients(domain.mesh, simplex);
    for (int k = 0; k <= domain.mesh.dimension; ++k) {
      const Index node = simplex.nodes.at(k);
      if (node < domain.mesh.node_count()) weights[node] = weights[node] + gradients.at(k);
    }
  }
  if (!(volume > 0)) return {};
  if (what == Of::stokes_function) volume *= mean_radius(domain, cell);
  for (auto& [node, weight] : weights) weight = 1 / volume * weight;
  return weights;
}

/// The potential of a flow with a mean rises by the same amount from each node to its image. For
/// one period, this is the row that gives the mean of those rises.
Vector mean_rise(const Mesh& mesh, const Period& period) {
  const auto turns = [&](const Point& step, const Period& along) {
    return std::round(inner(step, along.dual));
  };
  std::map<Index, std::vector<Index>> groups;
  for (const auto& [image, node] : mesh.images)
    groups.try_emplace(node, 1, node).first->second.push_back(image);
  Vector row(mesh.node_count());
  double count = 0;
  for (const auto& [original, group] : groups) {
    for (const Index from : group) {
      for (const Index to : group) {
        const Point step = mesh.points[to] - mesh.points[from];
        const auto is_right = [&](const Period& along) {
          return turns(step, along) == (&along == &period ? 1 : 0);
        };
        if (!std::ranges::all_of(mesh.periods, is_right)) continue;
        ++count;
        ++row[to];
        --row[from];
      }
    }
  }
  for (double& entry : row) entry /= count;
  return row;
}

/// The array of a potential, with a value for each node.
struct NodeArray {
  Index slab_size;
  Route to_slabs;
};

/// For each direction, the map from values on nodes to their mean derivative in each cell. On a
/// seam it takes the mean of a node's copies, after allowing for the rise over each period.
std::vector<LinearMap> cell_gradients(const Comm& comm, const MeshDomain& domain,
                                      const SeamNodes& seam, const NodeArray& nodes, Of what) {
  const Mesh& mesh = domain.mesh;
  const Route to_cells = domain.to_slabs();
  std::vector<SparseRows> rows(mesh.dimension);
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    for (const auto& entry : mean_gradient(domain, cell, what)) {
      seam.for_each_copy(entry.first, [&](Index copy, double share) {
        for (std::size_t a = 0; a < rows.size(); ++a) rows[a].add(copy, share * entry.second.at(a));
      });
    }
    for (SparseRows& direction : rows) direction.end_row();
  }
  std::vector<LinearMap> maps;
  for (SparseRows& direction : rows) {
    direction = to_cells(domain.held_nodes().with_numbers(std::move(direction)));
    maps.push_back({{comm, direction, nodes.slab_size}, {}, {}});
  }
  if (mesh.periods.empty()) return maps;
  Vector radii(mesh.cell_count(), 1);
  for (Index cell = 0; what != Of::scalar && cell < mesh.cell_count(); ++cell)
    radii[cell] = mean_radius(domain, cell);
  radii = to_cells(std::move(radii));
  for (const Period& period : mesh.periods) {
    // A ramp that rises by 1 has the gradient `dual`. The column adds what the matrix misses of it.
    Vector ramp;
    for (Index node = 0; node < mesh.node_count(); ++node)
      ramp.push_back(inner(
          mesh.points[mesh.copies.contains(node) ? mesh.copies.at(node) : node] - domain.box[0],
          period.dual));
    ramp = nodes.to_slabs(std::move(ramp));
    const Vector rise = nodes.to_slabs(mean_rise(mesh, period));
    for (std::size_t a = 0; a < maps.size(); ++a) {
      auto radius = radii.begin();
      for (double& entry : maps[a].columns.emplace_back(maps[a].sparse * ramp))
        entry = period.dual.at(a) / *radius++ - entry;
      maps[a].rows.push_back(rise);
    }
  }
  return maps;
}

/// For each corner of each owned cell, a row that gives the value there less that of the linear
/// function with the cell's mean value and gradient. Its square weighs about as much as the energy
/// that the mean gradient misses.
SparseRows roughness_rows(const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  SparseRows rows;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    if (!domain.held_cells().owns(cell)) continue;
    const std::map<Index, Point> weights = mean_gradient(domain, cell);
    const auto corners = static_cast<double>(weights.size());
    const auto place = [&](Index node) { return mesh.offset(domain.centre_of(cell), node); };
    Point mean{};
    double radius = 0;
    for (const auto& [node, weight] : weights) {
      mean = mean + 1 / corners * place(node);
      radius = std::max(radius, length(place(node)));
    }
    const double scale =
        std::sqrt(domain.volumes[cell] / corners) / radius / mean_radius(domain, cell);
    for (const auto& [corner, own_weight] : weights) {
      rows.add(corner, scale);
      for (const auto& [node, weight] : weights)
        rows.add(node, -scale * (1 / corners + inner(weight, place(corner) - mean)));
      rows.end_row();
    }
  }
  return rows;
}

FieldMap make_roughness(const Comm& comm, const MeshDomain& domain,
                        const std::vector<Shape>& shapes, Index local_nodes) {
  SparseRows rows = domain.held_nodes().with_numbers(roughness_rows(domain));
  // The rows fill an array with one plane for each rank.
  const auto most = static_cast<Index>(comm.max(static_cast<double>(rows.size())));
  while (rows.size() < most) rows.end_row();
  const LinearMap map{{comm, rows, local_nodes}, {}, {}};
  FieldMap roughness{shapes, std::vector(shapes.size(), Shape{comm.size(), most, 1}), {}};
  for (int c = 0; c < std::ssize(shapes); ++c) roughness.terms.push_back(map.term(c, c));
  return roughness;
}

/// The inverse of a preconditioner for the unknowns, which are the original nodes off the boundary.
/// In 3-D many potentials have the same curl, and only preconditioning by the volumes leads to the
/// one of least norm. In 2-D the potential is unique, so the operator's own diagonal serves.
Vector inverse_diagonal(const MeshDomain& domain) {
  Vector diagonal(domain.mesh.points.size());
  for (const Simplex& simplex : domain.simplices) {
    const double volume = std::abs(signed_volume(domain.mesh, simplex));
    const std::array<Point, 4> slopes = integrated_gradients(domain.mesh, simplex);
    for (int k = 0; k <= domain.mesh.dimension && volume * mean_girth(domain.mesh, simplex) > 0;
         ++k) {
      diagonal[simplex.nodes.at(k)] +=
          domain.mesh.dimension == 3
              ? volume
              : inner(slopes.at(k), slopes.at(k)) / volume / mean_girth(domain.mesh, simplex);
    }
  }
  for (double& value : diagonal) value = value > 0 ? 1 / value : 0;
  for (const BoundaryFace& face : domain.boundary) {
    for (const Index node : domain.corners(face)) diagonal[node] = 0;
  }
  diagonal.resize(domain.mesh.node_count());
  return diagonal;
}

/// The volume round each node, over any radius. The copies on a seam share it.
Vector node_volumes(const MeshDomain& domain, const SeamNodes& seam) {
  Vector volumes(domain.mesh.points.size());
  // A centre is no node, so the other corners take its part.
  const int corners = domain.mesh.dimension + (domain.has_centres() ? 0 : 1);
  for (const Simplex& simplex : domain.simplices) {
    const double volume = domain.volume(simplex) / corners * domain.mesh.metric.volume(1);
    for (const Index node : domain.corners(simplex)) {
      seam.for_each_copy(node, [&](Index copy, double share) { volumes[copy] += share * volume; });
    }
  }
  volumes.resize(domain.mesh.node_count());
  return volumes;
}

/// Gives each copy of a node the value of its original. On a mesh without a boundary, nothing fixes
/// the potential's constant, so its mean is taken out.
LinearMap expansion(const Comm& comm, const MeshDomain& domain, const NodeArray& nodes,
                    const Vector& volumes) {
  SparseRows rows;
  for (Index node = 0; node < domain.mesh.node_count(); ++node) {
    rows.add(domain.held_nodes().number(domain.mesh.original(node)), 1);
    rows.end_row();
  }
  LinearMap map{{comm, nodes.to_slabs(std::move(rows)), nodes.slab_size}, {}, {}};
  if (!domain.boundary.empty()) return map;
  const double total = comm.sum(std::reduce(volumes.begin(), volumes.end()));
  map.rows.push_back(map.sparse.transposed_times(volumes));
  map.columns.emplace_back(nodes.slab_size, -1 / total);
  return map;
}

}  // namespace

Potentials make_potentials(const Comm& comm, const MeshDomain& domain, const Shape& node_shape) {
  const int dimension = domain.mesh.dimension;
  const SeamNodes seam(domain.mesh);
  const NodeArray nodes{FlatLayout(comm, {node_shape}).own().size(),
                        domain.held_nodes().to_slabs(node_shape)};
  const std::vector<LinearMap> gradients = cell_gradients(comm, domain, seam, nodes, Of::scalar);
  const std::vector<LinearMap> of_curl =
      domain.mesh.metric.is_curved()
          ? cell_gradients(comm, domain, seam, nodes, Of::stokes_function)
          : gradients;
  const std::vector shapes(dimension == 3 ? 3 : 1, node_shape);
  const std::vector cell_shapes(dimension, domain.shape);
  Potentials result{.curl = {shapes, cell_shapes, {}},
                    .negative_gradient = {{node_shape}, cell_shapes, {}},
                    .expand = {shapes, shapes, {}}};
  for (const auto& [from, to, axis, sign] : curl_terms(curl_directions(domain.mesh)))
    result.curl.terms.push_back(of_curl[axis].term(from, to, sign));
  for (int a = 0; a < dimension; ++a)
    result.negative_gradient.terms.push_back(gradients[a].term(0, a, -1));
  if (domain.has_centres())
    result.roughness = make_roughness(comm, domain, shapes, nodes.slab_size);

  const Vector volumes = nodes.to_slabs(node_volumes(domain, seam));
  const Vector inverse = nodes.to_slabs(inverse_diagonal(domain));
  const LinearMap expand = expansion(comm, domain, nodes, volumes);
  for (int c = 0; c < std::ssize(shapes); ++c) {
    result.expand.terms.push_back(expand.term(c, c));
    std::ranges::copy(volumes, result.volumes.emplace_back(comm, node_shape).values().begin());
    std::ranges::copy(inverse,
                      result.inverse_diagonal.emplace_back(comm, node_shape).values().begin());
  }
  return result;
}

}  // namespace divfree
