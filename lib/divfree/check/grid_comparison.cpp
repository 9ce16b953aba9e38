#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/arrays/gather.hpp"
#include "divfree/base/vectorised.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/operators/grid/state_window.hpp"
#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {
namespace {

/// A rank's values of one component, followed by the first plane of the next rank.
struct Extended {
  std::span<const double> own;
  std::vector<double> next_plane;

  [[nodiscard]] const double* at(Index position) const {
    return position < std::ssize(own) ? &own[position] : &next_plane[position - std::ssize(own)];
  }
};

/// The slope at a wall is taken between the wall's node and the next. Where no value lies on the
/// wall, it is taken from 0 there to the first value.
struct WallSlope {
  Index position;
  Index stride;  ///< The step to the second node, or 0 if there is only one value.
  double inverse_distance;
};

/// A line along the last axis, in a field, in its base, and in the flags of the values that count.
struct Line {
  const double* field;
  const double* base;
  const double* counted;
};

/// Takes slopes between neighbours along each grid line, but not across the seam of a periodic one.
class GridComparison final : public FieldComparison {
public:
  GridComparison(const Domain& domain, const Slab* states, Field counted)
      : grid_(domain.grid()), counted_(std::move(counted)) {
    for (int a = 0; a < grid_.dimension(); ++a)
      length_ = std::max(length_, grid_.side_position(a, 1) - grid_.side_position(a, 0));
    std::optional<StateWindow> window;
    if (states != nullptr) window.emplace(domain, states);
    Index values = 0;
    Index slopes = 0;
    Index wall_slopes = 0;
    for (int c = 0; c < grid_.dimension(); ++c) {
      Component& part = components_.emplace_back(lay_out(domain.comm(), c));
      if (!counted_.empty()) part.counted = part.extend(counted_[c]);
      for (int a = 0; a < grid_.dimension(); ++a) {
        slopes += count_slopes(part, a);
        if (a == c) continue;
        add_noslip_sides(part, a);
        if (window) add_obstacle_walls(part, c, a, *window);
      }
      values += counted_.empty() ? part.size() : std::ranges::count(counted_[c].values(), 1);
      wall_slopes += std::ssize(part.walls);
    }
    count_terms(domain.comm(), values, slopes, wall_slopes);
  }

private:
  /// How this rank's values of one component lie, and which of them have a slope at a wall.
  struct Component {
    Shape shape;
    Shape strides;
    Range planes;
    /// For each axis, `length_` over the distance to the next value. It is 0 for the last value.
    std::array<std::vector<double>, 3> inverse_steps;
    std::optional<Gather> next_plane;  ///< Fetches the next rank's first plane, if there are ranks.
    Extended counted;
    std::vector<WallSlope> walls;

    [[nodiscard]] Index size() const { return planes.size() * strides[0]; }
    [[nodiscard]] Index index(Index position, int a) const {
      return a == 0 ? planes.begin + position / strides[0] : position / strides.at(a) % shape.at(a);
    }
    [[nodiscard]] bool is_active(Index position) const {
      return counted.own.empty() || *counted.at(position) > 0;
    }
    /// Calls visit(position, index) for each active value.
    template <class Visit>
    void for_each_active(const Visit& visit) const {
      Index p = 0;
      for (Index i = planes.begin; i < planes.end; ++i) {
        for (Index j = 0; j < shape[1]; ++j) {
          for (Index k = 0; k < shape[2]; ++k, ++p) {
            if (is_active(p)) visit(p, Shape{i, j, k});
          }
        }
      }
    }
    [[nodiscard]] Extended extend(const Slab& values) const {
      return {values.values(), next_plane ? (*next_plane)(values) : std::vector<double>()};
    }
  };

  [[nodiscard]] Component lay_out(const Comm& comm, int c) const {
    const Shape shape = grid_.component_shape(c);
    Component part{.shape = shape,
                   .strides = {shape[1] * shape[2], shape[2], 1},
                   .planes = even_share(shape[0], comm.size(), comm.rank())};
    for (int a = 0; a < grid_.dimension(); ++a) {
      const std::vector<double> places = grid_.positions(c, a);
      for (std::size_t i = 1; i < places.size(); ++i)
        part.inverse_steps.at(a).push_back(length_ / (places[i] - places[i - 1]));
      part.inverse_steps.at(a).push_back(0);
    }
    if (comm.size() == 1) return part;
    const bool has_next = !part.planes.empty() && part.planes.end < shape[0];
    std::vector<Index> positions(has_next ? part.strides[0] : 0);
    std::iota(positions.begin(), positions.end(), part.planes.end * part.strides[0]);
    part.next_plane.emplace(comm, shape, positions);
    return part;
  }

