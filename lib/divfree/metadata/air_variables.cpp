#include "divfree/metadata/air_variables.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/letter_case.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/metadata/units.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

using Names = std::vector<std::string>;

// Plain names and CF's standard names, the most fitting first.
const Names pressures{"surfaceairpressure", "surfacepressure", "ps", "sp", "pressfc", "psfc"};
const Names logarithms{"lnsp", "logarithmofsurfacepressure", "logsurfacepressure", "lnps", "logps"};
const Names sea_level_pressures{"airpressureatmeansealevel",
                                "airpressureatsealevel",
                                "meansealevelpressure",
                                "msl",
                                "mslp",
                                "psl",
                                "slp",
                                "prmsl"};
const Names total_waters{"specifictotalwater", "totalwater", "qt"};
const Names vapours{"specifichumidity", "q", "hus", "sphum", "shum", "spfh", "qv"};
const Names condensates{"clwc",
                        "ciwc",
                        "crwc",
                        "cswc",
                        "cldliq",
                        "cldice",
                        "liqwat",
                        "icewat",
                        "rainwat",
                        "snowwat",
                        "graupel",
                        "clw",
                        "cli",
                        "specificcloudliquidwatercontent",
                        "specificcloudicewatercontent",
                        "specificrainwatercontent",
                        "specificsnowwatercontent"};

/// A name without any file or group before it.
std::string last_part(const std::string& name) { return name.substr(name.find_last_of(":/") + 1); }

/// Splits a name such as q_12 into its plain stem and its digits.
std::pair<std::string, std::string> split_number(const std::string& name) {
  const std::string own = last_part(name);
  const std::size_t digits = own.find_last_not_of("0123456789") + 1;
  return {plain_name(own.substr(0, digits)), own.substr(digits)};
}

bool is_among(const Variable& variable, const Names& usual) {
  return std::ranges::count(usual, split_number(variable.name).first) > 0 ||
         std::ranges::count(usual, plain_name(variable.text("standard_name"))) > 0;
}

bool is_water(const Variable& variable) {
  return is_among(variable, total_waters) || is_among(variable, vapours) ||
         is_among(variable, condensates);
}

/// A density in kg/m³ could not be one.
bool may_be_mass_fraction(const Variable& variable) {
  const Unit unit(variable.text("units"));
  return !unit.is_stated() || unit.is_like("1");
}

bool is_air_level(const Variable& coordinate) {
  const Unit unit(coordinate.text("units"));
  const std::string kind = coordinate.text("standard_name");
  if (unit.is_like("m") || kind.starts_with("ocean_") || kind.starts_with("sea_water"))
    return false;
  return unit.is_like("Pa") || formula_terms(coordinate).contains("ps") ||
         kind.starts_with("atmosphere_") ||
         is_one_of(coordinate.name, {"level", "levels", "lev", "plev", "pressure", "pressurelevel",
                                     "isobaricinhpa", "hybrid", "modellevel", "sigma"});
}

/// The fields of at least so many axes that have the first usual name that any has. Failing that,
/// those that have any of the usual names as their standard name.
Names find_usual(const VariableSet& set, const Names& usual, std::size_t axes) {
  Names found;
  const auto collect = [&](const auto& is_wanted) {
    for (const std::string& name : set.names) {
      const std::optional<Variable> variable = is_wanted(name) ? set.find(name) : std::nullopt;
      if (variable && variable->shape.size() >= axes) found.push_back(name);
    }
  };
  for (const std::string& wanted : usual) {
    if (found.empty())
      collect([&](const auto& name) { return plain_name(last_part(name)) == wanted; });
  }
  if (!found.empty()) return found;
  collect([&](const std::string& name) {
    const std::optional<Variable> variable = set.find(name);
    return variable && std::ranges::count(usual, plain_name(variable->text("standard_name"))) > 0;
  });
  return found;
}

/// The variable that an attribute formula_terms names, or else those with a usual name.
Names usual_surface_pressures(const VariableSet& set) {
  for (const std::string& name : set.names) {
    const std::optional<Variable> variable = set.find(name);
    const std::string term = variable ? formula_terms(*variable)["ps"] : "";
    if (!term.empty() && set.find(term)) return {term};
  }
  const Names found = find_usual(set, pressures, 2);
  return found.empty() ? find_usual(set, logarithms, 2) : found;
}

