#include "divfree/operators/mesh/mesh_balances.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Member = MeshNodes::Member;

class MeshBalances {
public:
  MeshBalances(const MeshValues& values, Discretisation& out)
      : values_(values),
        domain_(values.domain),
        nodes_(values.nodes),
        dimension_(values.dimension()),
        out_(out),
        slots_(domain_.held_values().size(), -1),
        last_rows_(domain_.mesh.points.size(), -1) {}

  void add_all() {
    const Comm& comm = out_.layout.comm();
    const std::vector<Member> members = nodes_.own_members();
    reserve(members, std::ssize(nodes_.own_centres()));
    auto first = members.begin();
    for (const Index centre : nodes_.own_centres()) {
      const auto last = std::find_if(first, members.end(),
                                     [&](const Member& next) { return next.centre != centre; });
      add_row(centre, {std::exchange(first, last), last});
    }
    add_periodic_outflows();
    even_out_rows();
    out_.integrate = [matrix = SparseMatrix(comm, integrals_, domain_.slab().size())](
                         const Slab& scalar, Slab& integrals) {
      matrix.multiply(scalar.values(), integrals.values());
    };
  }

private:
  /// What one value contributes to the current row.
  struct Term {
    Index value;
    Point flux;  ///< The row's entries of D for the components of the value.
    double volume;
    /// With centres, the flux that a slope of the value along x, y or z would add.
    std::array<Point, 3> slope_fluxes{};
  };

  /// A vector that outgrows its memory is copied and briefly takes three times as much. Memory that
  /// is reserved and never used still counts against a limit on the address space. So the sizes are
  /// estimated closely, from the numbers of simplices and of boundary faces round each node.
  void reserve(const std::vector<Member>& members, Index rows) {
    double simplices = 0;
    double faces = 0;
    for (const Member& member : members) {
      simplices += static_cast<double>(nodes_.simplices[member.node].size());
      faces += static_cast<double>(nodes_.faces[member.node].size());
    }
    // Euler's formula gives the number of a node's neighbours.
    const auto member_count = static_cast<double>(members.size());
    const double neighbours =
        dimension_ == 2 ? simplices + faces / 2 : (simplices + faces) / 2 + 2 * member_count;
    double terms = neighbours + member_count;
    if (domain_.has_centres()) {
      // Two rings of cells round a polygon, or round a polyhedron of 14 faces.
      terms = static_cast<double>(rows) * (dimension_ == 2 ? 20 : 75);
    } else if (!domain_.on_nodes()) {
      // A cell may have been split into several simplices, but it gives each corner one term.
      std::size_t corners = 0;
      for (Index cell = 0; cell < domain_.mesh.cell_count(); ++cell)
        corners += domain_.mesh.corners(cell).size();
      terms = simplices * static_cast<double>(corners) /
              static_cast<double>(domain_.simplices.size() * (dimension_ + 1));
    }
    // The margin covers seams, and ranks whose cells differ from the mean.
    const auto with_margin = [](double size) { return static_cast<Index>(1.05 * size); };
    out_.divergence.reserve(with_margin(dimension_ * terms));
    integrals_.reserve(with_margin(domain_.on_nodes() ? member_count : terms));
    if (!domain_.has_centres()) out_.neighbours.reserve(with_margin(neighbours));
    out_.rows.reserve(rows);
  }

  /// The ranks own slightly different numbers of rows, and a Slab has even shares.
  void even_out_rows() {
    const Comm& comm = domain_.comm();
    if (comm.size() == 1) return;
    std::vector<Index> rows;
    for (const Index centre : nodes_.own_centres()) rows.push_back(nodes_.row(centre));
    const Route route(comm, out_.balance_shape, rows);
    out_.divergence = route(std::move(out_.divergence));
    out_.rows = route(std::move(out_.rows));
    integrals_ = route(std::move(integrals_));
    out_.neighbours = to_slabs_of_first(comm, out_.balance_shape, std::move(out_.neighbours));
  }

  Term& term(Index value) {
    if (slots_[value] < 0) {
      slots_[value] = std::ssize(terms_);
      terms_.push_back({value, {}, 0});
    }
    return terms_[slots_[value]];
  }

