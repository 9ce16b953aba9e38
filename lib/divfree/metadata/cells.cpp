#include "divfree/metadata/cells.hpp"

#include <algorithm>
#include <sstream>

#include "divfree/base/error.hpp"
#include "divfree/metadata/reconcile.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

/// The pairs in an attribute such as "area: cell_area volume: v". Keys in a row, as in
/// "x: y: sum", share the word that follows them.
std::vector<std::pair<std::string, std::string>> keyed_words(const std::string& text) {
  std::string spaced;
  for (const char c : text) spaced += c == ':' ? std::string(": ") : std::string(1, c);
  std::vector<std::pair<std::string, std::string>> pairs;
  std::vector<std::string> keys;
  std::istringstream words(spaced);
  for (std::string word; words >> word;) {
    if (word.ends_with(':')) {
      keys.push_back(word.substr(0, word.size() - 1));
      continue;
    }
    for (const std::string& key : keys) pairs.emplace_back(key, word);
    keys.clear();
  }
  return pairs;
}

}  // namespace

std::optional<MeasureName> named_measure(const Variable& field) {
  std::optional<MeasureName> found;
  for (const auto& [kind, name] : keyed_words(field.text("cell_measures"))) {
    if (kind == "volume" || (kind == "area" && !found)) found = {name, kind == "volume"};
  }
  return found;
}

void refuse_absent_measure(const Variable& field, const std::string& name) {
  refuse(
      "the sizes of the cells of {0} are in '{1}', which its attribute cell_measures names and "
      "which is absent. Keep '{1}' with the field, or give {2} or {3} to use the grid's own sizes",
      field.label, name, Option{"coords"}, Option{"spacing"});
}

void refuse_changing_measure(const Variable& measure) {
  refuse(
      "the cell measure {} has an axis that is none of the field's axes of space. Sizes that "
      "change "
      "with time or sample are not handled: multiply the field by them, and remove the attribute "
      "cell_measures",
      measure.label);
}

double measure_factor(const Variable& measure, bool is_volume, const Unit& length) {
  return factor_for(measure, is_volume ? length * length * length : length * length);
}

void require_intensive(const Variable& field) {
  for (const auto& [over, method] : keyed_words(field.text("cell_methods"))) {
    if (method != "sum" || (over != "area" && over != "volume" && axis_letter(over) < 'x'))
      continue;
    refuse(
        "{} has the cell_methods '{}: sum', so it holds an amount for each cell, and no density or "
        "speed. Divide it by the sizes of the cells, and remove that attribute",
        field.label, over);
  }
}

void require_whole_cells(const std::vector<double>& wet_shares, bool has_obstacles) {
  const Option solid{"solid"};
  if (std::ranges::any_of(wet_shares, [](double share) { return share > 0 && share < 1; })) {
    refuse(
        "{} has partial cells, which are not handled. To take them for whole ones, give {} or {}, "
        "and the dry cells in {}",
        wet_shares_name, Option{"coords"}, Option{"spacing"}, solid);
  }
  if (!has_obstacles && std::ranges::count(wet_shares, 0) > 0) {
    refuse("{0} marks dry cells. Keep the water out of them by giving '{0}==0' as {1}",
           wet_shares_name, solid);
  }
}

std::string named_mapping(const Variable& field) {
  const std::string text = field.text("grid_mapping");
  return text.substr(0, text.find_first_of(": "));
}

void require_flat_map(const MappedField& map) {
  const std::string& projection = map.projection;
  const bool keeps_areas = projection.ends_with("equal_area") || projection == "sinusoidal";
  if (projection == "latitude_longitude" ||
      (map.needs_only_totals && (keeps_areas || named_measure(map.field))))
    return;
  const auto refuse_map = [&](const std::string& fault) {
    refuse(
        "{} has the grid_mapping {}, {}. Interpolate to a Cartesian grid, or give {} or {} to take "
        "the map for a plane",
        map.field.label, projection.empty() ? named_mapping(map.field) : projection, fault,
        Option{"coords"}, Option{"spacing"});
  };
  if (is_one_of(projection, {"mercator", "lambertcylindricalequalarea", "sinusoidal",
                             "orthographic", "geostationary", "verticalperspective"}))
    refuse_map("whose lengths may be far from the true ones");
  constexpr double flat_enough = 556e3;  // In metres. It is 5° of a great circle.
  if (map.span > flat_enough)
    refuse_map(fmt::format("whose scale changes over the grid's {:.0f} km", map.span / 1e3));
  for (const Variable& component : map.vector) {
    if (component.text("standard_name").find("eastward") != std::string::npos)
      refuse_map(fmt::format("whose x is not the east that {} points to", component.label));
  }
}

}  // namespace divfree
