#include "divfree/io/read_options.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

/// Calls visit(the option's name, that setting of each of `reads`) for every setting.
template <class Visit, class... Reads>
void for_each_setting(const Visit& visit, Reads&... reads) {
  visit("axes", reads.axes...);
  visit("scale", reads.scale...);
  visit("offset", reads.offset...);
  visit("spacing", reads.geometry.spacing...);
  visit("origin", reads.geometry.origin...);
  visit("coords", reads.coords...);
  visit("mesh", reads.mesh...);
  visit("points", reads.points...);
  visit("cells", reads.cells...);
  visit("shape", reads.geometry.shape...);
  visit("tags", reads.tags...);
  visit("geometry", reads.geometry.system...);
  visit("radial", reads.geometry.radial...);
  visit("planet-radius", reads.geometry.planet_radius...);
  visit("location", reads.geometry.location...);
  visit("faces", reads.geometry.faces...);
  visit("face-coords", reads.face_coords...);
  visit("crop", reads.geometry.crop...);
  visit("bc", reads.geometry.bc...);
  visit("endpoint", reads.geometry.endpoint...);
  visit("mask", reads.mask...);
  visit("solid", reads.solid...);
  visit("dt", reads.dt...);
  visit("time", reads.time...);
  visit("scheme", reads.geometry.scheme...);
  visit("ends", reads.geometry.ends...);
  visit("surface", reads.geometry.surface...);
}

/// An option's text, which converts to the type of any setting.
struct OptionText {
  std::string option;
  const std::string& text;

  void store(Setting<std::string>& setting) const {
    std::string letters = lower_case(text);
    std::erase_if(letters, [](char c) { return c == ',' || c == ' '; });
    if (option == "--axes" && letters.empty()) refuse("--axes '{}' names no axis. Name each", text);
    setting = option == "--axes" ? letters : text;
  }
  void store(Setting<double>& setting) const {
    const std::vector<double> numbers = parse_numbers(text, option);
    if (numbers.size() != 1 || numbers[0] <= 0)
      refuse("{} '{}' must be one positive number", option, text);
    setting = numbers[0];
  }
  void store(Setting<std::vector<double>>& setting) const { setting = parse_numbers(text, option); }
  void store(Setting<std::vector<std::string>>& setting) const { setting = split_list(text); }
  void store(Setting<CoordinateSystem>& setting) const { setting = parse_coordinate_system(text); }
  void store(Setting<Radial>& setting) const { setting = parse_radial(text); }
  void store(Setting<Location>& setting) const { setting = parse_location(text); }
  void store(Setting<StoredFaces>& setting) const { setting = parse_stored_faces(text); }
  void store(Setting<Crop>& setting) const { setting = parse_crop(text); }
  void store(Setting<SideKinds>& setting) const { setting = parse_side_kinds(text); }
  void store(Setting<Endpoints>& setting) const { setting = parse_endpoints(text); }
  void store(Setting<Scheme>& setting) const { setting = parse_scheme(text); }
  void store(Setting<Ends>& setting) const { setting = parse_ends(text); }
  void store(Setting<Surface>& setting) const { setting = parse_surface(text); }
};

template <class Value>
std::string as_text(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name(value));
  } else if constexpr (requires { text_of(value); }) {
    return text_of(value);
  } else if constexpr (requires { value.substr(); } || std::is_arithmetic_v<Value>) {
    return fmt::format("{}", value);
  } else {
    return fmt::format("{}", fmt::join(value, ","));
  }
}

/// Drops each setting of `said` that goes with something which `read` has already decided, such as
/// a file's origin when the user has given the spacing.
void give_way(ReadOptions& said, const ReadOptions& read) {
  GeometrySpec& geometry = said.geometry;
  if (read.has_geometry()) {
    geometry.spacing.reset();
    geometry.origin.reset();
    geometry.shape.reset();
    said.coords.reset();
    said.mesh.reset();
    said.points.reset();
    said.cells.reset();
  }
  if (read.geometry.system && !geometry.system.is(*read.geometry.system)) {
    geometry.radial.reset();
    geometry.planet_radius.reset();
  }
  if (read.geometry.spacing) said.face_coords.reset();
  if (read.geometry.location && !geometry.location.is(*read.geometry.location)) {
    geometry.faces.reset();
    said.face_coords.reset();
    geometry.scheme.reset();
  }
  if ((read.mask || read.solid) && !works_with_obstacles(*geometry.scheme)) geometry.scheme.reset();
  if (read.dt || read.time) {
    said.dt.reset();
    said.time.reset();
  }
  if (read.scale || read.offset) {
    said.scale.reset();
    said.offset.reset();
  }
}

/// Adds what `said` has for the axes that a setting does not mention.
template <class Entries>
void complete_axes(Setting<Entries>& setting, const Entries& said) {
  if (!setting || setting->contains("")) return;
  Entries entries = *setting;
  for (const auto& [key, value] : said) {
    if (!setting->contains(key.substr(0, 1))) entries.emplace(key, value);
  }
  setting = entries;
}

/// Leaves the end points of only those axes that are periodic under these sides.
Endpoints of_periodic_axes(Endpoints endpoints, const SideKinds& sides) {
  const auto is_periodic = [&](const std::string& axis) {
    if (axis.empty())
      return std::ranges::count(sides, Side::periodic, &SideKinds::value_type::second) > 0;
    const auto found = sides.find(sides.contains(axis) ? axis : "");
    return found != sides.end() && found->second == Side::periodic;
  };
  std::erase_if(endpoints, [&](const auto& entry) { return !is_periodic(entry.first); });
  return endpoints;
}

}  // namespace

void fill_in(ReadOptions& read, ReadOptions said, const std::string& source) {
  give_way(said, read);
  const SideKinds sides = merge_sides(*read.geometry.bc, *said.geometry.bc);
  if (read.geometry.bc) read.geometry.bc = sides;
  complete_axes(read.geometry.faces, *said.geometry.faces);
  complete_axes(read.geometry.crop, *said.geometry.crop);
  said.geometry.endpoint = read.geometry.location.is(Location::faces)
                               ? Endpoints()
                               : of_periodic_axes(*said.geometry.endpoint, sides);
  for_each_setting(
      [&](std::string_view /*name*/, auto& own, const auto& other) {
        if (own || !other) return;
        own = other;
        own.source = source;
      },
      read, said);
}

void parse_setting(ReadOptions& read, std::string_view name, const std::string& text) {
  for_each_setting(
      [&](std::string_view own, auto& setting) {
        if (own == name) OptionText{fmt::format("--{}", name), text}.store(setting);
      },
      read);
}

std::vector<SettingText> list_settings(const ReadOptions& read) {
  std::vector<SettingText> settings;
  for_each_setting(
      [&](const std::string& name, const auto& setting) {
        if (!setting) return;
        settings.push_back(
            {name,
             name == "axes" ? fmt::format("{}", fmt::join(*read.axes, ",")) : as_text(*setting),
             setting.source});
      },
      read);
  return settings;
}

std::string options_from(const ReadOptions& read, std::string_view source) {
  std::vector<std::string> options;
  if (source.empty()) return {};
  if (read.field_source == source)
    options.push_back(read.field_option + ' ' + shell_word(read.field));
  for (const SettingText& setting : list_settings(read)) {
    if (setting.source == source)
      options.push_back(fmt::format("--{} {}", setting.name, shell_word(setting.text)));
  }
  return fmt::format("{}", fmt::join(options, " "));
}

}  // namespace divfree