  /// The outflow of a simplex, per unit of the vector at each of its corners.
  [[nodiscard]] std::array<Point, 4> node_fluxes(const Simplex& simplex) const {
    const Mesh& mesh = domain_.mesh;
    std::array<Point, 4> fluxes = integrated_gradients(mesh, simplex);
    const auto corner = [&](int k) { return simplex.nodes.at(k % 3); };
    for (int k = 0; k < 3 && mesh.metric.is_curved(); ++k)
      fluxes.at(k) = ring_area(mesh, fluxes.at(k), corner(k + 1), corner(k + 2), corner(k));
    return fluxes;
  }

  /// A corner's share of a simplex's volume. For values on nodes, a ring's volume is the outflow of
  /// the axial flow z, unless the triangle is so flat that r² nearly folds it.
  [[nodiscard]] double corner_volume(const Simplex& simplex, Index node,
                                     const std::array<Point, 4>& fluxes) const {
    const Mesh& mesh = domain_.mesh;
    const double share =
        domain_.volume(simplex) / (dimension_ + 1) * girth_round(mesh, simplex, node);
    if (!mesh.metric.is_curved() || !domain_.on_nodes()) return share;
    const int z = 1 - mesh.radial_coordinate();
    double outflow = 0;
    for (int k = 0; k < 3; ++k)
      outflow += fluxes.at(k).at(z) * mesh.offset(node, simplex.nodes.at(k)).at(z);
    return std::max(outflow / 3, share / 10);
  }

  /// Adds the terms of the simplices round a member, and notes the rows of their other corners.
  void add_simplices(const Member& member, std::vector<Index>& neighbours) {
    const auto& [centre, node, share] = member;
    for (const Index s : nodes_.simplices[node]) __builtin_prefetch(&domain_.simplices[s]);
    for (const Index s : nodes_.simplices[node]) {
      const Simplex& simplex = domain_.simplices[s];
      const std::array<Point, 4> gradients =
          domain_.on_nodes() ? node_fluxes(simplex) : ring_gradients(domain_, simplex);
      term(domain_.on_nodes() ? node : simplex.cell).volume +=
          share * corner_volume(simplex, node, gradients);
      for (int k = 0; k <= dimension_; ++k) {
        const Index corner = simplex.nodes.at(k);
        if (std::exchange(last_rows_[corner], centre) != centre && !nodes_.has_fixed_row(corner))
          neighbours.push_back(nodes_.row(corner));
        if (domain_.on_nodes()) {
          Point& flux = term(corner).flux;
          flux = flux + share / (dimension_ + 1) * gradients.at(k);
        } else if (corner == node) {
          add_cell_flux(simplex, -share * gradients.at(k));
        }
      }
    }
  }

  /// `flux` times the field at the simplex's centroid is a part of the current row.
  void add_cell_flux(const Simplex& simplex, const Point& flux) {
    Term& own = term(simplex.cell);
    own.flux = own.flux + flux;
    if (!domain_.has_centres()) return;
    Point step{};
    for (const Index corner : domain_.corners(simplex))
      step = step + domain_.mesh.offset(domain_.centre_of(simplex.cell), corner);
    for (int a = 0; a < dimension_; ++a)
      own.slope_fluxes.at(a) = own.slope_fluxes.at(a) + step.at(a) / (dimension_ + 1) * flux;
  }

  /// Writes each cell's slope out in terms of its neighbours' values.
  void add_slopes(const CellFits& fits) {
    for (std::size_t t = 0, cells = terms_.size(); t < cells; ++t) {
      const auto [along_x, along_y, along_z] = terms_[t].slope_fluxes;
      for (const auto& [neighbour, weight] : fits.slopes(terms_[t].value)) {
        const Point flux = weight[0] * along_x + weight[1] * along_y + weight[2] * along_z;
        Point& other = term(neighbour).flux;
        other = other + flux;
        terms_[t].flux = terms_[t].flux - flux;
      }
    }
  }

