#include <cmath>
#include <map>
#include <numeric>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/check/differences.hpp"

namespace divfree {
namespace {

using Rule = Differences::Rule;

double norm(const std::vector<double>& weights) {
  return std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
}

/// One derivative along one axis, for every place that a point may have in its stencil.
class LineRule {
public:
  LineRule(const Axis& axis, int order, Rule rule)
      : distinct_(axis.size() - (axis.repeated_end ? 1 : 0)),
        width_(axis.is_periodic() ? stencil_width(order)
                                  : std::min(stencil_width(order), distinct_)),
        is_periodic_(axis.is_periodic()),
        is_uniform_(axis.is_uniform()),
        is_gain_(rule == Rule::gain) {
    const std::vector<double>& ends = axis.repeated_end ? axis.points() : axis.edges();
    const double period = ends.back() - ends.front();
    const auto distance = [&](Index from, Index to) {
      if (is_uniform_) return static_cast<double>(to - from) * axis.gap(0);
      const Index turns = (to - wrapped(to)) / distinct_;
      return axis.points()[wrapped(to)] - axis.points()[from] + static_cast<double>(turns) * period;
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
    // A copy of the line that goes on past its ends: round, or as values that do not count.
    std::vector<double> padded(distinct_ + 2 * width_);
    for (Index line = 0; line < from.count; ++line) {
      for (Index i = -width_; i < distinct_ + width_; ++i) {
        const bool is_inside = i >= 0 && i < distinct_;
        padded[i + width_] = is_inside      ? from(line, i)
                             : is_periodic_ ? from(line, wrapped(i))
                                            : std::nan("");
      }
      for (Index i = 0; i < distinct_; ++i) to(line, i) = at(i, &padded[i + width_]);
      if (to.length > distinct_) to(line, distinct_) = to(line, 0);
    }
  }

private:
  [[nodiscard]] Index wrapped(Index i) const { return (i % distinct_ + distinct_) % distinct_; }

  [[nodiscard]] double at(Index i, const double* u) const {
    Index before = 0;
    Index after = 0;
    while (before < width_ / 2 && !std::isnan(u[-before - 1])) ++before;
    while (before + after + 1 < width_ && !std::isnan(u[after + 1])) ++after;
    while (before + after + 1 < width_ && !std::isnan(u[-before - 1])) ++before;
    if (before + after + 1 < width_) return std::nan("");
    const Index entry = (is_uniform_ ? 0 : i) * width_ + before;
    if (is_gain_) return gains_[entry] * u[0];
    // Differences from the point's own value keep a large offset out of the rounding error.
    double sum = 0;
    for (Index k = 0; k < width_; ++k) sum += weights_[entry * width_ + k] * (u[k - before] - u[0]);
    return sum;
  }

  Index distinct_;
  Index width_;
  bool is_periodic_;
  bool is_uniform_;
  bool is_gain_;
  std::vector<double> weights_;
  std::vector<double> gains_;
};

class GridDifferences final : public Differences {
public:
  explicit GridDifferences(Grid grid) : grid_(std::move(grid)) {
    for (int a = 0; a < grid_.dimension(); ++a) {
      const double low = grid_.side_position(a, 0);
      const double high = grid_.side_position(a, 1);
      lengths.at(grid_.axes[a].direction()) = high - low;
      reach = std::max(reach, std::max(-low, high) / (high - low));
      has_fixed_ = has_fixed_ || std::ranges::count(grid_.axes[a].sides, Side::fixed) > 0;
    }
  }

  void apply(const Orders& orders, Rule rule, Slab& values) override {
    for (int a = 0; a < grid_.dimension(); ++a) {
      const int order = orders.at(grid_.axes[a].direction());
      if (order == 0) continue;
      const LineRule& line =
          rules_.try_emplace({a, order, rule}, grid_.axes[a], order, rule).first->second;
      sweep_.run(a, values, values, false,
                 [&](const ConstLines& from, const Lines& to, bool) { line.apply(from, to); });
    }
  }

  std::vector<SideValue> on_sides(const Slab& values) override {
    std::vector<SideValue> found;
    for (int a = 0; a < grid_.dimension(); ++a) {
      for (const int end : {0, 1}) {
        const Side side = grid_.axes[a].sides.at(end);
        if (has_fixed_ ? side == Side::fixed : side != Side::periodic)
          add_side(values, a, end, found);
      }
    }
    return found;
  }

private:
  void add_side(const Slab& values, int a, int end, std::vector<SideValue>& found) {
    const Axis& axis = grid_.axes[a];
    const auto inward = [&](Index k) { return end == 0 ? k : axis.size() - 1 - k; };
    const bool on_nodes = grid_.location == Location::nodes;
    std::vector<double> places(on_nodes ? 1 : std::min(stencil_width(0), axis.size()));
    for (Index k = 0; k < std::ssize(places); ++k)
      places[k] = axis.points()[inward(k)] - grid_.side_position(a, end);
    // The weights by the number of points, since a mask may cut a line short.
    std::vector<std::vector<double>> weights;
    for (std::size_t used = 0; used <= places.size(); ++used)
      weights.push_back(difference_weights(std::span(places).first(used), 0));
    const auto extrapolate = [&](std::size_t dropped, std::size_t most) {
      Slab result(values.comm(), values.shape());
      sweep_.run(a, values, result, false, [&](const ConstLines& from, const Lines& to, bool) {
        for (Index line = 0; line < from.count; ++line) {
          std::size_t used = 0;
          while (used < std::min(most, places.size()) && !std::isnan(from(line, inward(used))))
            ++used;
          double sum = used > (on_nodes ? 0 : 1) ? 0 : std::nan("");
          for (std::size_t k = 0; k + dropped < used; ++k)
            sum += weights[used - dropped][k] * from(line, inward(k));
          to(line, inward(0)) = sum;
        }
      });
      return result;
    };
    const Slab fine = extrapolate(0, places.size());
    const Slab coarse = extrapolate(on_nodes ? 0 : 1, places.size());
    // Solvers and enforce_values hold the linear extrapolation, which is as good a reading.
    const Slab linear = extrapolate(0, 2);
    Point offset{};
    offset.at(axis.direction()) = -places[0];
    for (Index p = 0; p < values.size(); ++p) {
      if (values.index_of(p).at(a) != inward(0)) continue;
      const double value = fine.values()[p];
      const double error = truncation_margin * std::abs(value - coarse.values()[p]) +
                           2 * std::abs(value - linear.values()[p]);
      found.push_back({p, offset, value, error, norm(weights.back())});
    }
  }

  Grid grid_;
  bool has_fixed_ = false;
  LineSweep sweep_;
  std::map<std::tuple<int, int, Rule>, LineRule> rules_;
};

}  // namespace

std::unique_ptr<Differences> make_differences(const Domain& domain) {
  return std::make_unique<GridDifferences>(domain.grid());
}

}  // namespace divfree
