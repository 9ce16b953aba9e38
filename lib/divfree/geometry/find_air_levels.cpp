// The conventions by which files give the pressures of their layers.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/base/letter_case.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/air_levels.hpp"
#include "divfree/metadata/coordinates.hpp"
#include "divfree/metadata/units.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

using Numbers = std::vector<double>;

/// No pressure in hPa is larger, and no level near the ground in Pa is as small.
constexpr double most_hectopascals = 1200;

/// The interfaces p = a + b·pₛ, with a in Pa, in the order of their variables.
struct Coefficients {
  Numbers a, b;
};

Numbers times(Numbers values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

/// Whether the values count up or down in steps of 1, as the numbers of a model's levels do.
bool are_counted(const Numbers& values) {
  const auto is_uneven = [](double a, double b) { return std::abs(a - b) != 1; };
  return std::ranges::adjacent_find(values, is_uneven) == values.end();
}

std::optional<double> factor_to_pascals(const Variable& variable) {
  return Unit(variable.text("units")).factor_to(Unit("Pa"));
}

class LevelFinder {
public:
  LevelFinder(const VariableSet& set, const LayerClues& clues)
      : set_(set), clues_(clues), coordinate_(find(clues.coordinate)) {}

  FoundLevels run() {
    if (const char letter = coordinate_ ? letter_of(*coordinate_) : 'z';
        letter == 't' || letter == 'n') {
      refuse(
          "{} counts times or samples, and the surface pressure lacks it. Give the surface "
          "pressure and the layers for every frame",
          coordinate_->label);
    }
    AirLevels levels = clues_.given.empty() ? by_convention() : as_given();
    std::ranges::sort(sources_);
    sources_.erase(std::unique(sources_.begin(), sources_.end()), sources_.end());
    return {std::move(levels), sources_};
  }

private:
  [[nodiscard]] std::optional<Variable> find(const std::string& name) const {
    return name.empty() ? std::nullopt : set_.find(name);
  }
  [[nodiscard]] Variable require(const std::string& name) const {
    if (std::optional<Variable> variable = find(name)) return std::move(*variable);
    refuse("the levels need the variable '{}', which is missing. Keep it in the file, or give {}",
           name, Option{"levels"});
  }

  /// Reads so many values. Joining files may have repeated them for each time.
  Numbers read(const std::string& name, std::size_t count) {
    const Variable variable = require(name);
    Numbers values = set_.values(name);
    bool fits = values.size() >= count && values.size() % count == 0;
    for (std::size_t k = count; fits && k < values.size(); ++k)
      fits = values[k] == values[k - count];
    if (!fits) {
      refuse("{} does not hold one set of {} values for the {} layers. Check it, or give {}",
             variable.label, count, clues_.count, Option{"levels"});
    }
    values.resize(count);
    sources_.push_back(name);
    return values;
  }

  [[nodiscard]] bool has_bounds_shape(const std::vector<Index>& shape) const {
    return shape.size() >= 2 && shape.back() == 2 &&
           std::cmp_equal(shape[shape.size() - 2], clues_.count);
  }
  /// Whether a variable has a value for each interface, or two for each layer.
  [[nodiscard]] bool is_on_interfaces(const std::string& name) const {
    const std::optional<Variable> variable = find(name);
    return variable && !variable->shape.empty() &&
           (std::cmp_equal(variable->shape.back(), clues_.count + 1) ||
            has_bounds_shape(variable->shape));
  }

  Numbers read_interfaces(const std::string& name) {
    const Variable variable = require(name);
    if (!is_on_interfaces(name)) {
      refuse("{} does not have a value for each of the {} interfaces of the {} layers. Check {}",
             variable.label, clues_.count + 1, clues_.count, Option{"levels"});
    }
    if (!has_bounds_shape(variable.shape)) return read(name, clues_.count + 1);
    // The two bounds of a layer may run either way.
    const Numbers pairs = read(name, 2 * clues_.count);
    for (const std::size_t first : {0, 1}) {
      Numbers interfaces{pairs[first]};
      for (std::size_t k = 0; k < pairs.size(); k += 2) {
        const double gap = std::abs(pairs[k + first] - interfaces.back());
        if (gap <= 1e-6 * std::abs(interfaces.back())) interfaces.push_back(pairs[k + 1 - first]);
      }
      if (interfaces.size() == clues_.count + 1) return interfaces;
    }
    refuse("the layers in {} do not meet. Give all the levels, in order", variable.label);
  }

  /// The variable that has another's values on the interfaces; empty if there is none.
  [[nodiscard]] std::string bounds_of(const std::string& name) const {
    const std::optional<Variable> variable = find(name);
    if (!variable) return {};
    for (const std::string& other :
         {name, variable->text("bounds"), variable->text("edges"), name + "_bnds"}) {
      if (is_on_interfaces(other)) return other;
    }
    return {};
  }

  double read_pressure(const std::string& name) {
    return read(name, 1)[0] * factor_to_pascals(require(name)).value_or(1);
  }

  /// The coefficient a may be a pressure, or a share of the pressure in the variable `reference`.
  Numbers in_pascals(Numbers a, const std::string& name, const std::string& reference) {
    const Variable variable = require(name);
    const double largest = std::ranges::max(a);
    const std::optional<double> factor = factor_to_pascals(variable);
    if (factor && largest * *factor > 1) return times(std::move(a), *factor);
    if (largest == 0 || largest > most_hectopascals) return a;
    if (largest <= 1 && find(reference)) return times(std::move(a), read_pressure(reference));
    refuse(
        "{} is not plainly in Pa, and no reference pressure P0 goes with it. State its unit, add "
        "P0, or "
        "give a in Pa and b in {}",
        variable.label, Option{"levels"});
  }

  Coefficients from_pair(const std::string& a, const std::string& b, std::string reference = {}) {
    if (reference.empty()) reference = find("P0") ? "P0" : "p0";
    return {in_pascals(read_interfaces(a), a, reference), read_interfaces(b)};
  }

  /// CF's hybrid sigma-pressure and sigma coordinates. A sigma may lack its interfaces.
  std::optional<Coefficients> from_formula(const std::string& name) {
    const std::optional<Variable> variable = find(name);
    if (!variable) return std::nullopt;
    auto terms = formula_terms(*variable);
    const std::string a = bounds_of(terms[terms.contains("ap") ? "ap" : "a"]);
    const std::string b = bounds_of(terms["b"]);
    const bool is_hybrid = !a.empty() && !b.empty();
    if (terms["ps"].empty() || (!is_hybrid && terms["sigma"].empty())) return std::nullopt;
    sources_.push_back(name);
    if (is_hybrid) return from_pair(a, b, terms["p0"]);
    // p = p_top + σ (pₛ − p_top)
    Coefficients found = from_sigma(terms["sigma"]);
    const double top = terms["ptop"].empty() ? 0 : read_pressure(terms["ptop"]);
    for (std::size_t k = 0; k < found.a.size(); ++k) found.a[k] = top * (1 - found.b[k]);
    return found;
  }

  Coefficients from_sigma(const std::string& name) {
    const std::string bounds = bounds_of(name);
    return {Numbers(clues_.count + 1), bounds.empty()
                                           ? interfaces_between(read(name, clues_.count), 1)
                                           : read_interfaces(bounds)};
  }

  std::optional<Coefficients> from_usual_names() {
    constexpr std::array<std::array<const char*, 2>, 7> pairs{{{"hyai", "hybi"},
                                                               {"pk", "bk"},
                                                               {"ak", "bk"},
                                                               {"a_half", "b_half"},
                                                               {"ap_bnds", "b_bnds"},
                                                               {"a_bnds", "b_bnds"},
                                                               {"a_interface", "b_interface"}}};
    for (const auto& [a, b] : pairs) {
      if (is_on_interfaces(a) && is_on_interfaces(b)) return from_pair(a, b);
    }
    const std::vector<std::string> a = find_layers(set_, "ak").variables;
    const std::vector<std::string> b = find_layers(set_, "bk").variables;
    if (a.size() != clues_.count + 1 || b.size() != a.size()) return std::nullopt;
    Coefficients found;
    for (const std::string& name : a) found.a.push_back(read(name, 1)[0]);
    for (const std::string& name : b) found.b.push_back(read(name, 1)[0]);
    found.a = in_pascals(found.a, a[0], "P0");
    return found;
  }

  /// Someone may have turned the layers round, and not their coefficients. So the layers' own
  /// coordinate says which end comes first, if it can.
  [[nodiscard]] AirLevels oriented(Coefficients found) const {
    AirLevels levels = AirLevels::hybrid(found.a, found.b);
    const Numbers line = coordinate_ ? set_.values(clues_.coordinate) : clues_.layer_numbers;
    if (line.size() != clues_.count || line.front() == line.back()) return levels;
    const bool rises = line.front() < line.back();
    const std::string positive = coordinate_ ? lower_case(coordinate_->text("positive")) : "";
    // Pressures, sigmas and a model's numbers grow downwards, unless numbers are said not to.
    const bool is_top_first = are_counted(line) && positive == "up" ? !rises : rises;
    const bool is_mere_index = are_counted(line) && positive.empty() && rises;
    if (is_mere_index || is_top_first == levels.is_top_first()) return levels;
    std::ranges::reverse(found.a);
    std::ranges::reverse(found.b);
    return AirLevels::hybrid(std::move(found.a), std::move(found.b));
  }

  AirLevels from_pressures(const std::string& name) {
    const Numbers values = read(name, clues_.count);
    const double factor = factor_to_pascals(require(name))
                              .value_or(std::ranges::max(values) > most_hectopascals ? 1 : 100);
    const std::string bounds = bounds_of(name);
    Numbers interfaces = bounds.empty() ? Numbers() : times(read_interfaces(bounds), factor);
    if (!bounds.empty() && (interfaces[0] < interfaces[1]) != (values.front() < values.back()))
      std::ranges::reverse(interfaces);
    return AirLevels::isobaric(times(values, factor), std::move(interfaces));
  }

  /// A model's own levels may be labelled with their typical pressures, which are seldom round.
  [[nodiscard]] bool is_isobaric(const Variable& coordinate) const {
    const std::string kind = coordinate.text("standard_name");
    const std::string words = lower_case(kind + coordinate.text("long_name"));
    if (!coordinate.text("formula_terms").empty() || is_one_of(coordinate.name, {"pfull"}) ||
        words.find("hybrid") != std::string::npos || words.find("sigma") != std::string::npos)
      return false;
    if (kind == "air_pressure") return true;
    const std::optional<double> factor = factor_to_pascals(coordinate);
    const Numbers values = set_.values(clues_.coordinate);
    if (are_counted(values) || (!factor && !coordinate.text("units").empty())) return false;
    const double lowest = std::ranges::max(values) * factor.value_or(100) / 100;
    return lowest > 1 && std::abs(lowest - std::round(lowest)) < 1e-3;
  }

  AirLevels by_convention() {
    if (coordinate_ && is_isobaric(*coordinate_)) return from_pressures(clues_.coordinate);
    if (clues_.layer_numbers.size() > 1 && !are_counted(clues_.layer_numbers) &&
        std::ranges::max(clues_.layer_numbers) > 2 * static_cast<double>(clues_.count) &&
        find_layers(set_, "bk").variables.empty())
      return AirLevels::isobaric(times(clues_.layer_numbers, 100));  // As in q850.

    std::optional<Coefficients> found = from_formula(bounds_of(clues_.coordinate));
    if (!found) found = from_usual_names();
    for (const std::string& name : set_.names) {
      if (!found && is_on_interfaces(name)) found = from_formula(name);
    }
    if (!found) found = from_formula(clues_.coordinate);
    if (!found && coordinate_ &&
        (coordinate_->text("standard_name") == "atmosphere_sigma_coordinate" ||
         is_one_of(coordinate_->name, {"sigma"})))
      found = from_sigma(clues_.coordinate);
    if (found) return oriented(std::move(*found));
    refuse(
        "the pressures of the {} layers are missing. On a model's own levels they follow from the "
        "coefficients a and b of the {} interfaces, such as hyai and hybi. Give those in {}, or "
        "else the levels' fixed pressures or sigmas",
        clues_.count, clues_.count + 1, Option{"levels"});
  }

  AirLevels as_given() {
    const std::vector<std::string> names = split_list(clues_.given);
    if (names.size() == 2) return oriented(from_pair(names[0], names[1]));
    if (names.size() != 1)
      refuse("{} has {} entries. Give a and b, or one variable", Option{"levels"}, names.size());
    const bool is_pressure =
        factor_to_pascals(require(names[0])) ||
        std::ranges::any_of(set_.values(names[0]), [](double p) { return p > 1; });
    return is_pressure ? from_pressures(names[0]) : oriented(from_sigma(names[0]));
  }

  const VariableSet& set_;
  const LayerClues& clues_;
  std::optional<Variable> coordinate_;
  std::vector<std::string> sources_;
};

}  // namespace

FoundLevels find_air_levels(const VariableSet& set, const LayerClues& clues) {
  return LevelFinder(set, clues).run();
}

}  // namespace divfree
