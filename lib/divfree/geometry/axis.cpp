#include "divfree/geometry/axis.hpp"

#include <cmath>

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 5> side_names{"open", "periodic", "wall", "noslip", "fixed"};
constexpr std::array<std::string_view, 2> ends_names{"smooth", "numpy"};

void require_increasing(char letter, const std::vector<double>& values) {
  if (values.size() < 2) refuse("axis {} needs at least 2 points", letter);
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i] > values[i - 1]) || !std::isfinite(values[i] - values[i - 1])) {
      refuse("the {} coordinates must be finite and increase, but entry {} is {} after {}", letter,
             i, values[i], values[i - 1]);
    }
  }
}

std::optional<double> equal_step(const std::vector<double>& values, double tolerance) {
  const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double expected = values.front() + static_cast<double>(i) * step;
    if (std::abs(values[i] - expected) > std::max(tolerance, 1e-10 * step)) return std::nullopt;
  }
  return step;
}

std::vector<double> midpoints(const std::vector<double>& values) {
  std::vector<double> middle(values.size() - 1);
  for (std::size_t i = 0; i < middle.size(); ++i) middle[i] = (values[i] + values[i + 1]) / 2;
  return middle;
}

}  // namespace

std::string_view name(Side side) { return side_names.at(static_cast<int>(side)); }
Side parse_side(std::string_view text) {
  return parse_name<Side>(text, side_names, "kind of side");
}

std::string_view name(Ends ends) { return ends_names.at(static_cast<int>(ends)); }
Ends parse_ends(std::string_view text) {
  return parse_name<Ends>(text, ends_names, "kind of ends");
}

Axis Axis::opened() const {
  Axis axis = *this;
  for (const int end : {0, 1}) {
    if (!is_closed(sides.at(end)) || collapsed.at(end)) continue;
    axis.sides.at(end) = Side::open;
    axis.ends.at(end) = Ends::numpy;
  }
  return axis;
}

Axis Axis::with_points(std::vector<double> points) const {
  Axis axis = *this;
  axis.points_ = std::move(points);
  axis.step_.reset();
  return axis;
}

Axis Axis::with_edges(std::vector<double> edges) const {
  Axis axis = *this;
  axis.edges_ = std::move(edges);
  axis.step_.reset();
  return axis;
}

std::vector<double> Axis::point_widths(bool on_nodes) const {
  std::vector<double> widths;
  for (Index i = 0; i < size(); ++i) widths.push_back(width(i));
  if (is_periodic() && repeated_end) {
    widths.front() = widths.back() = (gap(0) + gap(size() - 2)) / 4;
  } else if (on_nodes && !is_periodic()) {
    widths.front() /= 2;
    widths.back() /= 2;
  }
  return widths;
}

Axis Axis::uniform(int direction, Index count, double step, double origin) {
  std::vector<double> points(count);
  for (Index i = 0; i < count; ++i) points[i] = origin + static_cast<double>(i) * step;
  Axis axis = from_points(direction, std::move(points));
  axis.step_ = step;
  return axis;
}

Axis Axis::from_points(int direction, std::vector<double> points, double tolerance) {
  Axis axis;
  axis.direction_ = direction;
  require_increasing(axis.letter(), points);
  axis.step_ = equal_step(points, tolerance);
  axis.edges_ = midpoints(points);
  axis.edges_.insert(axis.edges_.begin(), 2 * points.front() - axis.edges_.front());
  axis.edges_.push_back(2 * points.back() - axis.edges_.back());
  axis.points_ = std::move(points);
  return axis;
}

Axis Axis::from_edges(int direction, std::vector<double> edges, double tolerance) {
  require_increasing(static_cast<char>('x' + direction), edges);
  Axis axis = from_points(direction, midpoints(edges));
  axis.step_ = equal_step(edges, tolerance);
  axis.edges_ = std::move(edges);
  return axis;
}

}  // namespace divfree
