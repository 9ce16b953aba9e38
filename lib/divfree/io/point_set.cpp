#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/describe.hpp"

namespace divfree {
namespace {

constexpr Index most_values = Index{1} << 30;

void add_column(PointSet& set, const SmallArray& array, Index first, Index stride, Index size) {
  set.points.resize(size);
  for (Index k = 0; k < size; ++k)
    set.points[k].at(set.dimension) = array.values[first + k * stride];
  ++set.dimension;
  set.type =
      std::min(set.type, array.type == NumberType::integer ? NumberType::float64 : array.type);
}

PointSet from_one_array(const FieldSpec& spec, const std::string& name) {
  PointSet set;
  SmallArray array = read_small_array(spec.scope, name, "--points", most_values);
  set.sources.push_back({{}, array.shape, array.type, array.file, array.path});
  keep_last_axes(array, spec.field.space.size() + 1, "--points");
  const auto is_dimension = [](Index extent) { return extent == 2 || extent == 3; };
  const std::vector<Index>& shape = array.shape;
  if (shape.size() != spec.field.space.size() + 1 ||
      !(is_dimension(shape.back()) || is_dimension(shape[0]))) {
    refuse(
        "--points: '{}' has shape ({}). Give 2 or 3 coordinates for each point; select them as in "
        "'{}[c=0:2]'",
        name, fmt::join(shape, ", "), array.path);
  }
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
bool are_lines(const FieldSpec& spec, const std::vector<SmallArray>& arrays) {
  if (spec.field.space == "p") return false;
  if (std::ranges::count(arrays[0].shape, std::ssize(arrays[0].values)) > 0) return true;
  const Shape space = spec.field.shape(0);
  const auto is_over_space = [&](const SmallArray& array) {
    const auto& shape = array.shape;
    return arrays.size() > 1 && shape.size() == arrays.size() &&
           std::equal(shape.begin(), shape.end(), space.begin());
  };
  const auto has_equal_rows = [](const SmallArray& array) {
    return std::equal(array.values.begin() + array.shape.back(), array.values.end(),
                      array.values.begin());
  };
  if (std::ranges::all_of(arrays, is_over_space) && !std::ranges::all_of(arrays, has_equal_rows))
    return false;
  return std::ranges::all_of(arrays, [](SmallArray array) { return reduce_to_line(array); });
}

std::optional<PointSet> from_coordinates(const FieldSpec& spec, const std::string& text) {
  const std::vector<std::string> names = split_list(text);
  std::vector<SmallArray> arrays;
  for (const std::string& name : names)
    arrays.push_back(read_small_array(spec.scope, name, "--coords", most_values));
  if (are_lines(spec, arrays)) return std::nullopt;
  PointSet set;
  for (std::size_t k = 0; k < names.size(); ++k) {
    SmallArray& array = arrays[k];
    if (names.size() != 2 && names.size() != 3)
      refuse("--coords '{}' must name 2 or 3 datasets, in x, y, z order", text);
    set.sources.push_back({{}, array.shape, array.type, array.file, array.path});
    keep_last_axes(array, spec.field.space.size(), "--coords");
    if (set.dimension > 0 && array.shape != set.shape) {
      refuse("--coords: the shapes of '{}' and '{}' disagree. Give each one value for each point",
             names[0], names[k]);
    }
    set.shape = array.shape;
    add_column(set, array, 0, 1, std::ssize(array.values));
  }
  return set;
}

std::vector<Index> parse_shape(const std::string& text, const PointSet& set) {
  const std::vector<double> extents = parse_numbers(text, "--shape");
  double product = 1;
  for (const double extent : extents)
    product *= extent >= 2 && extent == std::floor(extent) ? extent : 0;
  if (std::ssize(extents) != set.dimension || product != static_cast<double>(set.points.size())) {
    refuse(
        "--shape '{}' does not fit {} points in {}-D. Give the extent of each index axis, the "
        "slowest first",
        text, set.points.size(), set.dimension);
  }
  return {extents.begin(), extents.end()};
}

/// How far two coordinates that stand for the same may differ.
Point roundings(const PointSet& set) {
  Point rounding{};
  for (const Point& point : set.points) {
    for (int d = 0; d < 3; ++d)
      rounding.at(d) = std::max(rounding.at(d), 4 * precision(set.type) * std::abs(point.at(d)));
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

}  // namespace

void keep_last_axes(SmallArray& array, std::size_t axes, std::string_view option) {
  if (array.shape.size() > axes) std::erase(array.shape, 1);
  for (; array.shape.size() > axes; array.shape.erase(array.shape.begin())) {
    const Index size = std::ssize(array.values) / array.shape[0];
    if (!std::equal(array.values.begin() + size, array.values.end(), array.values.begin())) {
      refuse(
          "{}: {} ({}) changes along its first axis. A geometry that moves is not handled; if each "
          "sample has its own, "
          "store them as groups and use --each",
          option, array.path, fmt::join(array.shape, ", "));
    }
    array.values.resize(size);
  }
}

std::optional<PointSet> read_points(const FieldSpec& spec, const ReadOptions& options) {
  if ((options.points + options.coords).empty()) return std::nullopt;
  std::optional<PointSet> set = options.points.empty() ? from_coordinates(spec, options.coords)
                                                       : from_one_array(spec, options.points);
  if (!set) return set;
  const auto is_level = [&](const Point& point) { return point[2] == set->points[0][2]; };
  if (std::ranges::all_of(set->points, is_level)) set->dimension = 2;
  if (spec.field.space == "p") {
    set->shape = options.shape.empty() ? std::vector<Index>() : parse_shape(options.shape, *set);
  } else if (std::ssize(set->shape) != set->dimension) {
    refuse(
        "the points are in {}-D, but the field has {} spatial axes. Check --axes and the "
        "coordinates",
        set->dimension, spec.field.space.size());
  }
  return set;
}

std::vector<GridLine> find_grid_lines(const PointSet& set) {
  const Point rounding = roundings(set);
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
    lines.push_back({direction, {line, {extent}, set.type}});
  }
  return lines;
}

}  // namespace divfree
