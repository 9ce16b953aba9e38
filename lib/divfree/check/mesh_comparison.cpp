#include <algorithm>
#include <cmath>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/gather.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Takes slopes along the simplices' edges, or between the centres of cells that share a face.
class MeshComparison final : public FieldComparison {
public:
  MeshComparison(const MeshDomain& domain, const Slab& counted)
      : own_(FlatLayout(counted.comm(), {domain.shape}).own()) {
    length_ = std::ranges::max(domain.box[1] - domain.box[0]);
    for (Index p = 0; p < own_.size(); ++p) {
      places_.push_back(domain.position(own_.begin + p));
      if (counted.values()[p] > 0) counted_.push_back(p);
    }
    for (const auto& [low, high] : domain.neighbours(own_)) {
      const Point far = own_.contains(high) ? places_[high - own_.begin] : domain.position(high);
      const double distance = length(domain.mesh.wrap(far - places_[low - own_.begin]));
      if (distance > 0) slopes_.push_back({slot(low), slot(high), length_ / distance});
    }
    for (const BoundaryFace& face : domain.boundary) {
      const bool is_own = own_.contains(domain.on_nodes() ? face.nodes[0] : face.cell);
      if (is_own && domain.sides[face.side].kind == Side::noslip && length(face.area) > 0)
        add_wall(domain, face);
    }
    fetch_.emplace(counted.comm(), domain.shape, remote_);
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

  /// Where a value is found while summing. This rank's values come first, and then those that are
  /// fetched from other ranks; a value of another rank is added to those.
  Index slot(Index value) {
    if (own_.contains(value)) return value - own_.begin;
    remote_.push_back(value);
    return own_.size() + std::ssize(remote_) - 1;
  }

  /// With values on nodes, the slope is that of the simplex on the face. With values on cells, it
  /// runs from 0 on the wall to the value at the cell's centre.
  void add_wall(const MeshDomain& domain, const BoundaryFace& face) {
    Wall wall{1 / length(face.area) * face.area, {}};
    if (!domain.on_nodes()) {
      const Point offset =
          domain.mesh.wrap(domain.centre(domain.corners(face)) - domain.position(face.cell));
      if (const double distance = std::abs(inner(offset, wall.normal)); distance > 0)
        wall.terms.emplace_back(slot(face.cell), length_ / distance);
    } else {
      for (const Simplex& simplex :
           std::ranges::equal_range(domain.simplices, face.cell, {}, &Simplex::cell)) {
        const std::span<const Index> corners = domain.corners(simplex);
        const auto is_corner = [&](Index node) { return std::ranges::count(corners, node) > 0; };
        const double volume = signed_volume(domain.mesh, simplex);
        if (!std::ranges::all_of(domain.corners(face), is_corner) || volume == 0) continue;
        const std::array<Point, 4> gradients = integrated_gradients(domain.mesh, simplex);
        for (std::size_t k = 0; k < corners.size(); ++k) {
          wall.terms.emplace_back(slot(corners[k]),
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
      const auto reader = [&](const Slab& values) {
        return [own = values.values(), fetched = (*fetch_)(values)](Index at) {
          return at < std::ssize(own) ? own[at] : fetched[at - std::ssize(own)];
        };
      };
      const auto value = reader(field[c]);
      const auto from = reader(base[c]);
      const auto change = [&](Index at) { return value(at) - from(at); };
      for (const Index p : counted_) {
        sums.values.add(change(p) * unit, from(p) * unit);
        if (std::abs(change(p)) > sums.largest.value)
          sums.largest = {std::abs(change(p)), places_[p]};
      }
      for (const auto& [low, high, inverse_distance] : slopes_) {
        sums.gradients.add((change(high) - change(low)) * unit * inverse_distance,
                           (from(high) - from(low)) * unit * inverse_distance);
      }
      for (std::size_t w = 0; w < walls_.size(); ++w) {
        for (const auto& [at, weight] : walls_[w].terms) {
          wall_changes[w].at(c) += change(at) * unit * weight;
          wall_slopes[w].at(c) += from(at) * unit * weight;
        }
      }
    }
    for (std::size_t w = 0; w < walls_.size(); ++w) {
      sums.shear.add(length(cross(wall_changes[w], walls_[w].normal)),
                     length(cross(wall_slopes[w], walls_[w].normal)));
    }
    return sums;
  }

  Range own_;
  std::vector<Point> places_;
  std::vector<Index> counted_;
  std::vector<Slope> slopes_;
  std::vector<Wall> walls_;
  std::vector<Index> remote_;
  std::optional<Gather> fetch_;
};

}  // namespace

std::unique_ptr<FieldComparison> mesh_comparison(const MeshDomain& domain, const Slab& counted) {
  return std::make_unique<MeshComparison>(domain, counted);
}

}  // namespace divfree
