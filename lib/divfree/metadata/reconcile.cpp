#include "divfree/metadata/reconcile.hpp"

#include <algorithm>

#include "divfree/base/error.hpp"
#include "divfree/metadata/usual_names.hpp"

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

/// @throws Error if one array is converted while another does not say whether it should be.
void require_all_stated(const std::vector<Variable>& group, const std::vector<double>& factors,
                        const std::string& remedy) {
  const auto silent =
      std::ranges::find_if(group, [](const Variable& v) { return !unit_of(v).is_stated(); });
  const auto converted = std::ranges::find_if(factors, [](double factor) { return factor != 1; });
  if (silent == group.end() || converted == factors.end()) return;
  const Variable& other = group[converted - factors.begin()];
  refuse(
      "{} is in '{}' and must be converted, but {} has no units, so it may or may not need the "
      "same. Give it the attribute units{}",
      other.label, other.text("units"), silent->label, remedy);
}

/// The factors that take arrays of one kind to the unit of the first, times `common`.
std::vector<double> factors_within(const std::vector<Variable>& group, double common,
                                   const std::string& remedy) {
  std::vector<double> factors(group.size(), 1);
  const Variable* first = first_stated(group);
  for (std::size_t k = 0; k < group.size(); ++k) {
    if (unit_of(group[k]).is_stated())
      factors[k] = common * factor_between(group[k], *first, remedy);
  }
  require_all_stated(group, factors, remedy);
  return factors;
}

/// The factors that take each of several quantities to the unit of the flow if it can, and else to
/// that of the first of its kind. Pure numbers, such as a salinity and a fraction, are of no kind.
std::vector<double> factors_by_kind(const std::vector<Variable>& group, const Variable* flow,
                                    const std::string& remedy) {
  std::vector<Unit> models{flow == nullptr ? Unit() : unit_of(*flow)};
  std::vector<double> factors;
  for (const Variable& variable : group) {
    const Unit own = unit_of(variable);
    if (!own.is_like("1")) models.push_back(own);
    const auto model = std::ranges::find_if(
        models, [&](const Unit& unit) { return own.factor_to(unit).has_value(); });
    factors.push_back(model == models.end() ? 1 : own.factor_to(*model).value_or(1));
  }
  require_all_stated(group, factors, remedy);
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
  const Unit length = part_like("m", "pixel");
  // The flow's own word for its length reads better in a report: km, and not 1000 m.
  if (distance.is_like("m") || distance.is_like("pixel"))
    return {distance.factor_to(length) == 1 ? length : distance, time, true};
  return (length / time).is_stated() ? FlowUnits{length, time} : FlowUnits();
}

/// Of several quantities in any order, the one that sets the units of length and time: a speed,
/// best the one along x, or else any whose units have both, as a momentum's do. It may be null.
const Variable* find_flow(const std::vector<Variable>& quantities) {
  const auto fitness = [](const Variable& variable) {
    const FlowUnits units = units_of_flow(unit_of(variable), Unit());
    if (units.is_speed) return is_component_label(variable.name, 'x') ? 3 : 2;
    return units.time.is_stated() ? 1 : 0;
  };
  const auto best = std::ranges::max_element(quantities, {}, fitness);
  return best == quantities.end() || fitness(*best) == 0 ? nullptr : &*best;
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

/// The factor that takes a speed, or a flux or a potential that is made from one, to metres and
/// seconds. A momentum keeps the unit of its density.
std::optional<double> factor_to_si(const Unit& flow, const Unit& density) {
  if (density.is_stated()) return flow.factor_to(density * Unit("m s-1"));
  for (const char* si : {"m s-1", "m2 s-1", "m3 s-1", "s-1", "kg m-1 s-1", "kg m-2 s-1"}) {
    if (const std::optional<double> factor = flow.factor_to(Unit(si))) return factor;
  }
  return std::nullopt;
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
  const bool is_mixed = stated.allows_other_quantities;
  const Variable* flow = is_mixed ? find_flow(stated.vector) : first_stated(stated.vector);
  const Unit density = stated.density ? unit_of(*stated.density) : Unit();
  FlowUnits units = flow == nullptr ? FlowUnits() : units_of_flow(unit_of(*flow), density);
  const std::optional<double> to_si = stated.is_on_sphere && !is_mixed && flow != nullptr
                                          ? factor_to_si(unit_of(*flow), density)
                                          : std::nullopt;
  if (to_si) units = {Unit("m"), Unit("s"), units.is_speed};
  result.vector = is_mixed ? factors_by_kind(stated.vector, flow, stated.remedy)
                           : factors_within(stated.vector, to_si.value_or(1), stated.remedy);

  if (const Variable* first = first_stated(stated.coordinates)) result.length = unit_of(*first);
  const std::optional<double> to_flow = result.length.factor_to(units.length);
  if (to_flow) result.length = units.length;
  result.coordinates = factors_within(stated.coordinates, to_flow.value_or(1), stated.remedy);

  if (stated.is_on_sphere) result.length = Unit("m");

  if (stated.time) result.clock = Clock(*stated.time);
  if (flow != nullptr && (units.is_speed || !is_mixed))
    result.rate_fault = find_rate_fault(stated, *flow, units, result.clock);
  if (const std::optional<double> factor = result.clock.unit.factor_to(units.time)) {
    result.time = *factor;
    result.clock.unit = units.time;
  }
  return result;
}

}  // namespace divfree
