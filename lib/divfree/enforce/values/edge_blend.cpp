#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "divfree/enforce/values/shepard.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

/// Appends the points' copies one period away along each periodic axis. `owners` says which of the
/// original points each one is.
void add_images(const ValueLocations& locations, std::vector<Point>& points,
                std::vector<Index>& owners) {
  for (const Axis& axis : locations.grid().axes) {
    if (!axis.is_periodic()) continue;
    const std::size_t count = points.size();
    const int d = axis.direction();
    for (std::size_t k = 0; k < count; ++k) {
      for (const double turn : {-1.0, 1.0}) {
        Point image = points[k];
        image.at(d) += turn * locations.extent().at(d);
        points.push_back(image);
        owners.push_back(owners[k]);
      }
    }
  }
}

/// The distance from a place to the nearest values that give a fixed side of the box its prescribed
/// value. With `all_sides`, every side counts that is not periodic, since a symmetry may hold it.
double distance_to_sides(const Grid& grid, const Point& place, bool all_sides) {
  // From centres, a side is extrapolated from two layers.
  const Index depth = grid.location == Location::nodes ? 0 : 1;
  double distance = INFINITY;
  for (const Axis& axis : grid.axes) {
    const double x = place.at(axis.direction());
    const auto is_held = [&](int end) {
      return all_sides ? !axis.is_periodic() : axis.sides.at(end) == Side::fixed;
    };
    if (is_held(0)) distance = std::min(distance, x - axis.points()[depth]);
    if (is_held(1)) distance = std::min(distance, axis.points()[axis.size() - 1 - depth] - x);
  }
  return std::max(distance, 0.0);
}

class EdgeBlend : public SideBlend {
public:
  EdgeBlend(const ResolvedGeometry& geometry, const Slab& edge, const ValueLocations& locations,
            const std::vector<Symmetry>& group, const BlendOptions& options);
  void apply(Field& field, const Formula& boundary) const override;
  [[nodiscard]] SideDepartures measure(const Field& field, const Formula& boundary) const override;

private:
  [[nodiscard]] Point point(Index p) const {
    return locations_.point(0, locations_.own(0).begin + p);
  }
  /// The prescribed values of a component at `held_`.
  [[nodiscard]] std::vector<double> targets(int c, const Formula& boundary) const;

  const ValueLocations& locations_;
  std::unique_ptr<SideBlend> box_;
  std::vector<Index> held_;  ///< Those of this rank's points that are on the edge.
  Stencil weights_;          ///< Maps the edge's points on all ranks to this rank's points.
};

EdgeBlend::EdgeBlend(const ResolvedGeometry& geometry, const Slab& edge,
                     const ValueLocations& locations, const std::vector<Symmetry>& group,
                     const BlendOptions& options)
    : locations_(locations), box_(grid_blend(geometry, locations, group, options)) {
  std::vector<double> coordinates;
  for (Index p = 0; p < edge.size(); ++p) {
    if (edge.values()[p] == 0) continue;
    held_.push_back(p);
    std::ranges::copy(point(p), std::back_inserter(coordinates));
  }
  coordinates = locations.comm().concatenate(coordinates);
  const Index columns = std::ssize(coordinates) / 3;
  std::vector<Point> points;
  std::vector<Index> owners;
  for (Index k = 0; k < columns; ++k) {
    points.push_back({coordinates[3 * k], coordinates[3 * k + 1], coordinates[3 * k + 2]});
    owners.push_back(k);
  }
  add_images(locations, points, owners);
  const PointTree tree(std::move(points));
  double width = INFINITY;
  for (const Axis& axis : locations.grid().axes)
    width = std::min(width, options.width * locations.extent().at(axis.direction()));

  std::vector<Stencil::Entry> entries;
  for (Index p = 0; p < edge.size(); ++p) {
    const std::size_t first = entries.size();
    add_shepard_weights(entries, p, point(p), tree, width);
    if (entries.size() == first) continue;
    // The box's own sides are blended first. This factor is 0 there, so that they stay exact, and 1
    // on the edge.
    const double to_edge = tree.nearest(point(p), 1, width)[0].first;
    const double to_box = geometry.has_side(Side::fixed)
                              ? distance_to_sides(locations.grid(), point(p), group.size() > 1)
                              : INFINITY;
    const double factor = to_edge == 0 ? 1 : 1 / (1 + std::pow(to_edge / to_box, 2));
    for (Stencil::Entry& entry : std::span(entries).subspan(first))
      entry = {p, owners[entry.column], factor * entry.value};
  }
  weights_ = Stencil(edge.size(), columns, std::move(entries));
}

std::vector<double> EdgeBlend::targets(int c, const Formula& boundary) const {
  std::vector<double> values;
  locations_.comm().fail_together([&] {
    for (const Index p : held_) values.push_back(finite_value(boundary, c, point(p), "boundary"));
  });
  return values;
}

void EdgeBlend::apply(Field& field, const Formula& boundary) const {
  box_->apply(field, boundary);
  for (int c = 0; c < locations_.components(); ++c) {
    const std::span<double> u = field[c].values();
    const std::vector<double> wanted = targets(c, boundary);
    std::vector<double> lack;
    for (std::size_t k = 0; k < held_.size(); ++k) lack.push_back(wanted[k] - u[held_[k]]);
    const std::vector<double> change = weights_ * locations_.comm().concatenate(lack);
    for (std::size_t p = 0; p < u.size(); ++p) u[p] += change[p];
    for (std::size_t k = 0; k < held_.size(); ++k) u[held_[k]] = wanted[k];
  }
}

SideDepartures EdgeBlend::measure(const Field& field, const Formula& boundary) const {
  SideDepartures result = box_->measure(field, boundary);
  for (int c = 0; c < locations_.components(); ++c) {
    const std::vector<double> wanted = targets(c, boundary);
    Departure local;
    for (std::size_t k = 0; k < held_.size(); ++k)
      local.include(wanted[k] - field[c].values()[held_[k]], [&] { return point(held_[k]); });
    result.boundary.merge(locations_.comm(), local);
  }
  result.prescribed_values += static_cast<double>(locations_.components() * weights_.columns());
  return result;
}

}  // namespace

std::unique_ptr<SideBlend> edge_blend(const ResolvedGeometry& geometry, const Slab& edge,
                                      const ValueLocations& locations,
                                      const std::vector<Symmetry>& group,
                                      const BlendOptions& options) {
  return std::make_unique<EdgeBlend>(geometry, edge, locations, group, options);
}

}  // namespace divfree
