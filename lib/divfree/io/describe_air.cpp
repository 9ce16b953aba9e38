#include "divfree/io/describe_air.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/scales.hpp"

namespace divfree {
namespace {

using layouts::Node;

/// Coefficients may have been repeated for every time.
constexpr Index most_level_values = Index{1} << 24;

/// The variable along an axis, or a false Node if there is none.
Node coordinate_along(const Node& dataset, std::size_t axis) {
  const std::vector<Node> scales = dataset.scales(static_cast<unsigned>(axis));
  return scales.empty() ? Node() : scales[0];
}

Node level_coordinate(const StoredField& constituent) {
  const StoredArray& array = constituent.arrays[0];
  if (array.extent('c') == 1) return {};
  return coordinate_along(Node::open(array.file, array.path), array.axes.find('c'));
}

std::optional<Variable> find_variable(const Scope& scope, const std::string& name) {
  const ReadOptions nothing;
  const Node node = layouts::Source(scope, nothing).find(name);
  std::optional<Variable> variable;
  if (node && node.has_numbers() && !layouts::is_placeholder(node)) {
    variable = node.variable();
  } else if (!node && name.find('@') != std::string::npos) {
    variable =
        Variable{name, name, read_small_array(scope, name, "--levels", most_level_values).shape,
                 [](const std::string& /*key*/) { return std::string(); },
                 [](const std::string& /*key*/) { return std::vector<double>(); }};
  }
  if (variable && name.find('*') != std::string::npos)
    variable->text = [](const std::string& key) { return std::string(key == "units" ? "Pa" : ""); };
  return variable;
}

/// A dataset's one axis that the surface pressure lacks is that of its levels.
StoredField describe_layers(const FieldSpec& pressure, const ConstituentNames& names) {
  const char* option = names.is_tracer ? "--density" : "--humidity";
  const bool has_level_axis = names.variables.size() == 1;
  StoredField layers;
  for (const std::string& name : names.variables) {
    const StoredField part =
        describe_scalar(pressure, has_level_axis ? name + "[c=0]" : name, option);
    if (part.samples() != pressure.field.samples() || part.times() != pressure.field.times()) {
      refuse("{} and {} differ in their samples or times. Give both for every frame",
             part.arrays[0].label(), pressure.field.arrays[0].label());
    }
    if (layers.arrays.empty()) {
      layers = part;
    } else {
      layers.components.push_back(
          {layers.arrays.size(), part.components[0].channel, part.components[0].scaling});
      layers.arrays.push_back(part.arrays[0]);
    }
  }
  for (Index k = 1; has_level_axis && k < layers.arrays[0].extent('c'); ++k)
    layers.components.push_back({0, k, layers.components[0].scaling});
  return layers;
}

void require_same_layers(const StoredField& own, const StoredField& first) {
  const Node coordinate = level_coordinate(own);
  const Node model = level_coordinate(first);
  if (own.components.size() != first.components.size() ||
      (coordinate && model && coordinate.line() != model.line())) {
    refuse("{} and {} are not on the same levels. Save them on the same", own.arrays[0].label(),
           first.arrays[0].label());
  }
}

std::string summary_of(const ConstituentNames& names) {
  const std::vector<std::string>& all = names.variables;
  return all.size() == 1 ? all[0] : fmt::format("{} to {}", all.front(), all.back());
}

}  // namespace

VariableSet variables_in(const Scope& scope) {
  const ReadOptions nothing;
  const layouts::Source source(scope, nothing);
  // A search looks at each variable several times.
  const auto known = std::make_shared<std::map<std::string, std::optional<Variable>>>();
  return {source.each_name_of(source.arrays_in(source.group)),
          [scope, known](const std::string& name) {
            if (!known->contains(name)) known->emplace(name, find_variable(scope, name));
            return known->at(name);
          },
          [scope](const std::string& name) {
            return read_small_array(scope, name, "--levels", most_level_values).values;
          }};
}

bool names_air_tracer(const Scope& scope, const std::string& density,
                      const std::string& surface_pressure) {
  const ReadOptions nothing;
  const Node dataset = layouts::Source(scope, nothing).find(density);
  std::vector<Variable> coordinates;
  const std::vector<Index> shape = dataset ? dataset.shape() : std::vector<Index>();
  for (std::size_t a = 0; a < shape.size(); ++a) {
    if (const Node scale = coordinate_along(dataset, a); scale && shape[a] > 1)
      coordinates.push_back(scale.variable());
  }
  return is_air_tracer(variables_in(scope), density, surface_pressure, coordinates);
}

StoredAir describe_air(FieldSpec& pressure, const AirNames& names, const std::string& levels) {
  const Scope& scope = pressure.scope;
  std::vector<StoredField> constituents;
  std::vector<std::string> waters;
  for (const ConstituentNames& constituent : names.constituents) {
    constituents.push_back(describe_layers(pressure, constituent));
    require_same_layers(constituents.back(), constituents[0]);
    if (constituent.is_tracer) {
      pressure.facts.push_back({"Tracer", summary_of(constituent), "--density"});
    } else {
      waters.push_back(summary_of(constituent));
    }
  }
  if (!waters.empty())
    pressure.facts.push_back(
        {"Humidity", fmt::format("{}", fmt::join(waters, " + ")), "--dry-air"});

  LayerClues clues{.count = constituents[0].components.size(),
                   .layer_numbers = names.constituents[0].layer_numbers,
                   .given = levels};
  if (const Node coordinate = level_coordinate(constituents[0])) {
    const bool is_here = std::filesystem::equivalent(coordinate.file(), scope.file);
    clues.coordinate = is_here ? layouts::Source(scope, ReadOptions()).name_of(coordinate)
                               : coordinate.file().string() + ':' + coordinate.path();
  }
  FoundLevels found = find_air_levels(variables_in(scope), clues);
  for (const std::string& name : found.sources)
    pressure.note_coordinates(read_small_array(scope, name, "--levels", most_level_values));
  if (found.sources.size() > 4)
    found.sources = {found.sources.front(), "...", found.sources.back()};
  pressure.facts.push_back(
      {"Layers", found.levels.description(),
       found.sources.empty() ? "the names" : fmt::format("{}", fmt::join(found.sources, ", "))});
  return {std::move(constituents), std::move(found.levels)};
}

}  // namespace divfree
