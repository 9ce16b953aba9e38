#include "divfree/enforce/air/atmosphere.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/totals.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// The sums over each column's layers, and what they found on this rank.
struct ColumnSums {
  Slab all, positive;
  double negatives = 0;
  double lowest = 0;
  double folded = 0;
};

ColumnSums sum_columns(const AirLevels& levels, const Slab& pascals, const Field& layers,
                       const Slab& areas) {
  ColumnSums sums{{areas.comm(), areas.shape()}, {areas.comm(), areas.shape()}};
  std::vector<double> values(levels.size());
  std::vector<double> thicknesses(levels.size());
  for (Index p = 0; p < areas.size(); ++p) {
    if (areas.values()[p] == 0) continue;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = layers[k].values()[p];
    levels.find_thicknesses(pascals.values()[p], values, thicknesses);
    double positive = 0;
    double negative = 0;
    bool is_folded = false;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double term = thicknesses[k] == 0 ? 0 : values[k] * thicknesses[k];
      is_folded = is_folded || thicknesses[k] < 0;
      if (values[k] < 0) {
        negative += term;
        sums.negatives += 1;
        sums.lowest = std::min(sums.lowest, values[k]);
      } else {
        positive += term;
      }
    }
    sums.all.values()[p] = positive + negative;
    sums.positive.values()[p] = positive;
    sums.folded += is_folded ? 1 : 0;
  }
  return sums;
}

Constituent describe_constituent(const VariableSet& set, const ConstituentNames& names) {
  const Variable first = require_variable(set, names.variables[0]);
  const double factor = mass_fraction_factor(first);
  for (const std::string& name : names.variables) {
    if (mass_fraction_factor(require_variable(set, name)) != factor)
      refuse("the layers {} and {} differ in their units. Save them in one", first.label, name);
  }
  return {.label = first.label,
          .factor = factor,
          .is_water = names.is_water,
          .is_tracer = names.is_tracer};
}

}  // namespace

double Storage::relative_error() const {
  return type == NumberType::integer ? 0 : precision(type) / 2;
}

double Storage::absolute_error() const {
  return type == NumberType::integer ? std::abs(scale) / 2 : relative_error() * std::abs(offset);
}

double Storage::round(double value) const {
  const double stored = (value - offset) / scale;
  return (type == NumberType::float64 ? stored : static_cast<float>(stored)) * scale + offset;
}

Atmosphere describe_atmosphere(const VariableSet& set, const AirNames& names, AirLevels levels,
                               const std::vector<Storage>& storages) {
  Atmosphere atmosphere{std::move(levels),
                        surface_pressure_unit(require_variable(set, names.surface_pressure))};
  for (const ConstituentNames& constituent : names.constituents)
    atmosphere.constituents.push_back(describe_constituent(set, constituent));
  atmosphere.store_as(storages);
  return atmosphere;
}

void Atmosphere::store_as(const std::vector<Storage>& storages) {
  pressure_storage = storages.at(0);
  for (std::size_t c = 0; c < constituents.size(); ++c)
    constituents[c].storage = storages.at(c + 1);
}

bool AirTotals::are_finite() const {
  return std::ranges::all_of(constituents, [](const auto& own) { return std::isfinite(own.mass); });
}

double Atmosphere::to_pascals(double value) const {
  return (pressure_unit.is_logarithm ? std::exp(value) : value) * pressure_unit.factor;
}

double Atmosphere::from_pascals(double pressure) const {
  const double value = pressure / pressure_unit.factor;
  return pressure_unit.is_logarithm ? std::log(value) : value;
}

double Atmosphere::pressure_rounding(double pressure) const {
  const double value = std::abs(from_pascals(pressure));
  const double error =
      pressure_storage.relative_error() * value + pressure_storage.absolute_error();
  return pressure_unit.is_logarithm ? error : error / value;
}

