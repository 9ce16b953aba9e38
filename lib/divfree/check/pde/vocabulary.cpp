#include "divfree/check/pde/vocabulary.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string_view>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/metadata/cylindrical.hpp"

namespace divfree::pde {
namespace {

/// Whether an expression can use the name, and it means neither pi nor a coordinate.
bool is_free_name(const std::string& name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, fits) && name != "pi" &&
         (name.size() > 1 || name.find_first_of("xyzt") != 0);
}

/// The swirl is the component so named. Otherwise there is one if a pressure leaves three for the
/// velocity, and it has the place of the missing axis.
std::optional<int> find_swirl(const std::vector<std::string>& own_names, const std::string& letters,
                              bool has_given_pressure) {
  const auto named = std::ranges::find(own_names, Pointing::azimuthal, pointing_of);
  if (named != own_names.end()) return static_cast<int>(named - own_names.begin());
  if (letters.size() != 2 || own_names.size() != (has_given_pressure ? 3 : 4)) return std::nullopt;
  return static_cast<int>(std::string_view("xyz").find_first_not_of(letters));
}

[[noreturn]] void refuse_parameter(const std::string& entry) {
  refuse(
      "{} '{}' needs a name that is no coordinate, component or derivative. Write it as in "
      "alpha=0.1",
      Option{"param"}, entry);
}

}  // namespace

Parameters parse_parameters(const std::string& text) {
  const std::string option = Option{"param"}.spelt();
  Parameters parameters;
  for (const auto& [name, value] : parse_assignments(text, option)) {
    if (name.empty()) refuse_parameter(value);
    parameters[name] = parse_numbers(value, option)[0];
  }
  return parameters;
}

Vocabulary::Vocabulary(const ResolvedGeometry& geometry, const std::vector<std::string>& own_names,
                       Parameters given_parameters, std::vector<std::string> forcing_names)
    : letters(geometry.letters()),
      forcings(std::move(forcing_names)),
      parameters(std::move(given_parameters)) {
  const int count = static_cast<int>(own_names.size());
  // The names are listed from the least telling to the most, and a later one wins.
  std::vector<std::pair<std::string, int>> names;
  for (int c = 0; c < count; ++c) names.emplace_back(fmt::format("u{}", c + 1), c);
  for (int c = 0; c < std::min(count, 4); ++c) names.emplace_back(std::string(1, "uvwp"[c]), c);
  if (geometry.metric().is_axisymmetric()) {
    radius = static_cast<char>('x' + geometry.metric().curved_direction);
    across = find_swirl(own_names, letters, std::ranges::count(forcings, "p") > 0);
  }
  if (count == 3 && geometry.dimension == 2 && !geometry.is_one_cell_thick() && !across)
    names.emplace_back("p", 2);
  for (const auto& [name, c] : names) components[name] = c;
  for (int c = 0; c < count; ++c) {
    const bool reads_as_derivative = unknown(own_names[c]).value_or(Unknown{}).order() > 0;
    if (is_free_name(own_names[c]) && !reads_as_derivative) names.emplace_back(own_names[c], c);
  }
  for (const auto& [name, c] : names) components[name] = c;
  labels.resize(count);
  for (const auto& [name, c] : names) {
    if (components.at(name) == c) labels[c] = name;
  }
  if (const auto nameless = std::ranges::find(labels, ""); nameless != labels.end()) {
    refuse("the datasets' names hide every name of component {}. Give them to {} in order",
           nameless - labels.begin() + 1, Option{"field"});
  }
  if (geometry.is_one_cell_thick() && count >= 3 && labels[2] != "p")
    across = geometry.direction(2);

  for (int k = 0; k < std::ssize(forcings); ++k) {
    if (!is_free_name(forcings[k]) || unknown(forcings[k])) {
      refuse("{} is called '{}', which is taken or is no name. Give it another, such as g",
             Option{"forcing"}, forcings[k]);
    }
    components[forcings[k]] = count + k;
  }
  for (const auto& [name, value] : parameters) {
    if (!is_free_name(name) || unknown(name)) refuse_parameter(fmt::format("{}={}", name, value));
    if (!std::isfinite(value))
      refuse("{} '{}={}' is not finite. Give a finite number", Option{"param"}, name, value);
  }
}

std::optional<Unknown> Vocabulary::unknown(const std::string& name) const {
  if (components.contains(name)) return Unknown{components.at(name)};
  const std::size_t bar = name.rfind('_');
  if (bar == std::string::npos || bar + 1 == name.size() ||
      name.find_first_not_of("xyzt", bar + 1) != std::string::npos ||
      !components.contains(name.substr(0, bar)))
    return std::nullopt;
  Unknown found{components.at(name.substr(0, bar))};
  for (const char letter : name.substr(bar + 1))
    ++(letter == 't' ? found.time : found.space.at(letter - 'x'));
  return found;
}

}  // namespace divfree::pde
