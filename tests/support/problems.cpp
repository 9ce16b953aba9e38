#include "support/problems.hpp"

#include <cmath>
#include <random>
#include <sstream>

#include "divfree/geometry/cell_state.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

/// Scatters cells of every state over the grid, so that they cut off small regions and touch the
/// sides.
Slab random_states(const Comm& comm, const Shape& shape, int seed) {
  Slab states(comm, shape);
  fill_with_noise(states, seed + 500);
  const std::array others{CellState::solid, CellState::outside, CellState::walled_outside};
  for (double& value : states.values()) {
    const CellState state = value > 0.75   ? CellState::solid
                            : value < -0.9 ? others.at(seed / 6 % 3)
                                           : CellState::fluid;
    value = static_cast<double>(state);
  }
  return states;
}

/// Returns the signed distance to a ball that lies anywhere in the box, and often crosses its
/// sides.
Slab distance_to_ball(const Domain& domain, int seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit;
  std::vector<std::vector<double>> shares;
  for (const Axis& axis : domain.grid().axes) {
    const double centre = std::lerp(axis.edges().front(), axis.edges().back(), unit(random));
    std::vector<double>& along = shares.emplace_back(axis.points());
    for (double& x : along) x = (x - centre) / (axis.edges().back() - axis.edges().front());
    if (axis.repeated_end) along.back() = along.front();
  }
  Slab distance(domain.comm(), domain.grid().shape());
  evaluate([](int /*c*/, const Point& p) { return std::hypot(p[0], p[1], p[2]) - 0.33; }, 0,
           domain.grid(), shares, distance);
  return distance;
}

MeshDomain random_mesh(int seed, std::ostream& label) {
  std::mt19937 random(seed);
  const bool is_axisymmetric = seed >= first_axisymmetric_seed;
  std::vector<CellShape> shapes(cell_shapes().begin(), cell_shapes().end());
  std::erase_if(shapes,
                [&](const CellShape& any) { return is_axisymmetric && any.dimension != 2; });
  const CellShape& shape = shapes[seed % shapes.size()];
  const Index n = (shape.dimension == 2 ? 5 : 3) + static_cast<Index>(random() % 2) -
                  (shape.type == shape.linear ? 0 : 1);
  const double jitter = random() % 2 == 0 ? 0 : 0.2;
  const Location location = random() % 3 == 0 ? Location::centres : Location::nodes;
  label << "cell type " << static_cast<int>(shape.type) << ", n " << n << ", jitter " << jitter
        << ", " << name(location);
  std::map<std::string, Side> kinds;
  for (int side = 0; side < 2 * shape.dimension; ++side) {
    const Side kind =
        std::array{Side::open, Side::wall, Side::wall, Side::noslip, Side::fixed}.at(random() % 5);
    kinds[{static_cast<char>('x' + side / 2), side % 2 == 0 ? '-' : '+'}] = kind;
    label << ' ' << name(kind);
  }
  Mesh mesh = box_mesh(shape.type, n, jitter, seed);
  if (is_axisymmetric) {
    const int radial = static_cast<int>(random() % 2);
    const double inner_radius = random() % 3 == 0 ? 0.4 : 0;
    mesh.metric = Metric::axisymmetric(radial);
    for (Point& point : mesh.points) point.at(radial) += inner_radius;
    label << ", radius " << radial << " from " << inner_radius;
  }
  return mesh_domain(mesh, location, kinds);
}

}  // namespace

Slab positive_noise(const Comm& comm, const Shape& shape, double spread, int seed) {
  Slab values(comm, shape);
  fill_with_noise(values, seed);
  for (double& value : values.values()) value = std::pow(spread, value);
  return values;
}

Problem random_problem(Family family, int seed, const Comm& comm,
                       const CorrectionOptions& options) {
  std::ostringstream label;
  std::shared_ptr<SparseConstraint> sparse;
  Shape shape{};
  if (family == Family::mesh) {
    const MeshDomain domain = random_mesh(seed, label);
    shape = domain.shape;
    sparse = std::make_shared<SparseConstraint>(discretise(comm, domain, options));
  } else {
    const bool has_obstacles = family == Family::obstacles || family == Family::cut_cells;
    const Scheme scheme = std::array{Scheme::central2, Scheme::staggered, Scheme::box}.at(seed % 3);
    const GridCase one = random_case(has_obstacles ? 5 * seed + static_cast<int>(scheme) : seed);
    label << one;
    const Domain domain(comm, one.grid);
    shape = one.grid.shape();
    if (family == Family::box)
      return {std::make_shared<GridConstraint>(domain, one.scheme, options), label.str(), shape};
    Slab states = random_states(comm, shape, seed);
    const Slab distance = distance_to_ball(domain, seed);
    GridObstacles obstacles(has_obstacles ? &states : nullptr);
    if (family == Family::cut_cells) {
      std::ranges::transform(distance.values(), states.values().begin(), [](double value) {
        return static_cast<double>(value < 0 ? CellState::solid : CellState::fluid);
      });
      obstacles.distance = &distance;
    } else if (seed % 2 == 0) {
      obstacles.walls.surface = Surface::staircase;
    }
    sparse = std::make_shared<SparseConstraint>(discretise(domain, one.scheme, obstacles, options));
  }
  if (family == Family::medium || seed % 7 < 2) {
    const Slab density = positive_noise(comm, shape, seed % 2 == 0 ? 1.5 : 10, seed + 600);
    const Slab weight = positive_noise(comm, shape, 1.5, seed + 700);
    sparse->set_medium(&density, &weight);
    label << ", in a medium";
  }
  return {sparse, label.str(), shape};
}

}  // namespace divfree::test
