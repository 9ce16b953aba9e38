// Coordinates that are given point by point, and whether they form a rectilinear grid.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/arrays/rounding.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// Gives the points one more coordinate, which is every `stride`th value from `first` on.
void add_column(PointSet& set, const NumberArray& array, Index first, Index stride, Index size) {
  set.points.resize(size);
  for (Index k = 0; k < size; ++k)
    set.points[k].at(set.dimension) = array.values[first + k * stride];
  set.factors.at(set.dimension++) = array.factor;
  set.type =
      std::min(set.type, array.type == NumberType::integer ? NumberType::float64 : array.type);
}

PointSet from_one_array(const FieldShape& field, NumberArray array) {
  keep_last_axes(array, field.space.size() + 1, {"points"});
  const auto is_dimension = [](Index extent) { return extent == 2 || extent == 3; };
  const std::vector<Index>& shape = array.shape;
  if (shape.size() != field.space.size() + 1 ||
      !(is_dimension(shape.back()) || is_dimension(shape[0]))) {
    refuse("{}: '{}' has shape ({}). Give 2 or 3 coordinates for each point{}", Option{"points"},
           array.name, fmt::join(shape, ", "),
           Option{"field"}.if_offered(", and select its channels as in {}: 'NAME[c=0:2]'"));
  }
  PointSet set;
  const bool interleaved = is_dimension(shape.back());
  const Index dimension = interleaved ? shape.back() : shape[0];
  const Index size = std::ssize(array.values) / dimension;
  for (Index d = 0; d < dimension; ++d)
    add_column(set, array, interleaved ? d : d * size, interleaved ? dimension : 1, size);
  set.shape.assign(shape.begin() + (interleaved ? 0 : 1), shape.end() - (interleaved ? 1 : 0));
  return set;
}

/// Whether the arrays only give a line for each axis, though perhaps many times over. A meshgrid of
/// the field's own space also shows the order of the axes, and is read as points.
bool are_lines(const FieldShape& field, const std::vector<NumberArray>& arrays) {
  if (field.space == "p") return false;
  if (arrays[0].is_line()) return true;
  const Shape space = field.components[0].shape;
  const auto is_over_space = [&](const NumberArray& array) {
    const auto& shape = array.shape;
    return arrays.size() > 1 && shape.size() == arrays.size() &&
           std::equal(shape.begin(), shape.end(), space.begin());
  };
  const auto has_equal_rows = [](const NumberArray& array) {
    return std::equal(array.values.begin() + array.shape.back(), array.values.end(),
                      array.values.begin());
  };
  if (std::ranges::all_of(arrays, is_over_space) && !std::ranges::all_of(arrays, has_equal_rows))
    return false;
  return std::ranges::all_of(arrays, [](NumberArray array) { return reduce_to_line(array); });
}

PointSet from_coordinates(const FieldShape& field, std::vector<NumberArray> arrays) {
  if (arrays.size() != 2 && arrays.size() != 3)
    refuse("{} must name 2 or 3 arrays, in x, y, z order", Option{"coords"});
  PointSet set;
  for (NumberArray& array : arrays) {
    keep_last_axes(array, field.space.size(), {"coords"});
    if (set.dimension > 0 && array.shape != set.shape) {
      refuse("{}: the shapes of '{}' and '{}' disagree. Give each one value for each point",
             Option{"coords"}, arrays[0].name, array.name);
    }
    set.shape = array.shape;
    add_column(set, array, 0, 1, std::ssize(array.values));
  }
  return set;
}

std::vector<Index> index_shape(const std::vector<double>& extents, const PointSet& set) {
  double product = 1;
  for (const double extent : extents)
    product *= extent >= 2 && extent == std::floor(extent) ? extent : 0;
  if (std::ssize(extents) != set.dimension || product != static_cast<double>(set.points.size())) {
    refuse(
        "{} '{}' does not fit {} points in {}-D. Give the extent of each index axis, the slowest "
        "first",
        Option{"shape"}, fmt::join(extents, ","), set.points.size(), set.dimension);
  }
  return {extents.begin(), extents.end()};
}

/// How far arithmetic may have moved two coordinates that stand for the same.
Point arithmetic_roundings(const PointSet& set) {
  Point rounding{};
  for (const Point& point : set.points) {
    for (int d = 0; d < 3; ++d)
      rounding.at(d) = std::max(rounding.at(d), 4 * precision(set.type) * std::abs(point.at(d)));
  }
  return rounding;
}

