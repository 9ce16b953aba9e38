#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/check/line_bundle.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"

namespace divfree {
namespace {

using Rule = Differences::Rule;

double norm(const std::vector<double>& weights) {
  return std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
}

/// The weights of one derivative along one axis. A side or a mask may shift a stencil, so there are
/// weights for every place that a point can have in its own.
class LineRule {
public:
  /// The values sit at `x`, which are the axis's points or its stored faces. Result i is always at
  /// point i.
  LineRule(const Axis& axis, const std::vector<double>& x, int order, Rule rule)
      : distinct_(axis.is_periodic() ? axis.size() - (axis.repeated_end ? 1 : 0) : std::ssize(x)),
        width_(std::min(stencil_width(order) + (rule == Rule::wider ? 1 : 0),
                        axis.is_periodic() ? std::numeric_limits<Index>::max() : distinct_)),
        is_periodic_(axis.is_periodic()),
        is_uniform_(axis.is_uniform()),
        is_gain_(rule == Rule::gain),
        keeps_value_(order == 0) {
    const std::vector<double>& ends = axis.repeated_end ? axis.points() : axis.edges();
    const double period = ends.back() - ends.front();
    const auto distance = [&](Index from, Index to) {
      const double point = axis.points()[std::min(from, axis.size() - 1)];
      if (is_uniform_) return static_cast<double>(to - from) * axis.gap(0) + (x[from] - point);
      const Index turns = (to - wrapped(to)) / distinct_;
      return x[wrapped(to)] - point + static_cast<double>(turns) * period;
    };
    for (Index i = 0; i < (is_uniform_ ? 1 : distinct_); ++i) {
      for (Index before = 0; before < width_; ++before) {
        // The coarse rule does without the furthest point.
        const Index first = rule == Rule::coarse && 2 * before >= width_ ? 1 : 0;
        std::vector<double> places(width_ - (rule == Rule::coarse ? 1 : 0));
        for (Index k = 0; k < std::ssize(places); ++k)
          places[k] = distance(i, i - before + first + k);
        const std::vector<double> weights = difference_weights(places, order);
        weights_.resize(weights_.size() + width_);
        std::ranges::copy(weights, weights_.end() - width_ + first);
        gains_.push_back(norm(weights));
      }
    }
  }

  void apply(const ConstLines& from, const Lines& to) const {
    const LineBundle::Kind kind{distinct_, is_periodic_, is_uniform_, width_};
    for_each_bundle(from, to, kind, [this](const LineBundle& bundle) {
      apply_centred(bundle);
      // That leaves NaN wherever the stencil has to shift.
      for (Index p = 0; p < distinct_ * bundle.width; ++p) {
        if (is_gain_ || std::isnan(bundle.results[p]))
          bundle.results[p] = at(p / bundle.width, bundle.values + p, bundle.width);
      }
    });
  }

  /// The rule for a line of `size` points that all count.
  [[nodiscard]] Stencil matrix(Index size) const {
    std::vector<Stencil::Entry> entries;
    for (Index row = 0; row < size; ++row) {
      const Index i = wrapped(row);
      const Index first =
          is_periodic_ ? i - width_ / 2 : std::clamp<Index>(i - width_ / 2, 0, distinct_ - width_);
      for (Index k = 0; k < width_; ++k)
        entries.push_back({row, wrapped(first + k), weights_[stencil(i, i - first) * width_ + k]});
    }
    return {size, size, std::move(entries)};
  }

private:
  /// The number of the stencil that has `before` points before point i.
  [[nodiscard]] Index stencil(Index i, Index before) const {
    return (is_uniform_ ? 0 : i) * width_ + before;
  }
  [[nodiscard]] Index wrapped(Index i) const { return (i % distinct_ + distinct_) % distinct_; }

