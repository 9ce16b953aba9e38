#include <cmath>

#include "divfree/check/second_opinion.hpp"
#include "divfree/domain/flat_layout.hpp"
#include "divfree/domain/sparse_matrix.hpp"
#include "divfree/operators/mesh_nodes.hpp"

namespace divfree {
namespace {

/// Takes the values, on nodes or cells, to an even share of the nodes.
SparseMatrix to_nodes(const Comm& comm, const MeshDomain& domain) {
  const Range own = even_share(std::ssize(domain.mesh.points), comm.size(), comm.rank());
  const Lists around(own.size(), [&](const auto& add) {
    for (Index s = 0; s < std::ssize(domain.simplices) && !domain.on_nodes(); ++s) {
      for (const Index node : domain.corners(domain.simplices[s])) {
        if (own.contains(node)) add(node - own.begin, s);
      }
    }
  });
  SparseRows rows;
  for (Index k = 0; k < own.size(); ++k) {
    if (domain.on_nodes()) rows.add(own.begin + k, 1);
    for (const Index s : around[k])
      rows.add(domain.simplices[s].cell, 1.0 / static_cast<double>(around[k].size()));
    rows.end_row();
  }
  return {comm, rows, FlatLayout(comm, {domain.shape}).own().size()};
}

class MeshOpinion : public SecondOpinion {
public:
  MeshOpinion(const Comm& comm, const MeshDomain& domain)
      : comm_(comm), to_nodes_(to_nodes(comm, domain)) {
    const Mesh& mesh = domain.mesh;
    const Range own = even_share(mesh.cell_count(), comm.size(), comm.rank());
    auto simplex = std::ranges::lower_bound(domain.simplices, own.begin, {}, &Simplex::cell);
    std::vector<SparseRows> rows(mesh.dimension + 1);
    for (Index cell = own.begin; cell < own.end; ++cell) {
      Point& sections = sections_.emplace_back();
      for (; simplex != domain.simplices.end() && simplex->cell == cell; ++simplex) {
        const std::array<Point, 4> gradients = integrated_gradients(mesh, *simplex);
        const double share = signed_volume(mesh, *simplex) / (mesh.dimension + 1);
        for (int k = 0; k <= mesh.dimension; ++k) {
          for (int c = 0; c < mesh.dimension; ++c) {
            rows[c].add(simplex->nodes.at(k), gradients.at(k).at(c));
            sections.at(c) += std::abs(gradients.at(k).at(c)) / 2;
          }
          rows.back().add(simplex->nodes.at(k), -share);
        }
      }
      for (SparseRows& term : rows) term.end_row();
    }
    for (const SparseRows& term : rows) terms_.emplace_back(comm, term, to_nodes_.local_rows());
  }

  [[nodiscard]] std::string_view scheme() const override { return "cellwise"; }

  double measure(const Field& flux, const Slab* source, std::span<const double> speeds) override {
    std::vector<double> balance(sections_.size());
    for (std::size_t c = 0; c < flux.size() + (source != nullptr ? 1 : 0); ++c) {
      const Slab& values = c < flux.size() ? flux[c] : *source;
      std::ranges::transform(balance, terms_[c] * (to_nodes_ * values.values()), balance.begin(),
                             std::plus());
    }
    double largest = 0;
    for (std::size_t k = 0; k < balance.size(); ++k) {
      double scale = std::numeric_limits<double>::min();
      for (std::size_t c = 0; c < flux.size(); ++c) scale += speeds[c] * sections_[k].at(c);
      largest = std::max(largest, std::abs(balance[k]) / scale);
    }
    return comm_.max(largest);
  }

private:
  Comm comm_;
  SparseMatrix to_nodes_;
  std::vector<SparseMatrix> terms_;  ///< For each component, and last for the source.
  std::vector<Point> sections_;
};

}  // namespace

std::unique_ptr<SecondOpinion> second_opinion(const Comm& comm, const MeshDomain& domain) {
  return std::make_unique<MeshOpinion>(comm, domain);
}

}  // namespace divfree
