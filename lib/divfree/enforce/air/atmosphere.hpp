#pragma once

// The totals of an atmosphere. With the layers' thicknesses Δp, a constituent q has the mass
// Σ q Δp / g in each unit of area, and dry air has (pₛ − Σ q Δp) / g, where q is all the water.

#include <string>
#include <tuple>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/base/number_type.hpp"
#include "divfree/geometry/air_levels.hpp"

namespace divfree {

/// Standard gravity, in m/s².
inline constexpr double gravity = 9.80665;

/// How a variable is stored: value = stored · scale + offset.
struct Storage {
  NumberType type = NumberType::float64;
  double scale = 1;
  double offset = 0;

  /// Storing a value v moves it by at most relative_error · |v| + absolute_error.
  [[nodiscard]] double relative_error() const;
  [[nodiscard]] double absolute_error() const;
  /// The value as a result holds it. Results are float32 or float64.
  [[nodiscard]] double round(double value) const;
};

struct Constituent {
  /// What messages call it.
  std::string label;
  /// Takes its values to kg/kg.
  double factor = 1;
  Storage storage;
  /// As in ConstituentNames. Water that is the tracer is not taken from the dry air.
  bool is_water = false;
  bool is_tracer = false;
};

/// What the values of every frame mean.
struct Atmosphere {
  AirLevels levels;
  PressureUnit pressure_unit;
  Storage pressure_storage;
  std::vector<Constituent> constituents;

  /// Takes storages in the order of `describe_atmosphere`.
  void store_as(const std::vector<Storage>& storages);
  [[nodiscard]] double to_pascals(double value) const;
  [[nodiscard]] double from_pascals(double pressure) const;
  /// The share by which storing a surface pressure of so many Pa may move it.
  [[nodiscard]] double pressure_rounding(double pressure) const;
};

/// `storages` has that of the surface pressure, and then those of the constituents.
/// @throws Error if a variable's units do not suit it.
[[nodiscard]] Atmosphere describe_atmosphere(const VariableSet& set, const AirNames& names,
                                             AirLevels levels,
                                             const std::vector<Storage>& storages);

/// One frame, in the units of its variables. A constituent has a slab for each layer.
struct AirFrame {
  const Slab& surface_pressure;
  std::vector<const Field*> constituents;
};

/// A mass in kg, and how far storing the values may have moved it.
struct RoundedMass {
  double mass = 0;
  double rounding = 0;
};

struct ConstituentTotals : RoundedMass {
  double positive = 0;  ///< The mass of the values that are not negative.
  Index negatives = 0;
  double lowest = 0;  ///< The most negative value in kg/kg, or 0 if there is none.
};

/// A mass is NaN if a value that it depends on is not finite.
struct AirTotals {
  double area = 0;
  RoundedMass dry_air;
  double water = 0;  ///< All that was taken from the dry air.
  std::vector<ConstituentTotals> constituents;
  /// The number of columns in which a layer has a negative thickness.
  Index folded_columns = 0;

  [[nodiscard]] bool are_finite() const;
  /// The pressure in Pa that a mass exerts, in the mean over the area.
  [[nodiscard]] double mean_pressure(double mass) const { return mass * gravity / area; }

  friend auto members_of(AirTotals& t) {
    return std::tie(t.area, t.dry_air, t.water, t.constituents, t.folded_columns);
  }
};

/// Columns whose area is 0 do not count. Collective.
[[nodiscard]] AirTotals total_air(const Atmosphere& atmosphere, const AirFrame& frame,
                                  const Slab& areas);

/// For an initial state, which no model has yet spoilt. Collective.
/// @throws Error if it cannot be the Earth's, because units or the order of the layers are wrong.
void require_plausible(const Atmosphere& atmosphere, const AirFrame& frame, const Slab& areas,
                       const AirTotals& totals);

}  // namespace divfree
