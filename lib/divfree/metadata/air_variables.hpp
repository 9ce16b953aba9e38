#pragma once

// Which variables of a weather model hold its surface pressure and its water, and in what units.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// The variables of a file or of an xarray Dataset.
struct VariableSet {
  std::vector<std::string> names;
  /// These also take any other name that the front end's user may give. `find` returns nothing if
  /// there is no such variable, and `values` is only for small ones.
  std::function<std::optional<Variable>(const std::string&)> find;
  std::function<std::vector<double>(const std::string&)> values;
};

/// @throws Error if there is no such variable.
[[nodiscard]] Variable require_variable(const VariableSet& set, const std::string& name);

/// Something in the air, given as a share of the air's mass in each layer.
struct ConstituentNames {
  /// One variable with an axis of levels, or one variable for each layer.
  std::vector<std::string> variables;
  /// The numbers that end the names of the layers, as in q_0 or q850, if they all have one.
  std::vector<double> layer_numbers;
  bool is_water = false;
  /// Whether the total is that of the user's `density`.
  bool is_tracer = false;
};

/// What the user has named, as lists with commas.
struct AirRequest {
  bool dry_air = false;
  std::string surface_pressure, humidity, density, levels;
};

struct AirNames {
  std::string surface_pressure;
  /// For dry air, the kinds of water come first. Any tracer is last.
  std::vector<ConstituentNames> constituents;
  std::vector<std::string> advice;
};

/// Completes the user's names by the usual ones.
/// @throws Error, saying what is missing, if the variables do not suffice.
[[nodiscard]] AirNames find_air(const VariableSet& set, const AirRequest& request);

/// The variables that are called `stem` and a number, in the order of the numbers.
[[nodiscard]] ConstituentNames find_layers(const VariableSet& set, const std::string& stem);

/// The variable for each term of a parametric vertical coordinate, such as "ps".
[[nodiscard]] std::map<std::string, std::string> formula_terms(const Variable& coordinate);

/// Whether the user's `density` is a share of the air on levels, and so is totalled with the mass
/// of that air. `coordinates` are the variables along its axes that are longer than 1.
/// `surface_pressure` is empty unless it is known.
[[nodiscard]] bool is_air_tracer(const VariableSet& set, const std::string& density,
                                 const std::string& surface_pressure,
                                 const std::vector<Variable>& coordinates);

/// The factor that takes a constituent to kg/kg. It is 1 if no unit is stated.
/// @throws Error if the variable is no share of the moist air's mass.
[[nodiscard]] double mass_fraction_factor(const Variable& constituent);

/// How a variable's values give the surface pressure in Pa.
struct PressureUnit {
  double factor = 1;
  bool is_logarithm = false;
};
/// Values without a unit are taken to be in Pa.
/// @throws Error if the variable is no pressure, or the pressure at sea level.
[[nodiscard]] PressureUnit surface_pressure_unit(const Variable& pressure);

}  // namespace divfree
