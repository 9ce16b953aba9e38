#include "divfree/check/reach.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/grid/state_window.hpp"
#include "divfree/operators/regions.hpp"

namespace divfree {
namespace {

using Pairs = std::vector<std::pair<Index, Index>>;

double used_columns(const Stencil& stencil) {
  std::vector<bool> is_used(stencil.columns());
  for (const Stencil::Entry& entry : stencil.entries()) is_used[entry.column] = true;
  return static_cast<double>(std::ranges::count(is_used, true));
}

/// On a whole box, D is a tensor product, and its empty columns follow from those of the factors.
Reach box_reach(std::span<const AxisOperator> axes) {
  Reach reach;
  for (const AxisOperator& own : axes) {
    double counted = 1;
    // Two points hold only a constant and the Nyquist mode, whose Fourier derivatives are 0.
    double reached = own.spectral && own.rows() <= 2 ? 0 : 1;
    for (const AxisOperator& axis : axes) {
      const Stencil& factor = &axis == &own ? axis.difference : axis.area;
      counted *= static_cast<double>(factor.columns());
      reached *= used_columns(factor);
    }
    reach.counted += counted;
    reach.unreached += counted - reached;
  }
  return reach;
}

/// Marks with 1 the values that have an entry in D. Those are where Dᵀ λ is not 0 for a random λ.
Field reached_values(const Constraint& constraint) {
  Slab multiplier = constraint.make_balance();
  std::mt19937_64 generator(multiplier.comm().rank());
  std::uniform_real_distribution<double> uniform(1, 2);
  for (double& value : multiplier.values()) value = uniform(generator);
  Field reached = constraint.make_field();
  constraint.divergence().subtract_gradient(multiplier, reached, GradientOn::all_values);
  for_each_value(reached, [](Index /*number*/, double& value) { value = value != 0 ? 1 : 0; });
  return reached;
}

/// Counts this rank's values that are held at 0 but have no entry in D. Such is the radial
/// component on an axis of symmetry, which is corrected all the same.
double count_held_only(const Constraint& constraint, const Field& counted, const Field& reached) {
  Field free = constraint.make_field();
  for (Slab& component : free) component.fill(1);
  constraint.held_values().clear(free);
  double count = 0;
  for (std::size_t c = 0; c < free.size(); ++c) {
    for (Index p = 0; p < free[c].size(); ++p) {
      const bool is_held = std::abs(free[c].values()[p]) < 1e-12;  // A wall leaves rounding.
      if (is_held && reached[c].values()[p] == 0) count += counted[c].values()[p];
    }
  }
  return count;
}

/// A scalar that is positive at the nodes or cells which have a flagged value.
Slab points_with(const Field& flags, const PointView& view, const Shape& shape) {
  Slab points(flags[0].comm(), shape);
  Slab share(flags[0].comm(), shape);
  for (int c = 0; c < std::ssize(flags); ++c) {
    view.component(flags, c, share);
    for (Index p = 0; p < points.size(); ++p) points.values()[p] += std::abs(share.values()[p]);
  }
  return points;
}

/// Joins each point that is flagged to its fluid neighbours.
Pairs grid_neighbours(const Geometry& geometry, const Slab& flags) {
  const StateWindow window(*geometry.domain(), geometry.states());
  const Shape& shape = flags.shape();
  const Index first = flags.planes().begin * flags.plane_size();
  Pairs pairs;
  for (Index p = 0; p < flags.size(); ++p) {
    for (int a = 0; a < geometry.domain()->grid().dimension() && flags.values()[p] > 0; ++a) {
      for (const Index step : {-1, 1}) {
        Shape next = flags.index_of(p);
        next.at(a) = window.wrapped(a, next.at(a) + step);
        if (window.is_fluid(next))
          pairs.emplace_back(first + p, (next[0] * shape[1] + next[1]) * shape[2] + next[2]);
      }
    }
  }
  return pairs;
}

/// The pairs of neighbouring values whose first is in this rank's slab.
Pairs mesh_neighbours(const MeshDomain& domain) {
  const HeldItems& values = domain.held_values();
  Pairs pairs = domain.neighbours();
  std::erase_if(pairs, [&](const auto& pair) { return !values.owns(pair.first); });
  for (auto& pair : pairs) pair = {values.number(pair.first), values.number(pair.second)};
  return to_slabs_of_first(domain.comm(), domain.shape, std::move(pairs));
}

struct LostRegions {
  double count = 0;
  Peak largest;  ///< Its number of points, and the place of one. The number is 0 if all are specks.
};

/// The connected regions of points that are `present` and in which none is `reached`.
LostRegions find_lost_regions(const Geometry& geometry, const Slab& present, const Slab& reached) {
  const Comm& comm = present.comm();
  const Shape& shape = present.shape();
  Slab missed(comm, shape);
  std::vector<Regions::Kind> kinds;
  double points = 0;
  for (Index p = 0; p < missed.size(); ++p) {
    const bool is_missed = present.values()[p] > 0 && reached.values()[p] == 0;
    missed.values()[p] = is_missed ? 1 : 0;
    points += present.values()[p] > 0 ? 1 : 0;
    // One reached point opens its region, so the closed ones are those without any.
    kinds.push_back(is_missed ? Regions::Kind::closed : Regions::Kind::open);
  }
  const Range own = FlatLayout(comm, {shape}).own();
  const Regions regions(comm, own,
                        geometry.mesh() != nullptr ? mesh_neighbours(*geometry.mesh())
                                                   : grid_neighbours(geometry, missed),
                        kinds);
  std::vector<double> sizes = regions.dot(missed.values(), missed.values());
  sizes[0] = 0;  // Number 0 stands for all the open regions.
  const auto count = static_cast<double>(regions.size() - 1);
  const double block = std::pow(3, geometry.resolved().dimension);
  const double all_points = comm.sum(points);
  if (std::ranges::max(sizes) < block && std::reduce(sizes.begin(), sizes.end()) < all_points / 10)
    return {count, {}};
  Peak largest;
  for (Index p = 0; p < missed.size(); ++p) {
    if (sizes[regions.of(p)] > largest.value)
      largest = {sizes[regions.of(p)], geometry.resolved().in_space(geometry.position(p))};
  }
  return {count, highest(comm, largest)};
}

}  // namespace

std::string Reach::shortfall() const {
  if (counted == 0) {
    return fmt::format(
        "no value counts. Check the sense of {}, which marks where values count, and of {}, "
        "which marks where they do not",
        Option{"mask"}, Option{"solid"});
  }
  const std::string cause =
      unreached == counted ? "no balance reaches any value"
                           : "no balance reaches " + name_region(unchecked_region) +
                                 (regions > 1 ? fmt::format(", nor {} more", regions - 1) : "");
  return fmt::format(
      "{}: between open edges, a part that is one or two points wide has none. If those edges are "
      "walls, say so, as with {}; otherwise leave that part out, or resolve it better",
      cause, Option{"bc", "mask=wall"});
}

void Reach::require_enough() const {
  if (!is_enough()) refuse("{}", shortfall());
}

Reach find_reach(const Geometry& geometry, const Constraint& constraint) {
  const bool has_rings = geometry.resolved().metric().is_axisymmetric();
  if (geometry.mesh() == nullptr && geometry.states() == nullptr && !has_rings &&
      !constraint.laplacian().structure().box_axes.empty())
    return box_reach(constraint.laplacian().structure().box_axes);
  const Field counted = counted_values(constraint);
  const Field reached = reached_values(constraint);
  std::array<double, 2> totals{};
  for_each_value(counted, [&](Index /*number*/, double value) { totals[0] += value; });
  for_each_value(reached, [&](Index /*number*/, double value) { totals[1] += value; });
  if (has_rings) totals[1] += count_held_only(constraint, counted, reached);
  counted[0].comm().sum_each(totals);
  Reach reach{.counted = totals[0], .unreached = totals[0] - totals[1]};
  if (reach.unreached == 0) return reach;
  const Shape shape = geometry.resolved().scalar_shape();
  const std::shared_ptr<const PointView> view = constraint.point_view();
  const LostRegions lost = find_lost_regions(geometry, points_with(counted, *view, shape),
                                             points_with(reached, *view, shape));
  reach.regions = lost.count;
  reach.unchecked_region = lost.largest;
  return reach;
}

Reach worse_reach(const Reach& first, const Reach& second) {
  Reach worse = second.unreached > first.unreached ? second : first;
  worse.regions = std::max(first.regions, second.regions);
  return worse;
}

void add_reach(NamedFigures& figures, const Reach& reach) {
  figures.emplace_back("unreached.count", static_cast<Index>(reach.unreached));
  figures.emplace_back("unreached.share",
                       reach.unreached == 0 ? 0 : reach.unreached / reach.counted);
  figures.emplace_back("unreached.regions", static_cast<Index>(reach.regions));
}

Peak find_blank_region(const Geometry& geometry, const Slab& values) {
  Slab fluid(values.comm(), values.shape());
  Slab known(values.comm(), values.shape());
  for (Index p = 0; p < values.size(); ++p) {
    fluid.values()[p] = geometry.is_active(p) ? 1 : 0;
    known.values()[p] = std::isnan(values.values()[p]) ? 0 : 1;
  }
  return find_lost_regions(geometry, fluid, known).largest;
}

std::string name_region(const Peak& region) {
  return fmt::format("the region of {} point{} at ({:.6g}, {:.6g}, {:.6g})", region.value,
                     region.value > 1 ? "s" : "", region.place[0], region.place[1],
                     region.place[2]);
}

}  // namespace divfree
