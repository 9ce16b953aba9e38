#include <cmath>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {
namespace {

void add(Slab& to, double factor, const std::vector<double>& values) {
  for (Index p = 0; p < to.size(); ++p) to.values()[p] += factor * values[p];
}

FieldMap::Term term_of(const SparseMatrix& derivative, const CurlTerm& term) {
  return {term.from, term.to,
          [derivative, sign = term.sign](const Slab& from, Slab& to) {
            add(to, sign, derivative * from.values());
          },
          [derivative, sign = term.sign](const Slab& from, Slab& to) {
            add(to, sign, derivative.transposed_times(from.values()));
          }};
}

/// For each direction, the matrix that takes values on nodes to the mean over each cell of the
/// derivative of their linear interpolant.
std::vector<SparseMatrix> cell_gradients(const Comm& comm, const MeshDomain& domain,
                                         Index local_nodes) {
  const Range own = FlatLayout(comm, {domain.shape}).own();
  const std::vector<double> volumes = domain.volumes(own);
  auto simplex = std::ranges::lower_bound(domain.simplices, own.begin, {}, &Simplex::cell);
  std::vector<SparseRows> rows(domain.mesh.dimension);
  for (Index cell = own.begin; cell < own.end; ++cell) {
    for (; simplex != domain.simplices.end() && simplex->cell == cell; ++simplex) {
      const std::array<Point, 4> gradients = integrated_gradients(domain.mesh, *simplex);
      const double volume = volumes[cell - own.begin];
      for (int k = 0; k <= domain.mesh.dimension && volume > 0; ++k) {
        for (std::size_t a = 0; a < rows.size(); ++a)
          rows[a].add(simplex->nodes.at(k), gradients.at(k).at(a) / volume);
      }
    }
    for (SparseRows& direction : rows) direction.end_row();
  }
  std::vector<SparseMatrix> matrices;
  for (const SparseRows& direction : rows) matrices.emplace_back(comm, direction, local_nodes);
  return matrices;
}

}  // namespace

Potentials make_potentials(const Comm& comm, const MeshDomain& domain, const Shape& node_shape) {
  const int dimension = domain.mesh.dimension;
  const FlatLayout nodes(comm, {node_shape});
  const Range own = nodes.own();
  const std::vector<SparseMatrix> gradients = cell_gradients(comm, domain, own.size());
  const std::vector shapes(dimension == 3 ? 3 : 1, node_shape);
  const std::vector cell_shapes(dimension, domain.shape);
  Potentials result{.curl = {shapes, cell_shapes, {}},
                    .negative_gradient = {{node_shape}, cell_shapes, {}},
                    .expand = {shapes, shapes, {}}};
  std::vector<int> directions{0, 1, 2};
  directions.resize(dimension);
  for (const CurlTerm& term : curl_terms(directions))
    result.curl.terms.push_back(term_of(gradients[term.axis], term));
  for (const int a : directions)
    result.negative_gradient.terms.push_back(term_of(gradients[a], {0, a, a, -1}));

  // In 3-D many potentials have the same curl, and only preconditioning by the volumes leads to the
  // one of least norm. In 2-D the potential is unique, so the operator's own diagonal serves.
  Slab volumes(comm, node_shape);
  Slab inverse(comm, node_shape);
  for (const Simplex& simplex : domain.simplices) {
    const double volume = std::abs(signed_volume(domain.mesh, simplex));
    const std::array<Point, 4> slopes = integrated_gradients(domain.mesh, simplex);
    for (int k = 0; k <= dimension && volume > 0; ++k) {
      const Index p = simplex.nodes.at(k) - own.begin;
      if (p < 0 || p >= own.size()) continue;
      volumes.values()[p] += volume / (dimension + 1);
      inverse.values()[p] +=
          dimension == 3 ? volume
                         : std::pow(std::hypot(slopes.at(k)[0], slopes.at(k)[1]), 2) / volume;
    }
  }
  for (double& value : inverse.values()) value = value > 0 ? 1 / value : 0;
  for (const BoundaryFace& face : domain.boundary) {
    for (const Index node : domain.corners(face)) {
      if (own.contains(node)) inverse.values()[node - own.begin] = 0;
    }
  }
  const FieldMap::Add copy = [](const Slab& from, Slab& to) { to.add(1, from); };
  for (int c = 0; c < std::ssize(shapes); ++c) {
    result.expand.terms.push_back({c, c, copy, copy});
    result.volumes.emplace_back(comm, node_shape).assign(volumes);
    result.inverse_diagonal.emplace_back(comm, node_shape).assign(inverse);
  }
  return result;
}

}  // namespace divfree