  /// What `at` gives where the points round each point all count.
  void apply_centred(const LineBundle& bundle) const {
    const double* u = bundle.values;
    double* sums = bundle.results;
    const Index before = width_ / 2;
    const double* weights = &weights_[stencil(0, before) * width_];
    std::fill_n(sums, distinct_ * bundle.width, 0);
    for (Index k = 0; k < width_; ++k) {
      bundle.for_each_place(
          [=, offset = (k - before) * bundle.width, per_point = width_ * width_](Index p, Index i) {
            sums[p] += weights[i * per_point + k] * (u[p + offset] - u[p]);
          });
    }
    if (keeps_value_) bundle.for_each_place([=](Index p, Index /*i*/) { sums[p] += u[p]; });
  }

  /// The derivative at point i, whose value `u` points to. The line's next value is `step` on.
  [[nodiscard]] double at(Index i, const double* u, Index step) const {
    const auto counts = [&](Index k) { return !std::isnan(u[k * step]); };
    Index before = 0;
    Index after = 0;
    while (before < width_ / 2 && counts(-before - 1)) ++before;
    while (before + after + 1 < width_ && counts(after + 1)) ++after;
    while (before + after + 1 < width_ && counts(-before - 1)) ++before;
    if (before + after + 1 < width_) return std::nan("");
    const Index entry = stencil(i, before);
    if (is_gain_) return gains_[entry] * u[0];
    // Differences from the point's own value keep a large offset out of the rounding error.
    double sum = 0;
    for (Index k = 0; k < width_; ++k)
      sum += weights_[entry * width_ + k] * (u[(k - before) * step] - u[0]);
    return keeps_value_ ? u[0] + sum : sum;
  }

  Index distinct_;  ///< The number of points, not counting a repeated end.
  Index width_;
  bool is_periodic_;
  bool is_uniform_;
  bool is_gain_;
  bool keeps_value_;  ///< The weights sum to 1, and not to 0.
  std::vector<double> weights_;
  std::vector<double> gains_;
};

/// The factors that keep one value for each cell, of those on all faces across an axis.
std::vector<Stencil> first_of_each_line(const Grid& grid, int face_axis) {
  std::vector<Stencil> factors;
  for (const Axis& axis : grid.axes) factors.push_back(Stencil::identity(axis.size()));
  const Index cells = grid.axes[face_axis].size();
  factors[face_axis] = Stencil(cells, cells + 1, factors[face_axis].entries());
  return factors;
}

class GridDifferences final : public Differences {
public:
  GridDifferences(const Geometry& geometry, int face_axis)
      : resolved_(geometry.resolved()),
        grid_(resolved_.grid),
        face_axis_(face_axis),
        mask_edge_(prescribed_mask_edge(geometry)) {
    interpolates = face_axis >= 0;
    if (interpolates && grid_.axes[face_axis].faces == Faces::both)
      without_last_face_.emplace(geometry.comm(), first_of_each_line(grid_, face_axis));
    for (int a = 0; a < grid_.dimension(); ++a) {
      const double low = grid_.side_position(a, 0);
      const double high = grid_.side_position(a, 1);
      lengths.at(grid_.axes[a].direction()) = high - low;
      remoteness = std::max(remoteness, std::max(-low, high) / (high - low));
    }
  }

  void apply(const Orders& orders, Rule rule, Slab& values) override {
    for (int a = 0; a < grid_.dimension(); ++a) {
      const int order = orders.at(grid_.axes[a].direction());
      if (order == 0 && a != face_axis_) continue;
      const LineRule& line = rules_
                                 .try_emplace({a, order, rule}, grid_.axes[a],
                                              grid_.positions(face_axis_, a), order, rule)
                                 .first->second;
      sweep_.run(a, values, values, false,
                 [&](const ConstLines& from, const Lines& to, bool) { line.apply(from, to); });
    }
    if (!without_last_face_) return;
    Slab at_cells(values.comm(), grid_.shape());
    without_last_face_->apply(values, at_cells);
    values = std::move(at_cells);
  }