  [[nodiscard]] Index count_slopes(const Component& part, int a) const {
    if (counted_.empty()) {
      return a == 0 ? part.planes.intersect({0, part.shape[0] - 1}).size() * part.strides[0]
                    : part.size() / part.shape.at(a) * (part.shape.at(a) - 1);
    }
    Index slopes = 0;
    part.for_each_active([&](Index p, const Shape& index) {
      if (index.at(a) + 1 < part.shape.at(a) && part.is_active(p + part.strides.at(a))) ++slopes;
    });
    return slopes;
  }

  void add_noslip_sides(Component& part, int a) const {
    const Axis& axis = grid_.axes[a];
    const bool on_nodes = grid_.location == Location::nodes;
    const Index stride = part.strides.at(a);
    for (const int end : {0, 1}) {
      const Index i = end * (axis.size() - (on_nodes ? 2 : 1));
      if (axis.sides.at(end) != Side::noslip || (a == 0 && !part.planes.contains(i))) continue;
      const double distance =
          on_nodes ? axis.gap(i) : std::abs(axis.points()[i] - grid_.side_position(a, end));
      for (Index first = (a == 0 ? i - part.planes.begin : i) * stride; first < part.size();
           first += axis.size() * stride) {
        for (Index p = first; p < first + stride; ++p) {
          if (part.is_active(p) && (!on_nodes || part.is_active(p + stride)))
            part.walls.push_back({p, on_nodes ? stride : 0, length_ / distance});
        }
      }
    }
  }

  /// If a value of component c has a blocked neighbour along axis a, a wall is half a cell away.
  void add_obstacle_walls(Component& part, int c, int a, const StateWindow& window) const {
    const bool on_faces = grid_.location == Location::faces;
    const Index to_other = grid_.axes[c].faces == Faces::high ? 1 : -1;
    part.for_each_active([&](Index p, const Shape& index) {
      for (const Index step : {-1, 1}) {
        const auto is_blocked = [&](Index along_c) {
          const auto at = [&](int b) { return index[b] + (b == a ? step : b == c ? along_c : 0); };
          return is_behind_wall(window[{at(0), at(1), at(2)}]);
        };
        // A face has a cell on each side.
        if (is_blocked(0) || (on_faces && is_blocked(to_other)))
          part.walls.push_back({p, 0, length_ / (grid_.axes[a].width(index.at(a)) / 2)});
      }
    });
  }

  /// Adds a line's values, its slopes along itself, and those to the next line along each of the
  /// `others` axes. Returns the square of its largest difference.
  template <bool masked, std::size_t others>
  static double add_line(Line line, std::span<const double> along, std::array<Line, others> next,
                         std::array<double, others> across, double unit, Sums& sums) {
    double changes = 0;
    double values = 0;
    double change_slopes = 0;
    double slopes = 0;
    double largest = 0;
    // The last value has none after it, and so is compared with itself.
    const Index last = std::ssize(along) - 1;
    for (const Range part : {Range{0, last}, Range{last, last + 1}}) {
      const Index shift = part.begin < last ? 1 : 0;
#pragma omp simd reduction(+ : changes, values, change_slopes, slopes) reduction(max : largest)
      for (Index k = part.begin; k < part.end; ++k) {
        const double base = line.base[k];
        const double change = line.field[k] - base;
        const bool counts = !masked || line.counted[k] > 0;
        const auto square = [unit](double value, double factor, bool is_kept) {
          const double scaled = value * unit * factor;
          return is_kept ? scaled * scaled : 0;
        };
        const double own = square(change, 1, counts);
        largest = own > largest ? own : largest;
        changes += own;
        values += square(base, 1, counts);
        const auto add_slope = [&](const Line& to, Index at, double inverse_step) {
          const bool both_count = !masked || (counts && to.counted[at] > 0);
          change_slopes += square(to.field[at] - to.base[at] - change, inverse_step, both_count);
          slopes += square(to.base[at] - base, inverse_step, both_count);
        };
        add_slope(line, k + shift, along[k]);
        add_slope(next[0], k, across[0]);
        if constexpr (others == 2) add_slope(next[1], k, across[1]);
      }
    }
    sums.values = {sums.values.difference + changes, sums.values.base + values};
    sums.gradients = {sums.gradients.difference + change_slopes, sums.gradients.base + slopes};
    return largest;
  }

