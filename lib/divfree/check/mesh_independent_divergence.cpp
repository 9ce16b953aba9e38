#include <algorithm>
#include <cmath>
#include <limits>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/independent_divergence.hpp"
#include "divfree/geometry/rings.hpp"

namespace divfree {
namespace {

/// The cells that this rank owns, with their nodes numbered afresh from 0.
struct OwnedCells {
  explicit OwnedCells(const MeshDomain& domain) : numbers(domain.mesh.points.size(), -1) {
    std::ranges::copy_if(
        domain.simplices, std::back_inserter(simplices),
        [&](const Simplex& simplex) { return domain.held_cells().owns(simplex.cell); });
    mesh.dimension = domain.mesh.dimension;
    mesh.periods = domain.mesh.periods;
    mesh.metric = domain.mesh.metric;
    mesh.directions = domain.mesh.directions;
    for (Simplex& simplex : simplices) {
      for (Index& node : std::span(simplex.nodes).first(mesh.dimension + 1)) {
        if (numbers[node] < 0) {
          numbers[node] = std::ssize(mesh.points);
          mesh.points.push_back(domain.mesh.points[node]);
        }
        node = numbers[node];
      }
    }
  }

  Mesh mesh;  ///< It has points, but no cells.
  std::vector<Simplex> simplices;
  std::vector<Index> numbers;  ///< For each held node, its new number or −1.
};

/// The matrix that takes a field's values to the nodes of a part. A node gets its own value, or the
/// mean over the simplices round it of their cells' values.
SparseMatrix to_nodes(const Comm& comm, const MeshDomain& domain, std::vector<Index> numbers,
                      Index nodes) {
  const Lists values(nodes, [&](const auto& add) {
    for (Index node = 0; domain.on_nodes() && node < std::ssize(numbers); ++node) {
      if (numbers[node] >= 0) add(numbers[node], node);
    }
    for (Index s = 0; !domain.on_nodes() && s < std::ssize(domain.simplices); ++s) {
      for (const Index node : domain.corners(domain.simplices[s])) {
        if (numbers[node] >= 0) add(numbers[node], domain.simplices[s].cell);
      }
    }
  });
  SparseRows rows;
  for (Index node = 0; node < nodes; ++node) {
    for (const Index value : values[node])
      rows.add(value, 1.0 / static_cast<double>(values[node].size()));
    rows.end_row();
  }
  return {comm, domain.held_values().with_numbers(std::move(rows)), domain.slab().size()};
}

class CellwiseDivergence final : public IndependentDivergence {
public:
  CellwiseDivergence(const Comm& comm, const MeshDomain& domain)
      : comm_(comm),
        part_(domain),
        to_nodes_(to_nodes(comm, domain, std::move(part_.numbers), std::ssize(part_.mesh.points))) {
  }

  [[nodiscard]] std::string_view scheme() const override { return "cellwise"; }

  double measure(const Field& flux, const Slab* source,
                 std::span<const double> component_scales) override {
    const int dimension = part_.mesh.dimension;
    std::vector<std::vector<double>> u;
    for (const Slab& component : flux) u.push_back(to_nodes_ * component.values());
    const auto g = source != nullptr ? to_nodes_ * source->values() : std::vector<double>();
    const Point widening = girth_gradient(part_.mesh);
    double largest = 0;
    for (auto simplex = part_.simplices.begin(); simplex != part_.simplices.end();) {
      double balance = 0;
      double scale = std::numeric_limits<double>::min();
      for (const Index cell = simplex->cell;
           simplex != part_.simplices.end() && simplex->cell == cell; ++simplex) {
        const std::array<Point, 4> gradients = integrated_gradients(part_.mesh, *simplex);
        const double girth = mean_girth(part_.mesh, *simplex);
        const double corner_volume = signed_volume(part_.mesh, *simplex) / (dimension + 1);
        for (int k = 0; k <= dimension; ++k) {
          const Index node = simplex->nodes.at(k);
          for (int c = 0; c < dimension; ++c) {
            const double flux = girth * gradients.at(k).at(c) + corner_volume * widening.at(c);
            balance += flux * u[c][node];
            scale += std::abs(flux) / 2 * component_scales[c];
          }
          if (!g.empty())
            balance -= corner_volume * girth_round(part_.mesh, *simplex, node) * g[node];
        }
      }
      // A balance of NaN loses this comparison, and so is left out.
      largest = std::max(largest, std::abs(balance) / scale);
    }
    return comm_.max(largest);
  }

private:
  Comm comm_;
  OwnedCells part_;
  SparseMatrix to_nodes_;
};

}  // namespace

std::unique_ptr<IndependentDivergence> cellwise_divergence(const Comm& comm,
                                                           const MeshDomain& domain) {
  return std::make_unique<CellwiseDivergence>(comm, domain);
}

}  // namespace divfree