  std::vector<SideValue> on_sides(const Slab& values) override {
    std::vector<SideValue> found;
    for (int a = 0; a < grid_.dimension(); ++a) {
      for (const int end : {0, 1}) {
        if (is_prescribed(resolved_, grid_.axes[a], end)) add_side(values, a, end, found);
      }
    }
    for (Index p = 0; mask_edge_ && p < values.size(); ++p) {
      if (mask_edge_->values()[p] > 0) found.push_back({.point = p, .value = values.values()[p]});
    }
    return found;
  }

private:
  /// Adds the values on one side of axis a. From centres they are extrapolated.
  void add_side(const Slab& values, int a, int end, std::vector<SideValue>& found) {
    const Axis& axis = grid_.axes[a];
    const std::vector<double> x = grid_.positions(face_axis_, a);
    const auto inward = [&](Index k) { return end == 0 ? k : std::ssize(x) - 1 - k; };
    const bool is_on_side = x[inward(0)] == grid_.side_position(a, end);
    std::vector<double> places(is_on_side ? 1 : std::min(stencil_width(0), std::ssize(x)));
    for (Index k = 0; k < std::ssize(places); ++k)
      places[k] = x[inward(k)] - grid_.side_position(a, end);
    // There are weights for each number of points, since a mask may cut a line short.
    std::vector<std::vector<double>> weights;
    for (std::size_t used = 0; used <= places.size(); ++used)
      weights.push_back(difference_weights(std::span(places).first(used), 0));
    // This uses up to `most` points of each line, less the `dropped` furthest of them.
    const auto extrapolate = [&](std::size_t dropped, std::size_t most) {
      Slab result(values.comm(), values.shape());
      sweep_.run(a, values, result, false, [&](const ConstLines& from, const Lines& to, bool) {
        for (Index line = 0; line < from.count; ++line) {
          std::size_t used = 0;
          while (used < std::min(most, places.size()) && !std::isnan(from(line, inward(used))))
            ++used;
          double sum = used > (is_on_side ? 0 : 1) ? 0 : std::nan("");
          for (std::size_t k = 0; k + dropped < used; ++k)
            sum += weights[used - dropped][k] * from(line, inward(k));
          to(line, inward(0)) = sum;
        }
      });
      return result;
    };
    const Slab fine = extrapolate(0, places.size());
    const Slab coarse = extrapolate(is_on_side ? 0 : 1, places.size());
    // Solvers and enforce_values prescribe the linear extrapolation. That is as good a reading of
    // the value on the side, so the bound on the error allows for it.
    const Slab linear = extrapolate(0, 2);
    Point offset{};
    offset.at(axis.direction()) = -places[0];
    for (Index p = 0; p < values.size(); ++p) {
      if (values.index_of(p).at(a) != inward(0)) continue;
      const double value = fine.values()[p];
      const double error = truncation_margin * std::abs(value - coarse.values()[p]) +
                           2 * std::abs(value - linear.values()[p]);
      found.push_back({.point = p,
                       .offset = offset,
                       .value = value,
                       .error = error,
                       .gain = norm(weights.back())});
    }
  }

  const ResolvedGeometry& resolved_;
  const Grid& grid_;
  int face_axis_;
  std::optional<TensorProduct> without_last_face_;
  std::optional<Slab> mask_edge_;
  LineSweep sweep_;
  std::map<std::tuple<int, int, Rule>, LineRule> rules_;  ///< By axis, order and rule.
};

}  // namespace

std::unique_ptr<Differences> make_grid_differences(const Geometry& geometry, int face_axis) {
  return std::make_unique<GridDifferences>(geometry, face_axis);
}

Stencil derivative_matrix(const Axis& axis, int order) {
  return LineRule(axis, axis.points(), order, Rule::fine).matrix(axis.size());
}

}  // namespace divfree
