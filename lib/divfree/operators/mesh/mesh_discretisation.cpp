#include <map>
#include <utility>

#include "divfree/geometry/vector3.hpp"
#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"
#include "divfree/operators/mesh/mesh_norm.hpp"
#include "divfree/operators/mesh/mesh_spreading.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Role = Discretisation::Role;

class MeshPointView : public PointView {
public:
  MeshPointView(SparseMatrix rows_to_values, std::vector<double> volumes)
      : rows_to_values_(std::move(rows_to_values)), volumes_(std::move(volumes)) {}

  void component(const Field& u, int c, Slab& values) const override { values.assign(u[c]); }
  void divergence(const Slab& balance, Slab& values) const override {
    std::vector<double> density(volumes_.size());
    for (std::size_t r = 0; r < density.size(); ++r)
      density[r] = volumes_[r] == 0 ? 0 : balance.values()[r] / volumes_[r];
    rows_to_values_.multiply(density, values.values());
  }
  void multiplier(const Slab& multiplier, Slab& values) const override {
    rows_to_values_.multiply(multiplier.values(), values.values());
  }

private:
  SparseMatrix rows_to_values_;
  std::vector<double> volumes_;
};

/// With values on nodes, row i is ∫ φᵢ div v for the linear interpolant v. With values on cells it
/// is −∫ ∇φᵢ · v, and nodes on open or fixed sides have no row. Either is the flux out of node i's
/// median-dual cell.
class MeshAssembly {
public:
  MeshAssembly(const Comm& comm, const MeshDomain& domain)
      : domain_(domain),
        mesh_(domain.mesh),
        dimension_(mesh_.dimension),
        nodes_(comm, domain),
        scalars_(comm, {domain.shape}),
        out_{.layout = {comm, std::vector(dimension_, domain.shape)},
             .balance_shape = {nodes_.rows(), 1, 1},
             .is_mesh = true,
             .sides = domain.sides,
             .suits_matrix_free = dimension_ == 3 && domain.on_nodes()},
        slots_(count(domain.shape), -1),
        last_rows_(mesh_.points.size(), -1) {
    for (const auto& [node, copy] : mesh_.twins) {
      if (domain.on_nodes()) twins_.insert({{node, copy}, {copy, node}});
    }
  }

  Discretisation finish() {
    const Comm& comm = scalars_.comm();
    add_values();
    const Lists members(nodes_.rows(), [&](const auto& add) {
      for (Index node = 0; node < std::ssize(mesh_.points); ++node) {
        for (const Index row : nodes_.rows_sharing(node)) add(row, node);
      }
    });
    const Range rows = even_share(nodes_.rows(), comm.size(), comm.rank());
    first_row_ = rows.begin;
    // A node has about 15 neighbours or 24 cells in 3-D. Pages that are not touched cost nothing.
    const Index usual_terms = 30 * rows.size();
    out_.divergence.reserve(dimension_ * usual_terms);
    integrals_.reserve(usual_terms);
    out_.neighbours.reserve(usual_terms);
    for (Index row = rows.begin; row < rows.end; ++row) add_row(row, members[row]);

    out_.integrate = [matrix = SparseMatrix(comm, integrals_, scalars_.own().size())](
                         const Slab& scalar, Slab& integrals) {
      matrix.multiply(scalar.values(), integrals.values());
    };
    out_.interpolate = [](const Slab& scalar, Field& values) {
      for (Slab& component : values) component.assign(scalar);
    };
    std::vector<double> volumes(out_.rows.size());
    std::ranges::transform(out_.rows, volumes.begin(), &Discretisation::Row::volume);
    out_.view =
        std::make_shared<MeshPointView>(SparseMatrix(comm, rows_to_values(), rows.size()), volumes);
    return std::move(out_);
  }

private:
  /// What one node or cell contributes to the current row.
  struct Term {
    Index value;
    Point flux;
    double volume;
  };

  [[nodiscard]] Side kind(const BoundaryFace& face) const { return domain_.sides[face.side].kind; }
  [[nodiscard]] double share(const Simplex& simplex) const {
    return std::abs(signed_volume(mesh_, simplex)) / (dimension_ + 1);
  }

  /// The other copy of a value on a seam, or else the value itself.
  [[nodiscard]] Index twin(Index value) const {
    return twins_.contains(value) ? twins_.at(value) : value;
  }