  /// Adds all lines of a component, and returns the position of that with the largest difference.
  template <bool masked, std::size_t others>
  static Index add_lines(const Component& part, const Extended& field, const Extended& base,
                         double unit, Sums& sums) {
    const auto line = [&](Index p) {
      return Line{field.at(p), base.at(p), masked ? part.counted.at(p) : nullptr};
    };
    const std::vector<double>& along = part.inverse_steps[others];
    double largest = 0;
    Index worst = 0;
    vectorised([&](auto /*width*/) {
      Index p = 0;
      for (Index i = part.planes.begin; i < part.planes.end; ++i) {
        for (Index j = 0; j < (others == 2 ? part.shape[1] : 1); ++j, p += std::ssize(along)) {
          std::array<Line, others> next{};
          std::array<double, others> across{};
          for (std::size_t a = 0; a < others; ++a) {
            across[a] = part.inverse_steps[a][a == 0 ? i : j];
            next[a] = line(across[a] > 0 ? p + part.strides[a] : p);
          }
          const double own = add_line<masked>(line(p), along, next, across, unit, sums);
          if (own > largest) std::tie(largest, worst) = std::pair(own, p);
        }
      }
    });
    return worst;
  }

  /// On a sphere each value weighs by its area, relative to the mean area. Otherwise the crowded
  /// points near the poles would decide.
  [[nodiscard]] Squares add_by_area(Squares squares, int c, const Extended& field,
                                    const Extended& base, double unit) const {
    const int up = grid_.curved_axis();
    const Component& part = components_[c];
    std::vector<double> roots = grid_.volume_factors(up, grid_.location == Location::nodes);
    const double mean = std::reduce(roots.begin(), roots.end()) / static_cast<double>(roots.size());
    for (double& root : roots) root = unit * std::sqrt(root / mean);
    roots.push_back(roots.back());  // For the last face, if values are on faces.
    for (Index p = 0; p < part.size(); ++p) {
      const double root = roots[part.index(p, up)];
      if (part.is_active(p)) squares.add(root * (field.own[p] - base.own[p]), root * base.own[p]);
    }
    return squares;
  }

  [[nodiscard]] Sums sum(const Field& field, const Field& base, double unit) const override {
    const auto add_all = grid_.dimension() == 2
                             ? (counted_.empty() ? add_lines<false, 1> : add_lines<true, 1>)
                             : (counted_.empty() ? add_lines<false, 2> : add_lines<true, 2>);
    Sums sums;
    for (int c = 0; c < grid_.dimension(); ++c) {
      const Component& part = components_[c];
      const Extended own = part.extend(field[c]);
      const Extended from = part.extend(base[c]);
      if (part.size() == 0) continue;
      const auto change = [&](Index p) { return *own.at(p) - *from.at(p); };
      const Squares before = sums.values;
      const Index line = add_all(part, own, from, unit, sums);
      if (grid_.metric.is_sphere()) sums.values = add_by_area(before, c, own, from, unit);
      Index worst = -1;
      for (Index p = line; p < line + part.shape.at(grid_.dimension() - 1); ++p) {
        if (part.is_active(p) && std::abs(change(p)) > sums.largest.value)
          std::tie(sums.largest.value, worst) = std::pair(std::abs(change(p)), p);
      }
      if (worst >= 0) sums.largest.place = place(c, worst);
      for (const auto& [p, stride, inverse_distance] : part.walls) {
        const double rise = change(p) - (stride > 0 ? change(p + stride) : 0);
        const double base_rise = *from.at(p) - (stride > 0 ? *from.at(p + stride) : 0);
        sums.shear.add(rise * unit * inverse_distance, base_rise * unit * inverse_distance);
      }
    }
    return sums;
  }

  [[nodiscard]] Point place(int c, Index position) const {
    Point point{};
    for (int a = 0; a < grid_.dimension(); ++a) {
      point.at(grid_.axes[a].direction()) =
          grid_.positions(c, a)[components_[c].index(position, a)];
    }
    return point;
  }

  Grid grid_;
  Field counted_;
  std::vector<Component> components_;
};

}  // namespace

std::unique_ptr<FieldComparison> grid_comparison(const Domain& domain, const Slab* states,
                                                 Field counted) {
  return std::make_unique<GridComparison>(domain, states, std::move(counted));
}

}  // namespace divfree