/// The same for printing, which may round two such coordinates opposite ways.
Point printed_roundings(const PointSet& set) {
  Point rounding{};
  for (int d = 0; d < set.dimension; ++d) {
    NumberArray column{.type = set.type, .factor = set.factors.at(d)};
    column.values.reserve(set.points.size());
    for (const Point& point : set.points) column.values.push_back(point.at(d));
    rounding.at(d) = 2 * largest_magnitude(rounding_errors(column));
  }
  return rounding;
}

/// The shape that a list of points must have if it is a rectilinear grid in row-major order.
std::vector<Index> guess_shape(const PointSet& set, const Point& rounding) {
  std::vector<Index> shape;
  const Index size = std::ssize(set.points);
  for (Index stride = 1; stride < size && std::ssize(shape) < set.dimension;
       stride *= shape.front()) {
    const auto moved = [&](Index k) {
      int mask = 0;
      for (int d = 0; d < set.dimension; ++d)
        mask |= std::abs(set.points[k].at(d) - set.points[0].at(d)) > rounding.at(d) ? 1 << d : 0;
      return mask;
    };
    Index extent = 2;
    while (extent * stride < size && moved(extent * stride) == moved(stride)) ++extent;
    shape.insert(shape.begin(), extent);
  }
  return shape;
}

/// Coordinates that differ by no more than `rounding` count as the same.
std::vector<GridLine> lines_within(const PointSet& set, const Point& rounding) {
  const std::vector<Index> shape = set.shape.empty() ? guess_shape(set, rounding) : set.shape;
  Index stride = 1;
  for (const Index extent : shape) stride *= extent;
  if (std::ssize(shape) != set.dimension || stride != std::ssize(set.points)) return {};

  std::vector<GridLine> lines;
  for (const Index extent : shape) {
    stride /= extent;
    const auto depends_only_on_index = [&](int d) {
      for (Index k = 0; k < std::ssize(set.points); ++k) {
        if (!(std::abs(set.points[k].at(d) - set.points[k / stride % extent * stride].at(d)) <=
              rounding.at(d)))
          return false;
      }
      return true;
    };
    int direction = 0;
    while (direction < set.dimension && !depends_only_on_index(direction)) ++direction;
    if (direction == set.dimension ||
        std::ranges::count(lines, direction, &GridLine::direction) > 0)
      return {};
    std::vector<double> line(extent);
    for (Index i = 0; i < extent; ++i) line[i] = set.points[i * stride].at(direction);
    if (!std::ranges::is_sorted(line, std::less_equal()) &&
        !std::ranges::is_sorted(line, std::greater_equal()))
      return {};
    lines.push_back(
        {direction, {line, {extent}, set.type, {"xyz"[direction]}, set.factors.at(direction)}});
  }
  return lines;
}

}  // namespace

std::optional<PointSet> find_points(const GeometrySpec& spec, const FieldShape& field) {
  if (!spec.points && (!spec.coords || are_lines(field, *spec.coords))) return std::nullopt;
  PointSet set =
      spec.points ? from_one_array(field, *spec.points) : from_coordinates(field, *spec.coords);
  const auto is_level = [&](const Point& point) { return point[2] == set.points[0][2]; };
  if (std::ranges::all_of(set.points, is_level)) set.dimension = 2;
  if (field.space == "p") {
    set.shape = spec.shape ? index_shape(*spec.shape, set) : std::vector<Index>();
  } else if (std::ssize(set.shape) != set.dimension) {
    refuse(
        "the points are in {}-D, but the field has {} spatial axes. Check {} and the coordinates",
        set.dimension, field.space.size(), Option{"axes"});
  }
  return set;
}

std::vector<GridLine> find_grid_lines(const PointSet& set) {
  // Far from the origin, the rounding of float32 may be as large as a step. So exact comes first.
  for (const Point& rounding : {Point{}, arithmetic_roundings(set)}) {
    if (std::vector<GridLine> lines = lines_within(set, rounding); !lines.empty()) return lines;
  }
  const Point rounding = printed_roundings(set);
  std::vector<GridLine> lines = lines_within(set, rounding);
  // Short exact numbers look printed too, so the last digit may explain only a small part of a
  // step.
  const auto is_coarse = [&](const GridLine& line) {
    const auto are_near = [&](double a, double b) {
      return std::abs(a - b) < 50 * rounding.at(line.direction);
    };
    const std::vector<double>& x = line.coordinates.values;
    return std::ranges::adjacent_find(x, are_near) != x.end();
  };
  if (std::ranges::any_of(lines, is_coarse)) lines.clear();
  return lines;
}

}  // namespace divfree::resolving
