#include "divfree/io/layouts/units.hpp"

#include <cmath>
#include <ctime>
#include <map>

#include "divfree/base/option_text.hpp"
#include "divfree/io/layouts/staggering.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

using Table = std::map<std::string, double, std::less<>>;

/// The size of a unit in SI units, or 0 if it is not in the table.
double look_up(const Table& table, std::string name) {
  if (name.size() > 3) name = lower_case(name);
  if (name.size() > 3 && name.ends_with('s')) name.pop_back();
  if (name.ends_with("metre")) name.replace(name.size() - 2, 2, "er");
  const auto found = table.find(name);
  return found == table.end() ? 0 : found->second;
}

double metres(const std::string& name) {
  static const Table lengths{{"km", 1e3},          {"kilometer", 1e3},   {"m", 1},
                             {"meter", 1},         {"cm", 1e-2},         {"centimeter", 1e-2},
                             {"mm", 1e-3},         {"millimeter", 1e-3}, {"um", 1e-6},
                             {"µm", 1e-6},         {"μm", 1e-6},         {"micron", 1e-6},
                             {"micrometer", 1e-6}, {"nm", 1e-9},         {"ft", 0.3048},
                             {"feet", 0.3048},     {"in", 0.0254}};
  return look_up(lengths, name);
}

double seconds(const std::string& text) {
  static const Table times{
      {"d", 86400},   {"day", 86400},        {"h", 3600},    {"hr", 3600},
      {"hour", 3600}, {"min", 60},           {"minute", 60}, {"s", 1},
      {"sec", 1},     {"second", 1},         {"ms", 1e-3},   {"millisecond", 1e-3},
      {"us", 1e-6},   {"microsecond", 1e-6}, {"ns", 1e-9},   {"nanosecond", 1e-9}};
  return look_up(times, text.substr(0, text.find(" since ")));
}

struct Speed {
  double length = 0, time = 0;
  explicit operator bool() const { return length * time > 0; }
};

/// Parses a unit of speed, written as m/s, m s-1, m s**-1, m.s^-1 or meters per second.
Speed speed(std::string text) {
  if (is_one_of(text, {"knot", "knots", "kt"})) return {1852, 3600};
  if (const std::size_t per = text.find(" per "); per != std::string::npos)
    text.replace(per, 5, "/");
  const bool is_power = text.ends_with("-1");
  const std::size_t at = text.find_first_of(is_power ? " .*" : "/");
  if (at == std::string::npos) return {};
  const auto word = [](std::string part) {
    std::erase_if(
        part, [](char c) { return std::string_view(" .*^-1").find(c) != std::string_view::npos; });
    return part;
  };
  return {metres(word(text.substr(0, at))), seconds(word(text.substr(at + 1)))};
}

std::string times(const std::string& name, double factor) {
  return factor == 1 || name.find('*') != std::string::npos
             ? name
             : fmt::format("{}*{:.15g}", name, factor);
}

/// The seconds since 1970 at which "hours since 2000-01-01 06:00" starts; 0 for a plain unit.
double epoch(const std::string& units) {
  const std::size_t at = units.find(" since ");
  std::tm date{};
  const char* clock =
      at == std::string::npos ? nullptr : strptime(&units[at], " since %Y-%m-%d", &date);
  if (clock == nullptr) return 0;
  if (*clock != '\0' && strptime(clock + 1, "%H:%M:%S", &date) == nullptr)
    strptime(clock + 1, "%H:%M", &date);
  return static_cast<double>(timegm(&date));
}

}  // namespace

void require_straight(const Source& source, const Node& coordinate) {
  const std::string units = lower_case(coordinate.text("units"));
  if (is_one_of(units, {"pa", "hpa", "mbar", "millibar", "millibars"}) &&
      !source.asked.has_geometry() && !source.asked.axes) {
    refuse(
        "the coordinate {} is a pressure, not a length. Interpolate to heights, or call that axis "
        "n "
        "in --axes to take each level by itself",
        coordinate.path());
  }
  if (is_foreign_axis(coordinate.name()) && !is_angle(coordinate.name())) {
    if (plain_name(coordinate.name())[0] == 'r')
      refuse_curved(fmt::format("the coordinate {} is a radius", coordinate.path()));
    refuse(
        "the coordinate {} is a wavenumber, so the field holds spectral coefficients. Transform it "
        "to a grid",
        coordinate.path());
  }
  const bool in_degrees =
      units.starts_with("degree") && !is_one_of(units, {"degreec", "degreesc", "degreecelsius"});
  if (!in_degrees && !is_angle(coordinate.name()) && !is_angle(coordinate.text("standard_name")))
    return;
  constexpr double flat_enough = 5;  // In degrees. A patch this small is nearly a plane.
  const std::vector<double> line = coordinate.line();
  if (source.asked.geometry.spacing && in_degrees && !line.empty() &&
      std::abs(line.back() - line.front()) < flat_enough)
    return;
  refuse_curved(fmt::format(
      "the coordinate {} is an angle, as on a latitude-longitude, spherical or polar grid",
      coordinate.path()));
}

void reconcile_units(const Source& source, ReadOptions& read) {
  const Speed target =
      source.has_vector() && !read.scale ? speed(source.vector[0].text("units")) : Speed();
  if (read.coords && listed(*read.coords).find('*') == std::string::npos) {
    std::vector<std::string> names = *read.coords;
    const Node first = source.find(names[0]);
    const double length = target ? target.length : metres(first.text("units"));
    for (std::string& name : names) {
      const Node coordinate = source.find(name);
      const std::string units = coordinate.text("units");
      const bool is_known = metres(units) * metres(first.text("units")) > 0;
      if (!is_known && !units.empty() && !first.text("units").empty() &&
          units != first.text("units")) {
        refuse(
            "{} is in '{}' and {} in '{}', which cannot be compared. Give factors, as in --coords "
            "'{}*1000,...'",
            first.path(), first.text("units"), coordinate.path(), units, source.name_of(first));
      }
      name = times(name, (metres(units) > 0 && length > 0 ? metres(units) / length : 1) *
                             orientation(source, coordinate));
    }
    if (names != *read.coords) read.inferred.unconverted_coords = *read.coords;
    read.coords = names;
  }
  const std::string clock = source.find(*read.time).text("units");
  if (seconds(clock) > 0 && read.time->find('*') == std::string::npos) {
    read.inferred.time_unit = target ? target.time : seconds(clock);
    read.inferred.epoch = epoch(clock);
    read.inferred.unconverted_time = *read.time;
    read.time = times(*read.time, seconds(clock) / read.inferred.time_unit);
  }
  if (read.scale) return;
  std::vector<double> scales;
  for (const Node& component : source.vector) {
    const std::string units = component.text("units");
    const std::string first = source.vector[0].text("units");
    const Speed own = speed(units);
    // Beside a velocity, a field of any kind may have other quantities, such as a density.
    const bool is_other_quantity = read.kind == FieldKind::any && target && !own;
    if (!(own && target) && !is_other_quantity && !units.empty() && !first.empty() &&
        units != first) {
      refuse("{} is in '{}' and {} in '{}', which cannot be compared. Give factors with --scale",
             source.vector[0].path(), first, component.path(), units);
    }
    scales.push_back(own && target ? own.length / target.length * target.time / own.time : 1);
  }
  if (std::ranges::count(scales, 1) == std::ssize(scales)) return;
  if (source.field != source.vector)
    refuse("the components {} are in different units. Save them in one",
           source.names_of(source.vector));
  read.scale = scales;
  read.scale.source = read.inferred.layout;
}

}  // namespace divfree::layouts
