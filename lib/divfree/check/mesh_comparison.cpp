#include <algorithm>
#include <cmath>

#include "divfree/arrays/gather.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Takes slopes along the simplices' edges, or between the centres of cells that share a face.
class MeshComparison final : public FieldComparison {
public:
  MeshComparison(const MeshDomain& domain, const Slab& counted) {
    const HeldItems& held = domain.held_values();
    length_ = std::ranges::max(domain.box[1] - domain.box[0]);
    places_ = domain.positions();
    for (const auto& [low, high] : domain.neighbours()) {
      const double distance = length(domain.mesh.wrap(places_[high] - places_[low]));
      if (held.owns(low) && distance > 0) slopes_.push_back({low, high, length_ / distance});
    }
    for (const BoundaryFace& face : domain.boundary) {
      const bool is_own = held.owns(domain.on_nodes() ? face.nodes[0] : face.cell);
      if (is_own && domain.sides[face.side].kind == Side::noslip && length(face.area) > 0)
        add_wall(domain, face);
    }
    std::vector<Index> numbers(held.size());
    for (Index value = 0; value < held.size(); ++value) numbers[value] = held.number(value);
    fetch_.emplace(counted.comm(), domain.shape, numbers);
    places_ = domain.to_slabs()(std::move(places_));
    for (Index p = 0; p < counted.size(); ++p) {
      if (counted.values()[p] > 0) counted_.push_back(p);
    }
    const Index dimension = domain.mesh.dimension;
    count_terms(counted.comm(), dimension * std::ssize(counted_), dimension * std::ssize(slopes_),
                (dimension - 1) * std::ssize(walls_));
  }

private:
  struct Slope {
    Index from, to;
    double inverse_distance;
  };
  /// The derivative along the normal is a weighted sum of values.
  struct Wall {
    Point normal;
    std::vector<std::pair<Index, double>> terms;
  };

  /// With values on nodes, the slope is that of the simplex on the face. With values on cells, it
  /// runs from 0 on the wall to the value at the cell's centre.
  void add_wall(const MeshDomain& domain, const BoundaryFace& face) {
    Wall wall{1 / length(face.area) * face.area, {}};
    if (!domain.on_nodes()) {
      const Point offset =
          domain.mesh.wrap(domain.centre(domain.corners(face)) - domain.position(face.cell));
      if (const double distance = std::abs(inner(offset, wall.normal)); distance > 0)
        wall.terms.emplace_back(face.cell, length_ / distance);
    } else {
      for (const Simplex& simplex :
           std::ranges::equal_range(domain.simplices, face.cell, {}, &Simplex::cell)) {
        const std::span<const Index> corners = domain.corners(simplex);
        const auto is_corner = [&](Index node) { return std::ranges::count(corners, node) > 0; };
        const double volume = signed_volume(domain.mesh, simplex);
        if (!std::ranges::all_of(domain.corners(face), is_corner) || volume == 0) continue;
        const std::array<Point, 4> gradients = integrated_gradients(domain.mesh, simplex);
        for (std::size_t k = 0; k < corners.size(); ++k) {
          wall.terms.emplace_back(corners[k],
                                  length_ * inner(gradients.at(k), wall.normal) / volume);
        }
      }
    }
    if (!wall.terms.empty()) walls_.push_back(std::move(wall));
  }

  [[nodiscard]] Sums sum(const Field& field, const Field& base, double unit) const override {
    Sums sums;
    std::vector<Point> wall_changes(walls_.size());
    std::vector<Point> wall_slopes(walls_.size());
    for (std::size_t c = 0; c < field.size(); ++c) {
      for (const Index p : counted_) {
        const double change = field[c].values()[p] - base[c].values()[p];
        sums.values.add(change * unit, base[c].values()[p] * unit);
        if (std::abs(change) > sums.largest.value) sums.largest = {std::abs(change), places_[p]};
      }
      const std::vector<double> values = (*fetch_)(field[c]);
      const std::vector<double> from = (*fetch_)(base[c]);
      const auto change = [&](Index at) { return values[at] - from[at]; };
      for (const auto& [low, high, inverse_distance] : slopes_) {
        sums.gradients.add((change(high) - change(low)) * unit * inverse_distance,
                           (from[high] - from[low]) * unit * inverse_distance);
      }
      for (std::size_t w = 0; w < walls_.size(); ++w) {
        for (const auto& [at, weight] : walls_[w].terms) {
          wall_changes[w].at(c) += change(at) * unit * weight;
          wall_slopes[w].at(c) += from[at] * unit * weight;
        }
      }
    }
    for (std::size_t w = 0; w < walls_.size(); ++w) {
      sums.shear.add(length(cross(wall_changes[w], walls_[w].normal)),
                     length(cross(wall_slopes[w], walls_[w].normal)));
    }
    return sums;
  }

  // The first two are of this rank's slab, and the next two of the held values.
  std::vector<Point> places_;
  std::vector<Index> counted_;
  std::vector<Slope> slopes_;
  std::vector<Wall> walls_;
  std::optional<Gather> fetch_;  ///< Fetches the held values.
};

}  // namespace

std::unique_ptr<FieldComparison> mesh_comparison(const MeshDomain& domain, const Slab& counted) {
  return std::make_unique<MeshComparison>(domain, counted);
}

}  // namespace divfree
