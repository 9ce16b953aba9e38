#include "divfree/geometry/triangulation/alpha_shape.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <Eigen/Geometry>

#include "divfree/geometry/triangulation/lattice_cells.hpp"

namespace divfree {
namespace {

using Vector = Eigen::Vector3d;
constexpr double infinity = std::numeric_limits<double>::infinity();

// The numbers in this file are empirical. The "gap" of a simplex is the largest widest_gaps value
// at its nodes, and its "ball" is the one through its nodes, which holds no point.

double mean(const DelaunayCell& simplex, const std::vector<double>& values) {
  double sum = 0;
  for (const int node : simplex.corners()) sum += values[node];
  return sum / simplex.size;
}

/// Returns, for each point, the radius of the largest empty ball that sampling alone would leave
/// near it.
///
/// That radius is a multiple of a local unit of length, the smallest circumradius at the point.
/// Unlike the distance to the nearest neighbour, this unit does not shrink on densely sampled walls
/// or in stretched cells. Its scatter distinguishes a regular cloud, in which small holes stand
/// out, from a random cloud, which has wide gaps by chance.
std::vector<double> widest_gaps(const Cloud& cloud, const std::vector<DelaunayCell>& simplices) {
  std::vector<double> unit(cloud.size(), infinity);
  for (const DelaunayCell& simplex : simplices) {
    for (const int node : simplex.corners()) unit[node] = std::min(unit[node], simplex.radius);
  }
  // The units are averaged as logarithms, so that steady grading cancels and one huge radius has
  // little effect.
  for (double& value : unit) value = value < infinity ? std::log(value) : 0;
  const auto smooth = [&](std::vector<double> values, int rounds) {
    for (int round = 0; round < rounds; ++round) {
      std::vector<double> sums(cloud.size());
      std::vector<int> counts(cloud.size());
      for (const DelaunayCell& simplex : simplices) {
        const double value = mean(simplex, values);
        for (const int node : simplex.corners()) {
          sums[node] += value;
          ++counts[node];
        }
      }
      for (Index i = 0; i < cloud.size(); ++i) values[i] = sums[i] / std::max(counts[i], 1);
    }
    return values;
  };
  const bool is_2d = cloud.dimension == 2;
  std::vector<double> gaps = smooth(unit, is_2d ? 4 : 2);
  std::vector<double> scatter = smooth(unit, 1);
  for (Index i = 0; i < cloud.size(); ++i) scatter[i] = std::abs(scatter[i] - unit[i]);
  scatter = smooth(scatter, is_2d ? 6 : 3);
  std::vector<double> sorted = scatter;
  std::ranges::nth_element(sorted, sorted.begin() + cloud.size() / 2);
  // The gaps of a regular cloud stay below regular_ratio units. Those of uniform random points stay
  // below random_ratio units, and the logarithm of their unit scatters by random_scatter.
  constexpr double regular_ratio = 1.8;
  const double random_ratio = is_2d ? 7 : 3.8;
  const double random_scatter = is_2d ? 0.18 : 0.11;
  // A thinned lattice has gaps by chance too, though its unit hardly scatters.
  const double typical =
      std::max(sorted[cloud.size() / 2], is_thinned_lattice(cloud) ? random_scatter / 2 : 0);
  for (Index i = 0; i < cloud.size(); ++i) {
    const double disorder = std::min(std::max(scatter[i], typical) / random_scatter, 1.0);
    gaps[i] = std::exp(gaps[i]) * std::lerp(regular_ratio, random_ratio, disorder);
  }
  return gaps;
}

double largest(const DelaunayCell& simplex, const std::vector<double>& values) {
  double result = 0;
  for (const int node : simplex.corners()) result = std::max(result, values[node]);
  return result;
}

/// Returns, for each point, the largest value at that point or one edge away from it.
std::vector<double> dilate(const std::vector<double>& values,
                           const std::vector<DelaunayCell>& simplices) {
  std::vector<double> result = values;
  for (const DelaunayCell& simplex : simplices) {
    const double value = largest(simplex, values);
    for (const int node : simplex.corners()) result[node] = std::max(result[node], value);
  }
  return result;
}

/// Starts from all Delaunay simplices, and removes those that lie outside the sampled domain.
class Carving {
public:
  Carving(const Cloud& cloud, const std::vector<DelaunayCell>& simplices)
      : cloud_(cloud), simplices_(simplices), kept_(simplices.size(), true) {}

