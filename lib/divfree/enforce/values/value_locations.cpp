#include "divfree/enforce/values/value_locations.hpp"

#include <algorithm>
#include <array>

#include "divfree/base/error.hpp"

namespace divfree {

ValueLocations::ValueLocations(const Geometry& geometry, int components, bool is_vector)
    : comm_(geometry.comm()), grid_(geometry.resolved().grid) {
  if (geometry.domain() != nullptr) {
    place_on_grid(components, is_vector);
  } else {
    place_on_mesh(*geometry.mesh(), components, is_vector);
  }
}

void ValueLocations::place_on_grid(int components, bool is_vector) {
  lines_.resize(components);
  for (int c = 0; c < components; ++c) {
    shapes_.push_back(is_vector ? grid_.component_shape(c) : grid_.shape());
    if (is_vector) directions_.push_back(grid_.axes[c].direction());
    for (int a = 0; a < grid_.dimension(); ++a)
      lines_[c].push_back(is_vector ? grid_.positions(c, a) : grid_.axes[a].points());
  }
  for (int a = 0; a < grid_.dimension(); ++a) {
    const Axis& axis = grid_.axes[a];
    const double low = grid_.side_position(a, 0);
    double high = grid_.side_position(a, 1);
    // The box must span exactly one period. Distinct nodes end a step short of that, and centres
    // with a repeated end go a cell too far.
    if (axis.is_periodic() && !axis.repeated_end && grid_.location == Location::nodes)
      high += (axis.gap(0) + axis.gap(axis.size() - 2)) / 2;
    if (axis.repeated_end && grid_.location == Location::centres)
      high -= axis.width(axis.size() - 1);
    middle_.at(axis.direction()) = (low + high) / 2;
    extent_.at(axis.direction()) = high - low;
  }
}

void ValueLocations::place_on_mesh(const MeshDomain& mesh, int components, bool is_vector) {
  shapes_.assign(components, mesh.shape);
  first_mesh_point_ = own(0).begin;
  for (int c = 0; is_vector && c < components; ++c) directions_.push_back(c);
  mesh_points_ = mesh.to_slabs()(mesh.positions());
  for (int d = 0; d < 3; ++d) {
    middle_.at(d) = (mesh.box[0].at(d) + mesh.box[1].at(d)) / 2;
    extent_.at(d) = mesh.box[1].at(d) - mesh.box[0].at(d);
  }
}

Range ValueLocations::own(int c) const {
  const Range planes = even_share(shapes_[c][0], comm_.size(), comm_.rank());
  const Index plane = shapes_[c][1] * shapes_[c][2];
  return {planes.begin * plane, planes.end * plane};
}

Point ValueLocations::point(int c, Index position) const {
  if (grid_.axes.empty()) return mesh_points_[position - first_mesh_point_];
  Point place{};
  for (int a = grid_.dimension(); a-- > 0; position /= shapes_[c][a])
    place[grid_.axes[a].direction()] = lines_[c][a][position % shapes_[c][a]];
  return place;
}

void Departure::merge(const Comm& comm, const Departure& local) {
  const std::vector<double> all =
      comm.concatenate(std::array{local.value, local.place[0], local.place[1], local.place[2]});
  for (std::size_t k = 0; k < all.size(); k += 4)
    include(all[k], [&] { return Point{all[k + 1], all[k + 2], all[k + 3]}; });
}

double finite_value(const Formula& formula, int component, const Point& point, const char* option) {
  const double value = formula(component, point);
  if (!std::isfinite(value)) {
    refuse("{} is not finite at ({:.6g}, {:.6g}, {:.6g}). Give an expression that is",
           Option{option}, point[0], point[1], point[2]);
  }
  return value;
}

}  // namespace divfree