  void add_vector(SparseRows& rows, Index value, const Point& weights) const {
    const Index other = twin(value);
    for (int c = 0; c < dimension_; ++c) {
      rows.add(out_.layout.number(c, value), other == value ? weights.at(c) : weights.at(c) / 2);
      if (other != value) rows.add(out_.layout.number(c, other), weights.at(c) / 2);
    }
  }

  void add_functionals(Discretisation::Functionals& functionals, Index value,
                       const std::vector<Point>& directions, const Point& place) const {
    for (const Point& direction : directions) {
      add_vector(functionals.rows, value, direction);
      functionals.rows.end_row();
      functionals.places.push_back(place);
    }
  }

  [[nodiscard]] bool is_fixed(int side) const {
    return side >= 0 && domain_.sides[side].kind == Side::fixed;
  }

  /// A cell that touches a fixed side keeps the component which carries flux through that side.
  void hold_cells(Range own) {
    std::map<Index, std::map<int, Point>> directions;
    for (const Simplex& simplex : domain_.simplices) {
      for (int k = 0; k <= dimension_ && own.contains(simplex.cell); ++k) {
        const int side = nodes_.leaving_side(simplex.nodes.at(k));
        if (!is_fixed(side)) continue;
        Point& sum = directions[simplex.cell][side];
        sum = sum + integrated_gradients(mesh_, simplex).at(k);
      }
    }
    for (const auto& [cell, by_side] : directions) {
      const std::span<const Index> nodes = mesh_.cell(cell);
      const double section =
          std::pow(length(mesh_.points[nodes[0]] - domain_.centre(nodes)), dimension_ - 1);
      std::vector<Point> basis;
      for (const auto& [side, direction] : by_side) {
        // Where all its nodes are on the side, the gradients cancel.
        if (length(direction) > 1e-12 * section) extend_basis(basis, direction);
      }
      add_functionals(out_.fixed_normals, cell, basis, domain_.centre(nodes));
    }
  }

  void add_values() {
    const Range own = scalars_.own();
    const std::vector<double> weights = domain_.volumes(own);
    std::vector<Role> roles;
    std::vector<Point> fixed_places;
    for (Index value = own.begin; value < own.end; ++value) {
      const Side held = domain_.on_nodes() ? nodes_.kind(std::min(value, twin(value))) : Side::open;
      roles.push_back(held == Side::noslip  ? Role::zero
                      : held == Side::fixed ? Role::fixed
                                            : Role::free);
      if (weights[value - own.begin] == 0) roles.back() = Role::ignored;
      if (roles.back() == Role::fixed) fixed_places.push_back(mesh_.points[value]);
      if (domain_.on_nodes() && held != Side::noslip)
        add_functionals(out_.wall_normals, value, nodes_.wall_normals(value), mesh_.points[value]);
    }
    if (!domain_.on_nodes()) hold_cells(own);
    for (int c = 0; c < dimension_; ++c) {
      for (const auto& [value, other] : twins_) {
        if (!own.contains(value)) continue;
        Point unit{};
        unit.at(c) = 1;
        add_vector(out_.seam_means, value, unit);
        out_.seam_means.end_row();
        out_.seam_values.push_back(c * own.size() + value - own.begin);
      }
      out_.weights.insert(out_.weights.end(), weights.begin(), weights.end());
      out_.roles.insert(out_.roles.end(), roles.begin(), roles.end());
      out_.fixed_places.insert(out_.fixed_places.end(), fixed_places.begin(), fixed_places.end());
    }
  }

  Term& term(Index value) {
    if (slots_[value] < 0) {
      slots_[value] = std::ssize(terms_);
      terms_.push_back({value, {}, 0});
    }
    return terms_[slots_[value]];
  }

  void add_simplices(Index row, Index node, double part, std::vector<Index>& neighbours) {
    for (const Index s : nodes_.simplices[node]) __builtin_prefetch(&domain_.simplices[s]);
    for (const Index s : nodes_.simplices[node]) {
      const Simplex& simplex = domain_.simplices[s];
      const std::array<Point, 4> gradients = integrated_gradients(mesh_, simplex);
      term(domain_.on_nodes() ? node : simplex.cell).volume += part * share(simplex);
      for (int k = 0; k <= dimension_; ++k) {
        const Index corner = simplex.nodes.at(k);
        if (std::exchange(last_rows_[corner], row) != row && !is_fixed(nodes_.leaving_side(corner)))
          neighbours.push_back(nodes_.row(corner));
        if (domain_.on_nodes()) {
          Point& flux = term(corner).flux;
          flux = flux + part / (dimension_ + 1) * gradients.at(k);
        } else if (corner == node) {
          Point& flux = term(simplex.cell).flux;
          flux = flux - gradients.at(k);
        }
      }
    }
  }

