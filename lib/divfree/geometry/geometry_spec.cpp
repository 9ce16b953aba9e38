#include "divfree/geometry/geometry_spec.hpp"

#include <charconv>

#include "divfree/base/names.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 2> endpoint_names{"distinct", "repeated"};
constexpr std::array<std::string_view, 2> face_names{"low", "high"};

template <class Value>
std::map<std::string, Value> parse_entries(std::string_view text, const Option& option,
                                           Value (*parse)(std::string_view)) {
  std::map<std::string, Value> entries;
  for (const auto& [key, value] : parse_assignments(text, option.spelt())) {
    if (value.empty()) refuse("{} '{}' has an empty entry. Remove or complete it", option, text);
    entries[key] = parse(value);
  }
  return entries;
}

Index parse_layers(std::string_view text) {
  int layers = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), layers);
  if (error != std::errc() || stop != text.data() + text.size() || layers < 0)
    refuse("{} has '{}' for a number of layers. Give a whole number from 0", Option{"crop"}, text);
  return layers;
}

template <class Value>
std::string join_entries(const std::map<std::string, Value>& entries) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : entries) {
    parts.push_back(key.empty() ? "" : key + '=');
    if constexpr (std::is_enum_v<Value>) {
      parts.back() += name(value);
    } else {
      parts.back() += std::to_string(value);
    }
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace

SideKinds parse_side_kinds(std::string_view text) {
  return parse_entries(text, {"bc"}, parse_side);
}

std::string text_of(const SideKinds& kinds) { return join_entries(kinds); }

std::string_view name(Endpoint endpoint) { return endpoint_names.at(static_cast<int>(endpoint)); }

Endpoint parse_endpoint(std::string_view text) {
  return parse_name<Endpoint>(text, endpoint_names, fmt::format("value of {}", Option{"endpoint"}));
}

Endpoints parse_endpoints(std::string_view text) {
  return parse_entries(text, {"endpoint"}, parse_endpoint);
}

std::string text_of(const Endpoints& endpoints) { return join_entries(endpoints); }

std::string_view name(Faces faces) { return face_names.at(faces == Faces::high ? 1 : 0); }

Faces parse_faces(std::string_view text) {
  const int place = parse_name<int>(text, face_names, fmt::format("value of {}", Option{"faces"}));
  return place == 0 ? Faces::low : Faces::high;
}

StoredFaces parse_stored_faces(std::string_view text) {
  const std::map<std::string, Faces> entries = parse_entries(text, {"faces"}, parse_faces);
  return {entries.begin(), entries.end()};
}

std::string text_of(const StoredFaces& faces) { return join_entries(faces); }

Crop parse_crop(std::string_view text) { return parse_entries(text, {"crop"}, parse_layers); }

std::string text_of(const Crop& crop) { return join_entries(crop); }

Crop crop_of(const Halo& halo, const Grid& grid) {
  Crop crop;
  for (int a = 0; a < grid.dimension(); ++a) {
    const HaloAxis& layers = halo.axes.at(a);
    const Axis& axis = grid.axes[a];
    if (layers.before != layers.after) {
      crop.insert({{axis.side_name(0), layers.before}, {axis.side_name(1), layers.after}});
    } else if (layers.before > 0) {
      crop[{axis.letter()}] = layers.before;
    }
  }
  return crop;
}

SideKinds merge_sides(SideKinds preferred, const SideKinds& said) {
  const SideKinds named = preferred;
  for (const auto& [key, kind] : said) {
    const bool is_obstacle = key == "mask" || key == "solid";
    const bool is_side = key.ends_with('-') || key.ends_with('+');
    const bool is_overruled =
        (named.contains("") && !is_obstacle) || (is_side && named.contains(key.substr(0, 1)));
    // An axis wraps as a whole, so it cannot stay periodic once one of its sides is named.
    const bool is_split =
        kind == Side::periodic && (named.contains(key + '-') || named.contains(key + '+'));
    if (!is_overruled && !is_split) preferred.emplace(key, kind);
  }
  return preferred;
}

}  // namespace divfree