  /// Removes the simplices whose balls are too wide to come from sampling, starting in holes and at
  /// the convex hull.
  void open_voids() {
    const std::vector<double> gaps = widest_gaps(cloud_, simplices_);
    const auto gap = [&](const DelaunayCell& s) { return largest(s, gaps); };
    // Where the density jumps, a hole must also be wide for the sparser side.
    const std::vector<double> nearby = dilate(dilate(gaps, simplices_), simplices_);
    const auto bulges = [&](const DelaunayCell& s) { return bulges_through_side(s, 0.3 * gap(s)); };
    // A flat simplex along a side of the bounding box has a wide ball, but belongs to the domain.
    const auto fills_side = [&](const DelaunayCell& s) {
      return depth(s) <= gap(s) && bulges(s) && edge_range(s).second <= 1.5 * gap(s);
    };
    std::vector<int> front;
    for (int i = 0; i < std::ssize(simplices_); ++i) {
      const DelaunayCell& s = simplices_[i];
      if (s.radius <= gap(s) || fills_side(s)) continue;
      bool open = depth(s) > std::max(gap(s), 0.65 * largest(s, nearby));
      for (int k = 0; k < s.size; ++k) open = open || (s.neighbours[k] < 0 && !on_box(s, k));
      if (open) front.push_back(i);
    }
    for (const int i : front) kept_[i] = false;
    spread(front, [&](const DelaunayCell& s, int face) {
      if (fills_side(s)) return false;
      // The simplices of a round hole share one ball, so they are removed together.
      const Vector removed_centre(simplices_[s.neighbours[face]].centre.data());
      if ((Vector(s.centre.data()) - removed_centre).norm() < 0.02 * s.radius) return true;
      // A simplex with a narrower ball is a corner of the same void if the ball's centre lies on
      // the void's side of the face.
      return s.radius > gap(s) ||
             (s.radius > 0.6 * gap(s) && height(s, face, s.centre) < 0 && !bulges(s));
    });
  }

  /// Removes flat simplices from the boundary, where they would make its nodes count as inner
  /// nodes.
  void peel_flat() {
    const auto flat = [&](const DelaunayCell& s, int face) {
      if (on_box(s, face) && volume(s, cloud_.points) != 0) return false;
      double lowest = infinity;
      for (int k = 0; k < s.size; ++k) {
        lowest = std::min(lowest, std::abs(height(s, k, cloud_.points[s.nodes[k]])));
      }
      return lowest < 1e-3 * edge_range(s).first;
    };
    std::vector<int> front;
    for (int i = 0; i < std::ssize(simplices_); ++i) {
      const DelaunayCell& s = simplices_[i];
      for (int k = 0; k < s.size && kept_[i]; ++k) {
        if ((s.neighbours[k] >= 0 && kept_[s.neighbours[k]]) || !flat(s, k)) continue;
        kept_[i] = false;
        front.push_back(i);
      }
    }
    spread(front, flat);
  }

  /// Removes the simplices of nodes that have no volume around them.
  void drop_empty_nodes() {
    for (bool changed = true; changed;) {
      changed = false;
      std::vector<double> around(cloud_.size());
      for (int i = 0; i < std::ssize(simplices_); ++i) {
        const double size = kept_[i] ? volume(simplices_[i], cloud_.points) : 0;
        for (const int node : simplices_[i].corners()) around[node] += size;
      }
      for (int i = 0; i < std::ssize(simplices_); ++i) {
        for (const int node : simplices_[i].corners()) {
          if (!kept_[i] || around[node] > 0) continue;
          kept_[i] = false;
          changed = true;
        }
      }
    }
  }

  /// Removes small groups of simplices that share no face with the rest.
  void drop_small_groups() {
    std::vector<bool> seen(simplices_.size());
    for (int first = 0; first < std::ssize(simplices_); ++first) {
      if (seen[first] || !kept_[first]) continue;
      std::vector<int> group{first};
      seen[first] = true;
      for (Index next = 0; next < std::ssize(group); ++next) {
        const DelaunayCell& s = simplices_[group[next]];
        for (const int i : std::span(s.neighbours).first(s.size)) {
          if (i < 0 || seen[i] || !kept_[i]) continue;
          seen[i] = true;
          group.push_back(i);
        }
      }
      if (std::ssize(group) >= std::min<Index>(30, std::ssize(simplices_) / 20)) continue;
      for (const int i : group) kept_[i] = false;
    }
  }