  void end_outflow(int side) {
    out_.outflow_rows.end_row();
    out_.outflows.push_back({side, first_row_ + std::ssize(out_.rows)});
  }

  /// Records a node's share of its boundary faces, and says whether flow can leave there.
  bool add_faces(Index node, double part) {
    bool is_open = false;
    for (const Index f : nodes_.faces[node]) {
      const BoundaryFace& face = domain_.boundary[f];
      is_open = is_open || (kind(face) == Side::open && nodes_.kind(node) == Side::open);
      add_vector(out_.outflow_rows, node, part / dimension_ * face.area);
      end_outflow(face.side);
    }
    return is_open;
  }

  void add_row(Index row, std::span<const Index> members) {
    // What flows into a dual cell that has no balance flows on through its side.
    const int leaving_side = nodes_.leaving_side(nodes_.centre(row));
    const bool is_dropped = leaving_side >= 0;
    Discretisation::Row properties{.place = mesh_.points[nodes_.centre(row)], .open = is_dropped};
    std::vector<Index> neighbours;
    for (const Index node : members) {
      const double part = nodes_.part(node, row);
      add_simplices(row, node, part, neighbours);
      if (domain_.on_nodes() && add_faces(node, part)) properties.open = true;
    }
    std::ranges::sort(neighbours);
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
    for (const Index other : neighbours) {
      if (other != row && !is_fixed(leaving_side)) out_.neighbours.emplace_back(row, other);
    }

    for (const auto& [value, flux, volume] : terms_) {
      slots_[value] = -1;
      add_vector(is_dropped ? out_.outflow_rows : out_.divergence, value,
                 is_dropped ? -1.0 * flux : flux);
      if (is_dropped) continue;
      integrals_.add(value, volume);
      properties.volume += volume;
      // On a uniform grid these sums are the volume over the step, and twice that for cells.
      for (int c = 0; c < dimension_; ++c)
        properties.sections.at(c) += std::abs(flux.at(c)) / (domain_.on_nodes() ? 1 : 2);
    }
    terms_.clear();
    if (is_dropped) end_outflow(leaving_side);
    // Such a row lies in no region, so it borrows a neighbour's for the report of an imbalance.
    if (is_fixed(leaving_side) && !neighbours.empty()) out_.outflows.back().row = neighbours[0];
    out_.divergence.end_row();
    integrals_.end_row();
    out_.rows.push_back(properties);
  }

  /// A node shows its own row, and a cell the mean of its corners'.
  [[nodiscard]] SparseRows rows_to_values() const {
    SparseRows rows;
    for (Index value = scalars_.own().begin; value < scalars_.own().end; ++value) {
      const std::span<const Index> nodes =
          domain_.on_nodes() ? std::span<const Index>(&value, 1) : mesh_.corners(value);
      for (Index node : nodes) {
        node = std::min(node, twin(node));
        if (nodes_.row(node) >= 0)
          rows.add(nodes_.row(node), 1.0 / static_cast<double>(nodes.size()));
      }
      rows.end_row();
    }
    return rows;
  }

  const MeshDomain& domain_;
  const Mesh& mesh_;
  int dimension_;
  MeshNodes nodes_;
  FlatLayout scalars_;
  Discretisation out_;
  std::map<Index, Index> twins_;
  Index first_row_ = 0;
  SparseRows integrals_;
  std::vector<Term> terms_;
  std::vector<Index> slots_;      ///< For each value, its place in `terms_`, or −1.
  std::vector<Index> last_rows_;  ///< For each node, the last row that it was a neighbour of.
};

}  // namespace

Discretisation discretise(const Comm& comm, const MeshDomain& domain,
                          const CorrectionOptions& options) {
  Discretisation result = MeshAssembly(comm, domain).finish();
  if (options.norm == Norm::points) {
    const std::vector<double> factors = point_norm_factors(comm, domain);
    for (std::size_t i = 0; i < result.weights.size(); ++i)
      result.weights[i] *= factors[i % factors.size()];
  }
  result.spreading.held = mesh_spreading(comm, domain, options);
  return result;
}

}  // namespace divfree