std::string find_surface_pressure(const VariableSet& set, bool dry_air) {
  const Names found = usual_surface_pressures(set);
  if (found.size() == 1) return found[0];
  if (!found.empty()) {
    refuse("each of {} may be the surface pressure. Name one in {}", fmt::join(found, ", "),
           Option{"surface-pressure"});
  }
  const Names at_sea_level = find_usual(set, sea_level_pressures, 2);
  refuse(
      "the surface pressure is missing, so the mass of air is not known, and {} cannot be judged "
      "or restored.{} If it is there under an unusual name, give that in {}",
      dry_air ? "dry air" : "a total over the layers",
      at_sea_level.empty()
          ? ""
          : fmt::format(" The pressure at sea level, {}, is no substitute: over land it counts air "
                        "that is not there.",
                        at_sea_level[0]),
      Option{"surface-pressure"});
}

std::vector<double> layer_numbers(const Names& variables) {
  std::vector<double> numbers;
  for (const std::string& name : variables) {
    const std::string digits = split_number(name).second;
    if (digits.empty()) return {};
    numbers.push_back(std::strtod(digits.c_str(), nullptr));
  }
  return numbers;
}

/// A list names several constituents if they have more axes than the surface pressure, or else the
/// layers of one. A name may also be the stem of numbered layers.
std::vector<ConstituentNames> named_constituents(const VariableSet& set, const std::string& list,
                                                 const Variable& pressure, const char* option) {
  std::vector<ConstituentNames> found;
  Names layers;
  for (const std::string& name : split_list(list)) {
    ConstituentNames numbered = set.find(name) ? ConstituentNames() : find_layers(set, name);
    if (!numbered.variables.empty()) {
      found.push_back(std::move(numbered));
    } else if (require_variable(set, name).size() > pressure.size()) {
      found.push_back({{name}});
    } else {
      layers.push_back(name);
    }
  }
  if (layers.size() == 1) {
    refuse("{}: '{}' has no axis of levels beside those of {}. Give the values of every layer",
           Option{option}, layers[0], pressure.label);
  }
  if (!layers.empty()) found.push_back({layers, layer_numbers(layers)});
  return found;
}

ConstituentNames find_humidity(const VariableSet& set, const Variable& pressure) {
  for (const Names& usual : {total_waters, vapours}) {
    Names found = find_usual(set, usual, pressure.shape.size());
    // A model may also save the humidity near the ground.
    std::erase_if(found, [&](const std::string& name) {
      return require_variable(set, name).size() <= pressure.size();
    });
    if (found.size() > 1) {
      refuse("each of {} may be the humidity. Name one in {}", fmt::join(found, ", "),
             Option{"humidity"});
    }
    if (!found.empty()) return {found};
    for (const std::string& stem : usual) {
      if (ConstituentNames layers = find_layers(set, stem); layers.variables.size() > 1)
        return layers;
    }
  }
  refuse(
      "the specific humidity on levels is missing, so water cannot be told from dry air. It must "
      "have an axis of levels that {} lacks, or a variable for each layer. If it is "
      "there under an unusual name, give that in {}",
      pressure.label, Option{"humidity"});
}

/// Some models count cloud and rain in their surface pressure, and others do not.
std::vector<std::string> advise_on_condensate(const VariableSet& set, const Variable& humidity) {
  Names others;
  for (const std::string& name : set.names) {
    if (std::ranges::count(condensates, plain_name(last_part(name))) > 0) others.push_back(name);
  }
  if (others.empty() || is_among(humidity, total_waters)) return {};
  return {
      fmt::format("only vapour counts as water. If the model's surface pressure includes the "
                  "weight of its condensate, give {}",
                  Option{"humidity", fmt::format("{},{}", humidity.name, fmt::join(others, ","))})};
}

}  // namespace

Variable require_variable(const VariableSet& set, const std::string& name) {
  if (std::optional<Variable> variable = set.find(name)) return std::move(*variable);
  refuse("there is no variable '{}'. Check the name", name);
}

ConstituentNames find_layers(const VariableSet& set, const std::string& stem) {
  Names layers;
  for (const std::string& name : set.names) {
    const auto [own_stem, digits] = split_number(name);
    if (!digits.empty() && own_stem == plain_name(stem)) layers.push_back(name);
  }
  std::ranges::sort(layers, {}, [](const std::string& name) { return layer_numbers({name})[0]; });
  return {layers, layer_numbers(layers)};
}

