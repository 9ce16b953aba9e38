#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/names.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/describe.hpp"

namespace divfree {
namespace {

using Assignments = std::map<std::string, std::string>;

/// The value of the most specific key that is present.
std::string lookup(const Assignments& assignments, std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (const auto found = assignments.find(key); found != assignments.end()) return found->second;
  }
  return {};
}

Assignments per_axis(const std::string& text, std::string_view option, std::string letters,
                     bool with_sides, std::vector<std::string> known = {}) {
  std::ranges::sort(letters);
  for (const char letter : letters) {
    known.push_back({letter});
    if (with_sides) known.insert(known.end(), {{letter, '-'}, {letter, '+'}});
  }
  Assignments assignments = parse_assignments(text, option);
  for (const auto& [key, value] : assignments) {
    if (!key.empty() && std::ranges::count(known, key) == 0) {
      refuse("{} names '{}', which this grid does not have. Use: {}", option, key,
             fmt::join(known, ", "));
    }
    if (value.empty()) refuse("{} '{}' has an empty entry. Remove or complete it", option, text);
  }
  return assignments;
}

/// The component that shows how many nodes or cells an axis has: on faces, any but its own.
std::size_t witness(const FieldSpec& spec, std::size_t a) {
  return a == 0 && spec.is_vector && spec.geometry.dimension > 1 ? 1 : 0;
}

Index cells_along(const FieldSpec& spec, std::size_t a) {
  return spec.field.shape(witness(spec, a)).at(a);
}

Index extra_faces(const FieldSpec& spec, std::size_t a) {
  return spec.is_vector ? spec.field.shape(a).at(a) - cells_along(spec, a) : 0;
}

void decide_location(FieldSpec& spec, const ReadOptions& options) {
  const bool has_points = spec.field.unflattened.has_value();
  bool all_staggered = true;
  for (std::size_t a = 0; a < spec.field.space.size(); ++a) {
    all_staggered = all_staggered && extra_faces(spec, a) == 1;
  }
  std::string source = options.source("--location");
  Location& location = spec.geometry.grid.location;
  if (!options.location.empty()) {
    location = parse_location(options.location);
  } else if (has_points && options.scheme != "box") {
    source = "the points";
  } else if (all_staggered) {
    location = Location::faces;
    source = "the shapes";
  } else if (options.scheme == "staggered" || options.scheme == "box") {
    location = options.scheme == "box" ? Location::centres : Location::faces;
    source = "--scheme";
  } else {
    source = "assumed";
  }
  spec.geometry.location_known = source != "assumed";
  spec.facts.push_back({"Location", std::string(name(location)), source});
}

void require_agreeing_shapes(const FieldSpec& spec) {
  const StoredField& field = spec.field;
  const bool on_faces = spec.geometry.grid.location == Location::faces;
  for (std::size_t a = 0; a < field.space.size(); ++a) {
    for (std::size_t c = 0; c < field.components.size(); ++c) {
      const Index extra = field.shape(c).at(a) - cells_along(spec, a);
      if (extra == 0 || (extra == 1 && on_faces && spec.is_vector && c == a)) continue;
      refuse(
          "the shapes of {} and {} disagree along {}. Components need one shape, except that "
          "with --location faces each may have one more value along its own axis",
          field.arrays[field.components[witness(spec, a)].array].label(),
          field.arrays[field.components[c].array].label(), field.space[a]);
    }
    if (cells_along(spec, a) < 2) {
      refuse(
          "{} has 1 point along {}, and a derivative needs 2. If the field does not vary that "
          "way, call that axis n or t in --axes",
          field.arrays[0].label(), field.space[a]);
    }
  }
}

/// How far the rounding of stored coordinates may have moved them from equal steps.
double rounding_tolerance(const SmallArray& array) {
  if (array.type == NumberType::integer) return 0;
  const std::vector<double>& x = array.values;
  const auto count = static_cast<double>(x.size());
  const double step = (x.back() - x.front()) / (count - 1);
  const auto rounding = [&](NumberType type) {
    return 2 * precision(type) * std::max(std::abs(x.front()), std::abs(x.back()));
  };
  // float64 that was cast from float32 is told from exact values only by a small deviation, and
  // so are sums of steps, whose roundings add up.
  const auto fits_float = [&](double v) {
    return std::abs(static_cast<float>(v / array.factor) * array.factor - v) <=
           rounding(NumberType::float64);
  };
  const NumberType type =
      std::ranges::all_of(x, fits_float) ? std::min(array.type, NumberType::float32) : array.type;
  double tolerance = std::max(std::min(rounding(array.type), step / 20),
                              std::min(count * rounding(type) / 4, step / 1000));
  for (const double digit : {1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8}) {
    const double unit = digit * std::abs(array.factor);
    const auto is_rounded = [&](double v) {
      return std::abs(std::remainder(v, unit)) <= rounding(type);
    };
    if (unit < step / 50 && unit > 4 * rounding(type) && std::ranges::all_of(x, is_rounded))
      tolerance = std::max(tolerance, unit + rounding(type));
  }
  return tolerance;
}

Axis axis_from_coordinates(FieldSpec& spec, std::size_t a, const std::string& name,
                           SmallArray array) {
  const char letter = spec.field.space[a];
  const Index cells = cells_along(spec, a);
  const bool may_be_edges = spec.geometry.grid.location != Location::nodes;
  std::vector<double>& x = array.values;
  const bool is_line = std::ranges::count(array.shape, std::ssize(x)) > 0 || reduce_to_line(array);
  if (!is_line || !(std::ssize(x) == cells || (may_be_edges && std::ssize(x) == cells + 1))) {
    refuse(
        "--coords: '{}' has shape ({}), which disagrees with the {} points along {}. Give one "
        "coordinate for each point{}, in x, y, z order",
        name, fmt::join(array.shape, ", "), cells, letter, may_be_edges ? " or cell edge" : "");
  }
  const bool descending = x.back() < x.front();
  for (std::size_t i = 1; i < x.size(); ++i) {
    if (std::isfinite(x[i] - x[i - 1]) && (descending ? x[i] < x[i - 1] : x[i] > x[i - 1]))
      continue;
    refuse(
        "--coords: '{}' is not monotonic: entry {} is {} after {}. Give finite coordinates that "
        "strictly rise or fall",
        name, i, x[i], x[i - 1]);
  }
  if (descending) std::ranges::reverse(x);
  spec.field.reversed.at(a) = descending;
  const auto make = std::ssize(x) == cells ? Axis::from_points : Axis::from_edges;
  return make(letter - 'x', x, rounding_tolerance(array));
}

void build_axes(FieldSpec& spec, const ReadOptions& options, const std::vector<GridLine>& lines) {
  const std::string& space = spec.field.space;
  for (std::size_t a = 0; a < lines.size(); ++a)
    spec.geometry.grid.axes.push_back(
        axis_from_coordinates(spec, a, {space[a]}, lines[a].coordinates));
  if (!lines.empty()) return;
  if (options.spacing.empty() && options.coords.empty()) {
    refuse(
        "the spacing of the grid is unknown, and a guess would give a wrong field. Pass --spacing "
        "with the steps, or --coords with the datasets of coordinates, in x, y, z order");
  }
  const std::vector<std::string> names = split_list(options.coords);
  if (!options.coords.empty() && names.size() != space.size()) {
    refuse("--coords '{}' names {} datasets. Name one for each of the {} axes, in x, y, z order",
           options.coords, names.size(), space.size());
  }
  for (std::size_t a = 0; a < space.size(); ++a) {
    const std::size_t place = std::ranges::count_if(space, [&](char c) { return c < space[a]; });
    if (!options.coords.empty()) {
      const SmallArray array =
          read_small_array(spec.scope, names[place], "--coords", Index{1} << 27);
      spec.note_coordinates(array);
      spec.geometry.grid.axes.push_back(axis_from_coordinates(spec, a, names[place], array));
      continue;
    }
    const double step = parse_numbers(options.spacing, "--spacing", space.size(), "axis")[place];
    if (step <= 0) {
      refuse("--spacing '{}' must be positive. For an axis that descends, use --coords",
             options.spacing);
    }
    spec.field.reversed.at(a) = options.inferred.descending.find(space[a]) != std::string::npos;
    double first = spec.geometry.grid.location == Location::nodes ? 0 : step / 2;
    if (!options.origin.empty()) {
      first = parse_numbers(options.origin, "--origin", space.size(), "axis")[place] +
              (spec.geometry.grid.location == Location::faces ? step / 2 : 0);
    }
    spec.geometry.grid.axes.push_back(
        Axis::uniform(space[a] - 'x', cells_along(spec, a), step, first));
  }
}

void state_axes(FieldSpec& spec, const ReadOptions& options) {
  std::vector<std::string> parts;
  for (const int a : spec.geometry.grid.xyz_order()) {
    const Axis& axis = spec.geometry.grid.axes[a];
    parts.push_back(
        fmt::format("{}: {} {} on [{:.6g}, {:.6g}], {}{}", axis.letter(), axis.size(),
                    spec.geometry.grid.location == Location::nodes ? "nodes" : "cells",
                    spec.geometry.grid.side_position(a, 0), spec.geometry.grid.side_position(a, 1),
                    axis.is_uniform() ? fmt::format("step {:.6g}", axis.gap(0)) : "stretched",
                    spec.field.reversed.at(a) ? ", stored descending" : ""));
  }
  spec.facts.push_back({"Grid", fmt::format("{}", fmt::join(parts, "; ")),
                        options.source(!options.points.empty()  ? "--points"
                                       : options.coords.empty() ? "--spacing"
                                                                : "--coords")});
}

void choose_faces(FieldSpec& spec, const ReadOptions& options) {
  if (spec.geometry.grid.location != Location::faces) {
    if (!options.faces.empty())
      refuse("--faces is for values on faces. Add --location faces, or drop it");
    return;
  }
  constexpr std::array<std::string_view, 2> names{"low", "high"};
  const std::string text = options.faces.empty() ? "low" : options.faces;
  const Faces one =
      parse_name<int>(text, names, "value of --faces") == 0 ? Faces::low : Faces::high;
  spec.geometry.lone_face = one;
  if (!spec.is_vector) return;
  std::string letters;
  for (const int a : spec.geometry.grid.xyz_order()) {
    if (extra_faces(spec, a) == 1) continue;
    spec.geometry.grid.axes[a].faces = one;
    letters += spec.geometry.grid.axes[a].letter();
  }
  if (letters.empty()) return;
  spec.facts.push_back(
      {"Faces",
       fmt::format("each cell stores its {} face along {}", text, fmt::join(letters, ", ")),
       options.faces.empty() ? "assumed" : options.source("--faces")});
}

void choose_sides(FieldSpec& spec, const ReadOptions& options) {
  std::vector<std::string> edges;
  if (!options.mask.empty()) edges.emplace_back("mask");
  if (!options.solid.empty()) edges.emplace_back("solid");
  const Assignments kinds = per_axis(options.bc, "--bc", spec.field.space, true, edges);
  for (const auto& [key, kind] : kinds) static_cast<void>(parse_side(kind));
  std::vector<std::string> parts;
  for (const int a : spec.geometry.grid.xyz_order()) {
    Axis& axis = spec.geometry.grid.axes[a];
    for (const int end : {0, 1}) {
      const std::string kind = lookup(kinds, {axis.side_name(end), {axis.letter()}, ""});
      if (!kind.empty()) axis.sides.at(end) = parse_side(kind);
      if (is_wall(axis.sides.at(end)) && !spec.geometry.location_known) {
        refuse(
            "side {} is a wall, and where it stands depends on where the values sit. Pass "
            "--location nodes (on the wall), centres (half a cell inside) or faces",
            axis.side_name(end));
      }
    }
    parts.push_back(axis.sides[0] == axis.sides[1]
                        ? fmt::format("{}={}", axis.letter(), name(axis.sides[0]))
                        : fmt::format("{0}-={1},{0}+={2}", axis.letter(), name(axis.sides[0]),
                                      name(axis.sides[1])));
  }
  for (const std::string& edge : edges) {
    const Side usual = edge == "mask" ? Side::open : Side::noslip;
    const Side kind = kinds.contains(edge) ? parse_side(kinds.at(edge)) : usual;
    if (kind != usual && !is_wall(kind)) {
      refuse(
          "--bc {}={} has no meaning. The edge of a solid is a wall, and that of a mask is open or "
          "a wall",
          edge, name(kind));
    }
    if (edge == "mask") spec.geometry.mask_edge = kind;
    if (is_wall(kind))
      (edge == "mask" ? spec.geometry.walls.mask : spec.geometry.walls.solid) = kind;
    parts.push_back(fmt::format("{}={}", edge, name(kind)));
  }
  spec.facts.push_back({"Sides", fmt::format("{}", fmt::join(parts, ",")),
                        options.bc.empty() ? "assumed" : options.source("--bc")});
}

void choose_ends(FieldSpec& spec, const ReadOptions& options) {
  constexpr std::array<std::string_view, 2> names{"distinct", "repeated"};
  const Assignments given = per_axis(options.endpoint, "--endpoint", spec.field.space, false);
  const bool any_periodic = std::ranges::any_of(spec.geometry.grid.axes, &Axis::is_periodic);
  for (const int a : spec.geometry.grid.xyz_order()) {
    Axis& axis = spec.geometry.grid.axes[a];
    const std::string text = lookup(given, {{axis.letter()}, ""});
    const bool repeated = !text.empty() && parse_name<int>(text, names, "value of --endpoint") == 1;
    if (!axis.is_periodic()) {
      if (text.empty() || (any_periodic && !given.contains({axis.letter()}))) continue;
      refuse(
          "--endpoint is about periodic axes, and {0} is not one. Add --bc {0}=periodic, or drop "
          "it",
          axis.letter());
    }
    if (spec.geometry.grid.location == Location::faces) {
      if (text.empty() || repeated == (axis.faces == Faces::both)) continue;
      refuse(
          "--endpoint {} contradicts the shapes: on faces, axis {} repeats its end exactly when "
          "its "
          "component has one more value along it. Drop --endpoint",
          text, axis.letter());
    }
    axis.repeated_end = repeated;
    if (text.empty()) spec.geometry.undecided_ends.push_back(a);
  }
  if (!given.empty())
    spec.facts.push_back({"Ends", options.endpoint, options.source("--endpoint")});
}

}  // namespace

void describe_grid(FieldSpec& spec, const ReadOptions& options,
                   const std::vector<GridLine>& lines) {
  decide_location(spec, options);
  require_agreeing_shapes(spec);
  build_axes(spec, options, lines);
  state_axes(spec, options);
  choose_faces(spec, options);
  choose_sides(spec, options);
  spec.geometry.grid.validate();
  choose_ends(spec, options);
}

}  // namespace divfree