  /// The flux through a periodic face is that of the mean of its nodes, or of its two cells.
  void add_periodic_outflows() {
    const Comm& comm = out_.layout.comm();
    const Range own = even_share(std::ssize(domain_.periodic_faces), comm.size(), comm.rank());
    for (const auto& pair : std::span(domain_.periodic_faces).subspan(own.begin, own.size())) {
      const std::array cells{pair[0].cell, pair[1].cell};
      const std::span<const Index> values =
          domain_.on_nodes() ? domain_.corners(pair[0]) : std::span<const Index>(cells);
      for (const BoundaryFace& face : pair) {
        for (const Index value : values) {
          const Mesh& mesh = domain_.mesh;
          const Point area = domain_.on_nodes()
                                 ? ring_area(mesh, face, value)
                                 : mesh.girth(domain_.centre(domain_.corners(face))) * face.area;
          values_.add_vector(out_.outflow_rows, value,
                             1 / static_cast<double>(values.size()) * area);
        }
        end_outflow(face.side, nodes_.row(face.nodes[0]));
      }
    }
  }

  void end_outflow(int side, Index row) {
    out_.outflow_rows.end_row();
    out_.outflows.push_back({side, row});
  }

  /// Records a member's share of the flux through its boundary faces. Returns whether flow can
  /// leave the domain there.
  bool add_faces(const Member& member) {
    bool is_open = false;
    for (const Index f : nodes_.faces[member.node]) {
      const BoundaryFace& face = domain_.boundary[f];
      is_open = is_open || (domain_.sides[face.side].kind == Side::open &&
                            nodes_.kind(member.node) == Side::open);
      values_.add_vector(out_.outflow_rows, member.node,
                         member.share / dimension_ * ring_area(domain_.mesh, face, member.node));
      end_outflow(face.side, nodes_.row(member.centre));
    }
    return is_open;
  }

  void add_row(Index centre, std::span<const Member> members) {
    const Index row = nodes_.row(centre);
    // Whatever flows into a dual cell that has no balance flows on through that cell's side.
    const int leaving_side = nodes_.leaving_side(centre);
    const bool has_balance = leaving_side < 0;
    const bool is_on_fixed_side = values_.is_fixed(leaving_side);
    Discretisation::Row properties{.place = domain_.mesh.points[centre], .open = !has_balance};
    std::vector<Index> neighbours;
    for (const Member& member : members) {
      add_simplices(member, neighbours);
      if (domain_.on_nodes() && add_faces(member)) properties.open = true;
    }
    if (const std::optional<CellFits>& fits = nodes_.fits()) add_slopes(*fits);
    make_distinct(neighbours);
    for (const Index other : neighbours) {
      if (other != row && !is_on_fixed_side) out_.neighbours.emplace_back(row, other);
    }

    // In this order, most rows need no sorting.
    std::ranges::sort(terms_, {}, &Term::value);
    for (int c = 0; has_balance && c < dimension_; ++c) {
      for (const Term& term : terms_)
        values_.add_component(out_.divergence, c, term.value, term.flux.at(c));
    }
    for (const auto& [value, flux, volume, slope_fluxes] : terms_) {
      slots_[value] = -1;
      if (!has_balance) {
        values_.add_vector(out_.outflow_rows, value, -1.0 * flux);
        continue;
      }
      if (volume != 0) integrals_.add(domain_.held_values().number(value), volume);
      properties.volume += volume;
      // On a uniform grid the sum of these magnitudes is the volume over the step. With values on
      // cells it is twice that.
      for (int c = 0; c < dimension_; ++c)
        properties.sections.at(c) += std::abs(flux.at(c)) / (domain_.on_nodes() ? 1 : 2);
    }
    terms_.clear();
    // A row on a fixed side lies in no region, so its outflow is counted in a neighbour's.
    if (!has_balance)
      end_outflow(leaving_side, is_on_fixed_side && !neighbours.empty() ? neighbours[0] : row);
    out_.divergence.end_row();
    integrals_.end_row();
    out_.rows.push_back(properties);
  }

  const MeshValues& values_;
  const MeshDomain& domain_;
  const MeshNodes& nodes_;
  int dimension_;
  Discretisation& out_;
  SparseRows integrals_;
  std::vector<Term> terms_;       ///< The terms of the current row.
  std::vector<Index> slots_;      ///< For each value, its place in `terms_`, or −1.
  std::vector<Index> last_rows_;  ///< For each node, the centre of the last row that it was beside.
};

}  // namespace

void add_mesh_balances(const MeshValues& values, Discretisation& out) {
  MeshBalances(values, out).add_all();
}

}  // namespace divfree
