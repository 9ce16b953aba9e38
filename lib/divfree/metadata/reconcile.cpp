#include "divfree/metadata/reconcile.hpp"

#include <algorithm>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

Unit unit_of(const Variable& variable) { return Unit(variable.text("units")); }

std::string incomparable(const Variable& a, const Variable& b, const std::string& remedy) {
  return fmt::format(
      "{} is in '{}' and {} in '{}', which cannot be compared. Correct the attribute units{}",
      a.label, a.text("units"), b.label, b.text("units"), remedy);
}

/// The first that states its units, or null.
const Variable* first_stated(const std::vector<Variable>& variables) {
  const auto found =
      std::ranges::find_if(variables, [](const Variable& v) { return unit_of(v).is_stated(); });
  return found == variables.end() ? nullptr : &*found;
}

/// The factors that take arrays of one kind to the unit of the first, times `common`.
std::vector<double> factors_within(const std::vector<Variable>& group, double common,
                                   bool allows_others, const std::string& remedy) {
  std::vector<double> factors(group.size(), 1);
  const Variable* first = first_stated(group);
  const Variable* silent = nullptr;
  for (std::size_t k = 0; first != nullptr && k < group.size(); ++k) {
    const Unit own = unit_of(group[k]);
    if (allows_others && !own.factor_to(unit_of(*first))) continue;
    if (own.is_stated()) {
      factors[k] = common * factor_between(group[k], *first, remedy);
    } else {
      silent = &group[k];
    }
  }
  const auto converted = std::ranges::find_if(factors, [](double factor) { return factor != 1; });
  if (silent != nullptr && converted != factors.end()) {
    const Variable& other = group[converted - factors.begin()];
    refuse(
        "{} is in '{}' and must be converted, but {} has no units, so it may or may not need the "
        "same. Give it the attribute units{}",
        other.label, other.text("units"), silent->label, remedy);
  }
  return factors;
}

/// The length and the time that a flow is measured in. Neither is stated unless both are.
struct FlowUnits {
  Unit length, time;
  /// Whether the flow, or else its ratio to the density, is that length over that time.
  bool is_speed = false;
};

FlowUnits units_of_flow(const Unit& flow, const Unit& density) {
  const std::vector<Unit> parts = flow.parts();
  const auto part_like = [&](const char* physical, const char* filmed) {
    const auto found = std::ranges::find_if(
        parts, [&](const Unit& part) { return part.is_like(physical) || part.is_like(filmed); });
    return found == parts.end() ? Unit() : *found;
  };
  const Unit time = part_like("s", "frame");
  const Unit distance = (density.is_stated() ? flow / density : flow) * time;
  if (distance.is_like("m") || distance.is_like("pixel")) return {distance, time, true};
  const Unit length = part_like("m", "pixel");
  return (length / time).is_stated() ? FlowUnits{length, time} : FlowUnits();
}

/// Says why a flow with these units is no velocity, or no momentum, for these lengths and times.
std::string find_rate_fault(const StatedUnits& stated, const Variable& flow, const FlowUnits& units,
                            const Clock& clock) {
  const Variable* place = first_stated(stated.coordinates);
  const Unit length = place == nullptr ? Unit() : unit_of(*place);
  const bool has_density = stated.density && unit_of(*stated.density).is_stated();
  if (units.is_speed || (units.time.is_stated() && stated.density && !has_density)) {
    if (length.is_stated() && !length.factor_to(units.length))
      return incomparable(flow, *place, stated.remedy);
    if (stated.time && clock.unit.is_stated() && !clock.unit.factor_to(units.time))
      return incomparable(flow, *stated.time, stated.remedy);
    return {};
  }
  // Arbitrary or scaled units agree with each other, but not with metres or seconds.
  if (!length.is_like("m") && !clock.unit.is_like("s")) return {};
  if (has_density) {
    return fmt::format(
        "the momentum {} is in '{}', which is no speed times the '{}' of {}. Correct the attribute "
        "units, or pass a velocity as {}",
        flow.label, flow.text("units"), stated.density->text("units"), stated.density->label,
        Option{"velocity"});
  }
  return fmt::format(
      "{} is in '{}', which is no speed, and so cannot be compared with the lengths and times. "
      "Correct the attribute units{}",
      flow.label, flow.text("units"), stated.remedy);
}

}  // namespace

double factor_between(const Variable& from, const Variable& to, const std::string& remedy) {
  const Unit own = unit_of(from);
  const Unit wanted = unit_of(to);
  if (!own.is_stated() || !wanted.is_stated()) return 1;
  const std::optional<double> factor = own.factor_to(wanted);
  if (!factor) refuse("{}", incomparable(to, from, remedy));
  return *factor;
}

double factor_for(const Variable& from, const Unit& wanted) {
  const Unit own = unit_of(from);
  if (!own.is_stated() || !wanted.is_stated()) return 1;
  const std::optional<double> factor = own.factor_to(wanted);
  if (!factor) {
    refuse(
        "{} is in '{}', which cannot be compared with the '{}' that the field and its "
        "coordinates ask for. Correct the attribute units",
        from.label, from.text("units"), wanted.text());
  }
  return *factor;
}

UnitFactors reconcile(const StatedUnits& stated) {
  UnitFactors result;
  const Variable* flow = first_stated(stated.vector);
  const FlowUnits units =
      flow == nullptr
          ? FlowUnits()
          : units_of_flow(unit_of(*flow), stated.density ? unit_of(*stated.density) : Unit());
  result.vector = factors_within(stated.vector, 1, stated.allows_other_quantities, stated.remedy);

  if (const Variable* first = first_stated(stated.coordinates)) result.length = unit_of(*first);
  const std::optional<double> to_flow = result.length.factor_to(units.length);
  if (to_flow) result.length = units.length;
  result.coordinates =
      factors_within(stated.coordinates, to_flow.value_or(1), false, stated.remedy);

  if (stated.time) result.clock = Clock(*stated.time);
  if (flow != nullptr) result.rate_fault = find_rate_fault(stated, *flow, units, result.clock);
  if (const std::optional<double> factor = result.clock.unit.factor_to(units.time)) {
    result.time = *factor;
    result.clock.unit = units.time;
  }
  return result;
}

}  // namespace divfree
