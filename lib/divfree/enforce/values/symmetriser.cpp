#include "divfree/enforce/values/symmetriser.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/geometry/point_tree.hpp"

namespace divfree {
namespace {

/// Points match within this part of the box, which allows for coordinates in float32.
constexpr double slack = 1e-6;

int axis_along(const Grid& grid, int direction) {
  return static_cast<int>(std::ranges::find(grid.axes, direction, &Axis::direction) -
                          grid.axes.begin());
}

/// A symmetry maps axis a onto some axis b. For each of a component's indices along a, this returns
/// the index of its image along b.
std::vector<Index> match_line(const ValueLocations& locations, const Symmetry& symmetry, int c,
                              int a) {
  const Grid& grid = locations.grid();
  const Axis& axis = grid.axes[a];
  const int d = symmetry.image(axis.direction());
  const int b = axis_along(grid, d);
  const Axis& other = grid.axes[b];
  const std::vector<double> from = grid.positions(c, a);
  const std::vector<double> to =
      grid.positions(symmetry.partner(c, locations.directions()).component, b);
  const double period = locations.extent().at(d);
  const double tolerance =
      std::min(slack * (period + std::abs(locations.middle().at(d))), other.gap(0) / 10);
  std::vector<Index> images;
  for (const double x : from) {
    const double image = locations.middle().at(d) +
                         symmetry.flip.at(d) * (x - locations.middle().at(axis.direction()));
    for (const double shift : {0.0, -period, period}) {
      const auto found = std::ranges::lower_bound(to, image + shift - tolerance);
      if (found != to.end() && *found <= image + shift + tolerance) {
        images.push_back(found - to.begin());
        break;
      }
      if (!other.is_periodic()) break;
    }
  }
  if (images.size() == to.size() && from.size() == to.size() &&
      axis.is_periodic() == other.is_periodic())
    return images;
  if (a == b) {
    refuse("the points along {} are not symmetric about the middle. Drop that axis from {}",
           axis.letter(), Option{"symmetry"});
  }
  refuse(
      "axes {} and {} differ in their points or in being periodic, so they cannot be exchanged. "
      "Drop that from {}",
      axis.letter(), other.letter(), Option{"symmetry"});
}

ImageMap grid_images(const ValueLocations& locations) {
  // Callers go through all positions for one symmetry and component at a time, so the map keeps the
  // matches of the latest pair.
  return
      [&locations, latest = std::pair(Symmetry{}, -1), lines = std::array<std::vector<Index>, 3>{}](
          const Symmetry& symmetry, int c, Index position) mutable {
        const Grid& grid = locations.grid();
        if (latest != std::pair(symmetry, c)) {
          for (int a = 0; a < grid.dimension(); ++a)
            lines[a] = match_line(locations, symmetry, c, a);
          latest = {symmetry, c};
        }
        Shape index{};
        for (int a = grid.dimension(); a-- > 0; position /= locations.shape(c)[a]) {
          index[axis_along(grid, symmetry.image(grid.axes[a].direction()))] =
              lines[a][position % locations.shape(c)[a]];
        }
        const Shape& shape = locations.shape(symmetry.partner(c, locations.directions()).component);
        return (index[0] * shape[1] + index[1]) * shape[2] + index[2];
      };
}

/// An image may be anywhere, so every rank gets the places of all values.
ImageMap mesh_images(const ValueLocations& locations, const MeshDomain& mesh) {
  const Route to_slabs = mesh.to_slabs();
  const std::vector<char> is_used = concatenate(mesh.comm(), to_slabs(used_values(mesh)));
  std::vector<Point> places = concatenate(mesh.comm(), to_slabs(mesh.positions()));
  std::vector<Index> used;
  std::vector<Point> points;
  for (Index p = 0; p < std::ssize(places); ++p) {
    if (is_used[p] != 0) points.push_back(places[used.emplace_back(p)]);
  }
  return [&locations, is_used, used, places = std::move(places),
          tree = PointTree(std::move(points))](const Symmetry& symmetry, int /*c*/,
                                               Index position) {
    if (is_used[position] == 0) return position;
    const Point& point = places[position];
    const auto found = tree.nearest(symmetry.image(point, locations.middle()), 1,
                                    slack * std::ranges::max(locations.extent()));
    if (found.empty()) {
      refuse(
          "the mesh is not symmetric: the value at ({:.6g}, {:.6g}, {:.6g}) has none at its image. "
          "Drop {}, or use a symmetric mesh",
          point[0], point[1], point[2], Option{"symmetry"});
    }
    return used[found[0].second];
  };
}

}  // namespace

ImageMap make_image_map(const Geometry& geometry, const ValueLocations& locations) {
  return geometry.domain() != nullptr ? grid_images(locations)
                                      : mesh_images(locations, *geometry.mesh());
}

Symmetriser::Symmetriser(const ValueLocations& locations, const std::vector<Symmetry>& group,
                         const ImageMap& image)
    : locations_(locations), images_(locations.components()) {
  for (int c = 0; c < locations.components(); ++c) {
    for (const Symmetry& symmetry : std::span(group).subspan(1)) {
      const Range own = locations.own(c);
      std::vector<Index> positions;
      locations.comm().fail_together([&] {
        for (Index p = own.begin; p < own.end; ++p) positions.push_back(image(symmetry, c, p));
      });
      const Symmetry::Partner partner = symmetry.partner(c, locations.directions());
      Gather gather(locations.comm(), locations.shape(partner.component), positions);
      images_[c].push_back({partner, std::move(positions), std::move(gather)});
    }
  }
}

void Symmetriser::apply(Field& field) const {
  if (images_[0].empty()) return;
  // Summing differences leaves a symmetric field as it is, to the last bit.
  Field means = copy_of(field);
  for (int c = 0; c < locations_.components(); ++c) {
    const std::span<const double> u = field[c].values();
    std::vector<double> sums(u.size());
    std::vector<int> members(u.size(), 1);
    for (const auto& [partner, positions, gather] : images_[c]) {
      const std::vector<double> values = gather(field[partner.component]);
      for (std::size_t p = 0; p < u.size(); ++p) {
        if (std::isnan(values[p])) continue;
        sums[p] += partner.factor * values[p] - u[p];
        ++members[p];
      }
    }
    for (std::size_t p = 0; p < u.size(); ++p) means[c].values()[p] += sums[p] / members[p];
  }
  // Values that are images of each other have means that differ by rounding. They all take the mean
  // of the first among them, so that the result is symmetric to the last bit.
  for (int c = 0; c < locations_.components(); ++c) {
    field[c].assign(means[c]);
    const std::span<double> v = field[c].values();
    std::vector<std::pair<int, Index>> first;
    const Range own = locations_.own(c);
    for (Index p = own.begin; p < own.end; ++p) first.emplace_back(c, p);
    for (const auto& [partner, positions, gather] : images_[c]) {
      const std::vector<double> values = gather(means[partner.component]);
      for (std::size_t p = 0; p < v.size(); ++p) {
        const std::pair member(partner.component, positions[p]);
        if (std::isnan(v[p]) || std::isnan(values[p]) || member > first[p]) continue;
        const double value = partner.factor * values[p];
        // A value that is its own image with the other sign is 0.
        v[p] = member == first[p] && value != v[p] ? 0 : value;
        first[p] = member;
      }
    }
  }
}

Departure Symmetriser::measure(const Field& field) const {
  Departure worst;
  for (int c = 0; c < locations_.components(); ++c) {
    for (const auto& [partner, positions, gather] : images_[c]) {
      const std::vector<double> values = gather(field[partner.component]);
      Departure local;
      for (Index p = 0; p < field[c].size(); ++p) {
        local.include(partner.factor * values[p] - field[c].values()[p],
                      [&] { return locations_.point(c, locations_.own(c).begin + p); });
      }
      worst.merge(locations_.comm(), local);
    }
  }
  return worst;
}

}  // namespace divfree
