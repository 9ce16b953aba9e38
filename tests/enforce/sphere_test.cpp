// The projection on a sphere, against a dense solution that writes its control volumes out.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <random>
#include <vector>

#include <Eigen/Dense>
#include <boost/test/unit_test.hpp>

#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/grid/sphere_potentials.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "support/fields.hpp"

namespace divfree::test {
namespace {

enum class End { pole_row, pole_edge, wall };

/// A small grid of nodes that goes round a sphere of radius 1, with uneven rows.
struct Globe {
  explicit Globe(int seed) {
    std::mt19937 random(seed);
    const auto pick = [&](int count) { return static_cast<int>(random() % count); };
    ends = {static_cast<End>(seed % 3), static_cast<End>(seed / 3 % 3)};
    scheme = pick(2) == 0 ? Scheme::spectral : Scheme::central2;
    rows = 6 + pick(3);
    columns = 5 + pick(4);
    up = pick(2);
    constexpr std::array reaches{90.0, 78.0, 50.0};
    const double south = -reaches.at(static_cast<int>(ends[0]));
    const double step = (reaches.at(static_cast<int>(ends[1])) - south) / (rows - 1);
    for (int j = 0; j < rows; ++j)
      latitudes.push_back(south + step * (j + (j % (rows - 1) == 0 ? 0 : 0.04 * pick(5))));
    edges = Axis::from_points(1, latitudes).edges();
    edges.front() = ends[0] == End::wall ? south : -90;
    edges.back() = ends[1] == End::wall ? latitudes.back() : 90;
    Axis latitude = Axis::from_points(1, latitudes);
    if (reaches_pole()) latitude = latitude.with_edges(edges_of_cells());
    latitude.sides = {Side::wall, Side::wall};
    latitude.collapsed = {ends[0] != End::wall, ends[1] != End::wall};
    Axis longitude = Axis::uniform(0, columns, 360.0 / columns, -170);
    longitude.sides = {Side::periodic, Side::periodic};
    grid = {.axes = {latitude, longitude}, .metric = Metric::sphere(1)};
    if (up == 1) std::swap(grid.axes[0], grid.axes[1]);
  }

  [[nodiscard]] bool reaches_pole() const { return ends[0] != End::wall || ends[1] != End::wall; }
  /// The cell of a node on a wall reaches past it, as far as it does inward.
  [[nodiscard]] std::vector<double> edges_of_cells() const {
    std::vector<double> cells = edges;
    if (ends[0] == End::wall) cells[0] = 2 * edges[0] - edges[1];
    if (ends[1] == End::wall) cells[rows] = 2 * edges[rows] - edges[rows - 1];
    return cells;
  }
  [[nodiscard]] int size() const { return rows * columns; }
  [[nodiscard]] int point(int j, int i) const { return up == 0 ? j * columns + i : i * rows + j; }
  [[nodiscard]] int u(int j, int i) const { return (1 - up) * size() + point(j, i); }
  [[nodiscard]] int v(int j, int i) const { return up * size() + point(j, i); }
  [[nodiscard]] double step() const { return 2 * std::numbers::pi / columns; }