  [[nodiscard]] const std::vector<bool>& kept() const { return kept_; }

private:
  /// Spreads the removal outwards from the simplices in `front`, which are already removed. A
  /// neighbour is removed in turn if gives_way(neighbour, its newly exposed face) is true.
  void spread(std::vector<int> front, const auto& gives_way) {
    while (!front.empty()) {
      const int from = front.back();
      front.pop_back();
      for (const int i : std::span(simplices_[from].neighbours).first(simplices_[from].size)) {
        if (i < 0 || !kept_[i]) continue;
        const DelaunayCell& s = simplices_[i];
        if (!gives_way(s, std::ranges::find(s.neighbours, from) - s.neighbours.begin())) continue;
        kept_[i] = false;
        front.push_back(i);
      }
    }
  }

  [[nodiscard]] Vector corner(const DelaunayCell& s, int k) const {
    return Vector(cloud_.points[s.nodes[k % s.size]].data());
  }

  /// Returns the height of p over a face, which is positive towards the opposite node.
  [[nodiscard]] double height(const DelaunayCell& s, int face, const Point& p) const {
    const Vector base = corner(s, face + 1);
    const Vector across = s.size == 3 ? Vector(0, 0, 1) : Vector(corner(s, face + 3) - base);
    const Vector normal = (corner(s, face + 2) - base).cross(across).normalized();
    return normal.dot(Vector(p.data()) - base) * (normal.dot(corner(s, face) - base) < 0 ? -1 : 1);
  }

  /// Returns the lengths of the shortest and the longest edge.
  [[nodiscard]] std::pair<double, double> edge_range(const DelaunayCell& s) const {
    std::pair range{infinity, 0.0};
    for (int k = 0; k < s.size; ++k) {
      for (int l = 0; l < k; ++l) {
        const double length = (corner(s, k) - corner(s, l)).norm();
        range = {std::min(range.first, length), std::max(range.second, length)};
      }
    }
    return range;
  }

  /// Whether every node of a face lies on some side of the bounding box.
  [[nodiscard]] bool on_box(const DelaunayCell& s, int face) const {
    for (int k = 0; k < s.size; ++k) {
      if (k != face && cloud_.sides[s.nodes[k]] == 0) return false;
    }
    return true;
  }

  /// Whether the ball's centre lies beyond a side of the bounding box that is within `near` of a
  /// node.
  [[nodiscard]] bool bulges_through_side(const DelaunayCell& s, double near) const {
    for (int a = 0; a < cloud_.dimension; ++a) {
      for (const int node : s.corners()) {
        const double x = cloud_.points[node][a];
        if (s.centre[a] < 0 && x < near) return true;
        if (s.centre[a] > cloud_.extent[a] && x > cloud_.extent[a] - near) return true;
      }
    }
    return false;
  }

  /// Returns the ball's radius, reduced if the ball leaves the bounding box, where no point could
  /// lie. The factor is 0.7 because half a disc has the area of a disc of 0.7 times its radius.
  [[nodiscard]] double depth(const DelaunayCell& s) const {
    double inside = infinity;
    Vector outside = Vector::Zero();
    for (int a = 0; a < cloud_.dimension; ++a) {
      const double margin = std::min(s.centre[a], cloud_.extent[a] - s.centre[a]);
      inside = std::min(inside, std::max(margin, 0.0));
      outside[a] = std::min(margin, 0.0);
    }
    return std::min(s.radius, 0.7 * (s.radius + inside - outside.norm()));
  }

  const Cloud& cloud_;
  const std::vector<DelaunayCell>& simplices_;
  std::vector<bool> kept_;
};

}  // namespace

std::vector<bool> alpha_shape(const Cloud& cloud, const std::vector<DelaunayCell>& simplices) {
  Carving carving(cloud, simplices);
  carving.open_voids();
  carving.peel_flat();
  carving.drop_small_groups();
  carving.drop_empty_nodes();
  return carving.kept();
}

}  // namespace divfree
