#include "divfree/programs/pde/vocabulary.hpp"

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree::pde {
namespace {

bool is_free_name(const std::string& name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, fits) && name != "pi" &&
         (name.size() > 1 || name.find_first_of("xyzt") != 0);
}

}  // namespace

int stored_component(const FieldSpec& spec, int component) {
  return spec.is_vector && !spec.geometry.mesh ? spec.geometry.xyz_order()[component] : component;
}

Vocabulary::Vocabulary(const FieldSpec& spec, const std::vector<std::string>& assignments)
    : letters(spec.geometry.letters()) {
  const int count = static_cast<int>(spec.field.components.size());
  // Each component's names, the most telling last. A later name takes over from an earlier one.
  std::vector<std::pair<std::string, int>> names;
  for (int c = 0; c < count; ++c) names.emplace_back(fmt::format("u{}", c + 1), c);
  for (int c = 0; c < std::min(count, 4); ++c) names.emplace_back(std::string(1, "uvwp"[c]), c);
  if (count == 3 && spec.geometry.dimension == 2 && !spec.geometry.is_one_cell_thick())
    names.emplace_back("p", 2);
  for (const auto& [name, c] : names) components[name] = c;
  for (int c = 0; c < count; ++c) {
    const std::size_t array = spec.field.components[stored_component(spec, c)].array;
    const std::string& path = spec.field.arrays[array].path;
    const std::string name = path.substr(path.rfind('/') + 1);
    if (std::ranges::count(spec.field.components, array, &StoredComponent::array) == 1 &&
        is_free_name(name) && unknown(name).value_or(Unknown{}).order() == 0)
      names.emplace_back(name, c);
  }
  for (const auto& [name, c] : names) components[name] = c;
  labels.resize(count);
  for (const auto& [name, c] : names) {
    if (components.at(name) == c) labels[c] = name;
  }
  if (std::ranges::count(labels, "") > 0) {
    refuse("the datasets' names hide every name of component {}. Give them to --field in order",
           std::ranges::find(labels, "") - labels.begin() + 1);
  }
  if (spec.geometry.is_one_cell_thick() && count >= 3 && labels[2] != "p")
    across = spec.geometry.direction(2);

  const std::string given = fmt::format("{}", fmt::join(assignments, ","));
  for (const auto& [name, value] : parse_assignments(given, "--param")) {
    if (!is_free_name(name) || unknown(name)) {
      refuse(
          "--param '{}' needs a name that is no coordinate, component or derivative. Write it as "
          "in alpha=0.1",
          name.empty() ? value : name + "=" + value);
    }
    parameters[name] = parse_numbers(value, "--param")[0];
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