AirTotals total_air(const Atmosphere& atmosphere, const AirFrame& frame, const Slab& areas) {
  const Comm& comm = areas.comm();
  const Integrator integral(areas);
  Slab pascals(comm, areas.shape());
  pascals.fill(1);
  AirTotals totals{.area = integral(pascals).sum};
  std::ranges::transform(frame.surface_pressure.values(), pascals.values().begin(),
                         [&](double value) { return atmosphere.to_pascals(value); });
  const double air = integral(pascals).sum / gravity;
  const double air_error = atmosphere.pressure_rounding(totals.mean_pressure(air));
  totals.dry_air.rounding = air_error * air;

  for (std::size_t c = 0; c < frame.constituents.size(); ++c) {
    const Constituent& constituent = atmosphere.constituents[c];
    const ColumnSums sums = sum_columns(atmosphere.levels, pascals, *frame.constituents[c], areas);
    ConstituentTotals own;
    own.mass = std::isfinite(air) ? integral(sums.all).sum * constituent.factor / gravity : NAN;
    own.positive = integral(sums.positive).sum * constituent.factor / gravity;
    own.rounding =
        (constituent.storage.relative_error() + air_error) * (2 * own.positive - own.mass) +
        constituent.storage.absolute_error() * constituent.factor * air;
    own.negatives = static_cast<Index>(comm.sum(sums.negatives));
    own.lowest = -comm.max(-sums.lowest) * constituent.factor;
    totals.constituents.push_back(own);
    totals.folded_columns = static_cast<Index>(comm.sum(sums.folded));
    if (constituent.is_tracer) continue;
    totals.water += own.mass;
    totals.dry_air.rounding += own.rounding;
  }
  totals.dry_air.mass = air - totals.water;
  return totals;
}

void require_plausible(const Atmosphere& atmosphere, const AirFrame& frame, const Slab& areas,
                       const AirTotals& totals) {
  const double air = totals.dry_air.mass + totals.water;
  const double mean = totals.mean_pressure(air);
  if (mean < 3e4 || mean > 1.2e5) {
    refuse(
        "the mean surface pressure is {:.4g} Pa, which cannot be the Earth's. Give it in Pa, state "
        "its units, or call it lnsp if it is a logarithm",
        mean);
  }
  if (totals.folded_columns > 0) {
    refuse(
        "a layer has a negative thickness in {} columns, so the coefficients do not suit the "
        "surface pressure. Check the units of both",
        totals.folded_columns);
  }
  const AirLevels& levels = atmosphere.levels;
  for (std::size_t c = 0; c < frame.constituents.size(); ++c) {
    const Constituent& constituent = atmosphere.constituents[c];
    if (!constituent.is_water) continue;
    // The Earth's air holds 0.25% of water, and saturated air at 37 °C holds 4%.
    if (const double share = totals.constituents[c].mass / air; share > 0.04) {
      refuse(
          "{} would be {:.3g}% of the air's mass. Give it in kg/kg, or state its units, such as "
          "g/kg. If it is still normalised, undo that",
          constituent.label, 100 * share);
    }
    if (const double lowest = totals.constituents[c].lowest; lowest < -0.04) {
      refuse(
          "{} falls to {:.3g} kg/kg in the initial state, so it looks normalised. Undo that, or "
          "state its units",
          constituent.label, lowest);
    }
    if (c > 0) continue;  // Unlike vapour, ice is mostly aloft.
    const Field& layers = *frame.constituents[c];
    const double top = integrate(layers[levels.from_top(0)], areas).sum;
    const double bottom = integrate(layers[levels.from_top(levels.size() - 1)], areas).sum;
    if (!constituent.is_tracer && top > 20 * std::abs(bottom) && bottom != 0) {
      refuse(
          "{} is {:.0f} times as large in its highest layer as in its lowest, so the layers seem "
          "to be upside down. They were taken for {}. Store them in the order of their "
          "coefficients",
          constituent.label, top / std::abs(bottom), levels.description());
    }
  }
}

}  // namespace divfree