AirNames find_air(const VariableSet& set, const AirRequest& request) {
  if (!request.dry_air && !request.humidity.empty())
    refuse("{} is only for dry air. Add {}", Option{"humidity"}, Option{"dry-air", "true"});
  if (!request.dry_air && request.density.empty()) {
    refuse("nothing says what to total over the layers. Give {}, or a tracer in {}",
           Option{"dry-air", "true"}, Option{"density"});
  }
  AirNames names{request.surface_pressure.empty() ? find_surface_pressure(set, request.dry_air)
                                                  : request.surface_pressure};
  const Variable pressure = require_variable(set, names.surface_pressure);
  std::vector<ConstituentNames>& all = names.constituents;
  if (!request.humidity.empty()) {
    all = named_constituents(set, request.humidity, pressure, "humidity");
  } else if (request.dry_air) {
    all = {find_humidity(set, pressure)};
    names.advice = advise_on_condensate(set, require_variable(set, all[0].variables[0]));
  }
  for (ConstituentNames& water : all) water.is_water = true;
  if (request.density.empty()) return names;

  std::vector<ConstituentNames> tracers =
      named_constituents(set, request.density, pressure, "density");
  if (tracers.size() != 1) refuse("{} names several tracers. Give one", Option{"density"});
  ConstituentNames& tracer = tracers[0];
  if (std::ranges::count(all, tracer.variables, &ConstituentNames::variables) > 0) return names;
  tracer.is_tracer = true;
  tracer.is_water = is_water(require_variable(set, tracer.variables[0]));
  all.push_back(std::move(tracer));
  return names;
}

std::map<std::string, std::string> formula_terms(const Variable& coordinate) {
  std::string text = coordinate.text("formula_terms");
  std::ranges::replace(text, ':', ' ');
  std::istringstream words(text);
  std::map<std::string, std::string> terms;
  for (std::string term, name; words >> term >> name;) terms[lower_case(term)] = name;
  return terms;
}

bool is_air_tracer(const VariableSet& set, const std::string& density,
                   const std::string& surface_pressure, const std::vector<Variable>& coordinates) {
  Names names = split_list(density);
  if (names.size() == 1 && !set.find(density)) names = find_layers(set, density).variables;
  const std::optional<Variable> first = names.empty() ? std::nullopt : set.find(names[0]);
  if (!first) return false;
  const bool has_levels = names.size() > 1 || std::ranges::any_of(coordinates, is_air_level);
  if (!(has_levels || is_water(*first)) || !may_be_mass_fraction(*first)) return false;
  const Names pressure =
      surface_pressure.empty() ? usual_surface_pressures(set) : Names{surface_pressure};
  const bool has_pressure = !pressure.empty();
  if (names.size() > 1) return has_pressure || is_water(*first);
  if (has_pressure && is_water(*first) && first->size() > require_variable(set, pressure[0]).size())
    return true;
  return has_levels && (has_pressure || is_water(*first) || !first->text("units").empty());
}

double mass_fraction_factor(const Variable& constituent) {
  const Unit unit(constituent.text("units"));
  const std::string meaning =
      plain_name(constituent.text("standard_name") + constituent.text("long_name"));
  if (meaning.find("relativehumidity") != std::string::npos || unit.text() == "%" ||
      meaning.starts_with("humiditymixingratio")) {
    refuse(
        "{} is a relative humidity or a mixing ratio, and no share of the moist air's mass. "
        "Convert it to a specific humidity, in kg/kg",
        constituent.label);
  }
  if (!may_be_mass_fraction(constituent)) {
    refuse("{} is in '{}', so it is no share of the air's mass. Give it in a unit such as kg/kg",
           constituent.label, unit.text());
  }
  return unit.is_stated() ? unit.factor_to(Unit("1")).value_or(1) : 1;
}

PressureUnit surface_pressure_unit(const Variable& pressure) {
  if (is_among(pressure, sea_level_pressures)) {
    refuse(
        "{} is the pressure at sea level, which over land counts air that is not there. Give the "
        "pressure at the surface in {}",
        pressure.label, Option{"surface-pressure"});
  }
  const Unit unit(pressure.text("units"));
  const std::optional<double> factor = unit.factor_to(Unit("Pa"));
  if (is_among(pressure, logarithms) ||
      lower_case(pressure.text("long_name")).starts_with("logarithm of"))
    return {factor.value_or(1), true};
  if (unit.is_stated() && !factor) {
    refuse("{} is in '{}', which is no pressure. Correct its units, or give another variable in {}",
           pressure.label, unit.text(), Option{"surface-pressure"});
  }
  return {factor.value_or(1), false};
}

}  // namespace divfree