  std::array<End, 2> ends{};
  Scheme scheme;
  int rows, columns, up;
  std::vector<double> latitudes, edges;
  Grid grid;
};

/// The weight of the value so many columns further east, in the difference across a cell.
double difference_weight(const Globe& globe, int offset) {
  const int n = globe.columns;
  if (globe.scheme == Scheme::central2) return offset == 1 ? 0.5 : offset == n - 1 ? -0.5 : 0;
  double weight = 0;
  for (int m = 1; 2 * m < n; ++m) weight += 2 * m * std::sin(m * offset * globe.step());
  return weight * globe.step() / n;
}

/// The net outflow of one cell. `land` is a point that no flux enters, or −1.
Eigen::RowVectorXd outflow(const Globe& globe, int j, int i, int land) {
  Eigen::RowVectorXd row = Eigen::RowVectorXd::Zero(Index{2} * globe.size());
  if (globe.point(j, i) == land) return row;
  const double width = (globe.edges[j + 1] - globe.edges[j]) * degree;
  const double height = globe.reaches_pole() ? 2 * std::sin(width / 2) : width;
  for (int offset = 1; offset < globe.columns; ++offset) {
    const int other = (i + offset) % globe.columns;
    const double weight = height * difference_weight(globe, offset);
    if (globe.point(j, other) == land) continue;
    row[globe.u(j, other)] += weight;
    row[globe.u(j, i)] += weight;  // These cancel, except beside land.
  }
  for (const int next : {j - 1, j + 1}) {
    if (next < 0 || next == globe.rows || globe.point(next, i) == land) continue;
    for (const int k : {j, next}) {
      const double at = globe.reaches_pole() ? globe.edges[std::max(j, next)] : globe.latitudes[k];
      row[globe.v(k, i)] += (next - j) * globe.step() * std::cos(at * degree) / 2;
    }
  }
  return row;
}

std::vector<Eigen::RowVectorXd> conditions(const Globe& globe, int land) {
  std::vector<Eigen::RowVectorXd> rows;
  const Eigen::RowVectorXd zero = Eigen::RowVectorXd::Zero(Index{2} * globe.size());
  for (int j = 0; j < globe.rows; ++j) {
    const bool is_outermost = j % (globe.rows - 1) == 0;
    const End end = is_outermost ? globe.ends.at(j == 0 ? 0 : 1) : End::pole_edge;
    std::array cap{zero, zero};
    for (int i = 0; i < globe.columns; ++i) {
      if (globe.point(j, i) == land) rows.emplace_back(zero)[globe.u(j, i)] = 1;
      if (globe.point(j, i) == land || end == End::wall) rows.emplace_back(zero)[globe.v(j, i)] = 1;
      if (end != End::pole_row) {
        rows.push_back(outflow(globe, j, i, land));
        continue;
      }
      cap[0] += outflow(globe, j, i, land);
      if (globe.columns % 2 == 0) cap[1] += (i % 2 == 0 ? 1 : -1) * outflow(globe, j, i, land);
      // Each column has the vector of the first, in turned components.
      const double cosine = std::cos(i * globe.step());
      const double sine = (j == 0 ? -1 : 1) * std::sin(i * globe.step());
      for (const bool is_east : {true, false}) {
        Eigen::RowVectorXd& row = rows.emplace_back(zero);
        row[is_east ? globe.u(j, i) : globe.v(j, i)] -= 1;
        row[globe.u(j, 0)] += is_east ? cosine : -sine;
        row[globe.v(j, 0)] += is_east ? sine : cosine;
      }
    }
    rows.insert(rows.end(), cap.begin(), cap.end());
  }
  return rows;
}

/// The v nearest to u under the mass, whose ρv meets the conditions.
std::vector<double> nearest(const Globe& globe, std::vector<double> u,
                            const std::vector<double>& density, int land) {
  const std::vector<Eigen::RowVectorXd> rows = conditions(globe, land);
  Eigen::MatrixXd matrix(rows.size(), u.size());
  for (Index r = 0; r < matrix.rows(); ++r) matrix.row(r) = rows[r];
  Eigen::VectorXd roots(u.size());
  for (int j = 0; j < globe.rows; ++j) {
    const double area = std::sin(globe.edges[j + 1] * degree) - std::sin(globe.edges[j] * degree);
    for (int i = 0; i < globe.columns; ++i) {
      const double rho = density[globe.point(j, i)];
      for (const int value : {globe.u(j, i), globe.v(j, i)}) {
        roots[value] = std::sqrt(area * rho);
        matrix.col(value) *= rho / roots[value];
      }
    }
  }
  Eigen::Map<Eigen::VectorXd> values(u.data(), std::ssize(u));
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> solver;
  solver.setThreshold(1e-11).compute(matrix);
  values -= solver.solve(matrix * values.cwiseProduct(roots)).cwiseQuotient(roots);
  return u;
}

void check(const Globe& globe, const std::shared_ptr<Constraint>& constraint, int seed,
           const std::vector<double>& density, int land = -1) {
  Projector projector(constraint, {.tolerance = 1e-12});
  const Field u = noise(constraint->make_field(), seed);
  Field v = constraint->make_field();
  projector.project(u, v);
  BOOST_TEST(largest_difference(flatten(v), nearest(globe, flatten(u), density, land)) < 1e-8,
             "seed " << seed);
  const Field other = noise(constraint->make_field(), seed + 1);
  Field image = copy_of(other);
  projector.apply_adjoint(image);
  BOOST_TEST(std::abs(dot(v, other) - dot(u, image)) < 1e-8, "the adjoint, seed " << seed);
}

BOOST_AUTO_TEST_SUITE(sphere)

BOOST_AUTO_TEST_CASE(the_direct_solver_equals_least_squares_in_one_pass) {
  for (int seed = 0; seed < 72; ++seed) {
    const Globe globe(seed);
    const Domain domain(Comm::world(), globe.grid);
    const auto constraint = std::make_shared<GridConstraint>(domain, globe.scheme, by_volumes);
    check(globe, constraint, seed, std::vector<double>(globe.size(), 1));
    Field v = domain.make_field();
    BOOST_TEST(Projector(constraint).project(noise(domain.make_field(), seed), v).passes == 1);
  }
}

BOOST_AUTO_TEST_CASE(a_depth_and_an_island_equal_least_squares) {
  for (int seed = 0; seed < 54; ++seed) {
    const Globe globe(seed);
    const Domain domain(Comm::world(), globe.grid);
    const int land = globe.scheme == Scheme::central2 ? globe.point(2 + seed % 2, seed % 5) : -1;
    Slab depth(domain.comm(), globe.grid.shape());
    Slab states(domain.comm(), globe.grid.shape());
    for (Index p = 0; p < depth.size(); ++p) {
      const auto j = static_cast<int>(depth.index_of(p).at(globe.up));
      const auto i = static_cast<int>(depth.index_of(p).at(1 - globe.up));
      depth.values()[p] = 2 + std::cos(globe.latitudes[j] * degree) * std::sin(i + j);
      states.values()[p] =
          static_cast<double>(globe.point(j, i) == land ? CellState::solid : CellState::fluid);
    }
    GridObstacles obstacles(land < 0 ? nullptr : &states);
    obstacles.walls.surface = Surface::staircase;
    const auto constraint =
        std::make_shared<SparseConstraint>(discretise(domain, globe.scheme, obstacles, by_volumes));
    constraint->set_medium(&depth, nullptr);
    check(globe, constraint, seed, flatten(depth), land);
  }
}

BOOST_AUTO_TEST_CASE(the_curl_of_noise_has_no_divergence_and_an_exact_transpose) {
  for (int seed = 0; seed < 36; ++seed) {
    Globe globe(seed);
    globe.grid.axes[globe.up] = globe.grid.axes[globe.up].opened();
    const Domain domain(Comm::world(), globe.grid);
    const Potentials potentials = make_sphere_potentials(domain, globe.scheme, nullptr);
    Field psi;
    fill_with_noise(psi.emplace_back(domain.comm(), globe.grid.shape()), seed);
    const Field flow = potentials.curl(psi);
    Field v = domain.make_field();
    Projector(domain, globe.scheme).project(flow, v);
    BOOST_TEST(largest_difference(flow, v) < 1e-11, "seed " << seed);
    const Field other = noise(domain.make_field(), seed);
    BOOST_TEST(std::abs(dot(flow, other) - dot(psi, potentials.curl.transposed(other))) < 1e-10);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
