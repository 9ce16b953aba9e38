#include "divfree/enforce/air/enforce_air.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// Applies a function to the values of the columns that count, and copies the others.
template <class Function>
void map_columns(const Slab& given, const Slab& areas, Slab& result, const Function& function) {
  std::ranges::transform(
      given.values(), areas.values(), result.values().begin(),
      [&](double value, double area) { return area == 0 ? value : function(value); });
}

void require_finite(const AirTotals& totals) {
  if (totals.are_finite()) return;
  refuse(
      "a value in the air is not finite, or out of its type's range. Repair it, or select other "
      "frames");
}

/// The mass by which storing the surface pressure, or summing it, may move the dry air.
double rounding_of(const Atmosphere& atmosphere, const AirTotals& totals) {
  const double mass = totals.dry_air.mass;
  return mass * std::max(atmosphere.pressure_rounding(totals.mean_pressure(mass)),
                         2 * precision(NumberType::float64));
}

/// Returns the constant in Pa. One that the stored type cannot hold is left out, so that a repaired
/// frame stays as it is.
double shift_pressure(const Slab& given, const AirTotals& before, const Slab& areas, double dry_air,
                      const AirResult& result) {
  const Atmosphere& atmosphere = result.atmosphere;
  const double missing = dry_air - before.dry_air.mass;
  const bool is_right = std::abs(missing) <= rounding_of(atmosphere, before);
  const double shift = is_right ? 0 : before.mean_pressure(missing);
  map_columns(given, areas, result.surface_pressure, [&](double value) {
    if (shift != 0) value = atmosphere.from_pascals(atmosphere.to_pascals(value) + shift);
    return atmosphere.pressure_storage.round(value);
  });
  return shift;
}

double factor_for(const Constituent& constituent, double wanted, double positive) {
  if (wanted == positive) return 1;
  if (wanted < 0 || positive <= 0) {
    refuse(
        "{} cannot have the total {:.3g} kg without negative values, by scaling values whose total "
        "is {:.3g} kg. Select other frames",
        constituent.label, wanted, positive);
  }
  return wanted / positive;
}

}  // namespace

AirRepair enforce_air(const AirFrame& frame, const AirTotals& before, const Slab& areas,
                      const AirGoal& goal, const AirResult& result) {
  const Atmosphere& atmosphere = result.atmosphere;
  require_finite(before);
  AirRepair repair{.before = before};
  repair.shift = shift_pressure(frame.surface_pressure, before, areas,
                                goal.dry_air.value_or(before.dry_air.mass), result);
  const AirTotals shifted =
      total_air(atmosphere, {result.surface_pressure, frame.constituents}, areas);
  if (shifted.folded_columns > 0 || !shifted.are_finite()) {
    refuse(
        "with {:.4g} Pa added, the surface pressure is too far from the Earth's for these levels. "
        "Select other frames",
        repair.shift);
  }

  AirFrame repaired{result.surface_pressure};
  for (std::size_t c = 0; c < frame.constituents.size(); ++c) {
    const Constituent& constituent = atmosphere.constituents[c];
    const double own = before.constituents[c].mass;
    const double wanted = constituent.is_tracer ? goal.tracer.value_or(own) : own;
    const double factor = factor_for(constituent, wanted, shifted.constituents[c].positive);
    // With an offset, 0 might be stored as slightly less.
    const double least = 2 * constituent.storage.absolute_error();
    for (std::size_t k = 0; k < atmosphere.levels.size(); ++k) {
      map_columns((*frame.constituents[c])[k], areas, (*result.constituents[c])[k], [&](double q) {
        return constituent.storage.round(std::max(factor * q, least));  // This keeps NaN.
      });
    }
    repair.factors.push_back(factor);
    repaired.constituents.push_back(result.constituents[c]);
  }
  repair.after = total_air(atmosphere, repaired, areas);
  require_finite(repair.after);
  return repair;
}

}  // namespace divfree
