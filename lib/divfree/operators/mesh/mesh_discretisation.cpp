#include <algorithm>
#include <utility>

#include "divfree/geometry/partition/shared_mesh.hpp"
#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/mesh/mesh_balances.hpp"
#include "divfree/operators/mesh/mesh_norm.hpp"
#include "divfree/operators/mesh/mesh_spreading.hpp"

namespace divfree {
namespace {

/// The matrix that gives a node or a centre the value of its own row, and any other cell the mean
/// of its corners' rows.
SparseRows rows_to_values(const MeshValues& values) {
  const MeshDomain& domain = values.domain;
  SparseRows rows;
  for (Index value = 0; value < domain.held_values().size(); ++value) {
    const Index own = domain.on_nodes() ? value : domain.centre_of(value);
    const std::span<const Index> nodes = domain.on_nodes() || domain.has_centres()
                                             ? std::span<const Index>(&own, 1)
                                             : domain.mesh.corners(value);
    for (const Index node : nodes) {
      const Index row = values.nodes.row(domain.mesh.original(node));
      if (row >= 0) rows.add(row, 1.0 / static_cast<double>(nodes.size()));
    }
    rows.end_row();
  }
  return values.to_slabs(std::move(rows));
}

class MeshPointView final : public PointView {
public:
  MeshPointView(const MeshValues& values, const std::vector<Discretisation::Row>& rows)
      : rows_to_values_(values.layout.comm(), rows_to_values(values), std::ssize(rows)),
        volumes_(rows.size()) {
    std::ranges::transform(rows, volumes_.begin(), &Discretisation::Row::volume);
  }

  void component(const Field& u, int c, Slab& values) const override { values.assign(u[c]); }
  void divergence(const Slab& balance, Slab& values) const override {
    std::vector<double> per_volume(volumes_.size());
    for (std::size_t r = 0; r < per_volume.size(); ++r)
      per_volume[r] = volumes_[r] == 0 ? 0 : balance.values()[r] / volumes_[r];
    rows_to_values_.multiply(per_volume, values.values());
  }
  void multiplier(const Slab& multiplier, Slab& values) const override {
    rows_to_values_.multiply(multiplier.values(), values.values());
  }

private:
  SparseMatrix rows_to_values_;
  std::vector<double> volumes_;
};

/// The Discretisation with the volumes for weights, and without the spreading of held values.
Discretisation assemble(const MeshDomain& domain, const CorrectionOptions& options) {
  const SeamNodes seam(domain.mesh);
  const MeshValues values(domain, seam);
  Discretisation out{
      .layout = values.layout,
      .balance_shape = {values.nodes.rows(), 1, 1},
      .is_mesh = true,
      .sides = domain.sides,
      .suits_matrix_free = values.dimension() == 3 && (domain.on_nodes() || domain.has_centres())};
  values.describe(out);
  add_mesh_balances(values, out);
  // Every component sits where a scalar does.
  out.interpolate = [](const Slab& scalar, Field& at_values) {
    for (Slab& component : at_values) component.assign(scalar);
  };
  out.view = std::make_shared<MeshPointView>(values, out.rows);
  out.spreading.leaks = axis_leak_spreading(values, options);
  return out;
}

}  // namespace

Discretisation discretise(const Comm& comm, const MeshDomain& domain,
                          const CorrectionOptions& options) {
  if (domain.comm().size() != comm.size())
    return discretise(comm, share_mesh(comm, domain), options);
  Discretisation result = assemble(domain, options);
  if (options.norm == Norm::points) {
    const std::vector<double> factors = point_norm_factors(domain);
    for (std::size_t i = 0; i < result.weights.size(); ++i)
      result.weights[i] *= factors[i % factors.size()];
  }
  result.spreading.held = mesh_spreading(domain, options);
  return result;
}

}  // namespace divfree
