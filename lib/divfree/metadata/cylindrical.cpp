#include "divfree/metadata/cylindrical.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/metadata/coordinates.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

/// The name of a component without any mark of a prediction or of the truth.
std::string bare_name(const std::string& component) {
  std::string name = plain_name(component);
  for (const std::string_view mark : {"predicted", "prediction", "pred", "output", "true", "ref"}) {
    if (name.starts_with(mark)) return name.substr(mark.size());
    if (name.ends_with(mark)) return name.substr(0, name.size() - mark.size());
  }
  return name;
}

/// Whether a name is one of these directions, with or without the name of a vector beside it.
bool points_along(const std::string& name, std::initializer_list<std::string_view> directions) {
  const auto is_vector = [](const std::string& stem) {
    return is_one_of(stem, {"", "u", "v", "b", "vel", "velocity", "wind", "mom", "momentum"});
  };
  return std::ranges::any_of(directions, [&](std::string_view direction) {
    // A letter in front is no direction: ru is the momentum ρu.
    const bool may_lead = direction.size() > 3;
    return (name.ends_with(direction) &&
            is_vector(name.substr(0, name.size() - direction.size()))) ||
           (may_lead && name.starts_with(direction) && is_vector(name.substr(direction.size())));
  });
}

std::size_t count_pointing(const std::vector<std::string>& components, Pointing pointing) {
  return std::ranges::count(components, pointing, pointing_of);
}

std::size_t place_of(const std::vector<std::string>& components, Pointing pointing) {
  return std::ranges::find(components, pointing, pointing_of) - components.begin();
}

}  // namespace

bool is_radial(const Variable& coordinate) {
  const std::string name = plain_name(coordinate.name);
  const std::size_t r = name.starts_with("r") ? 0 : name.rfind('r');
  // Such names are formed like those of the other axes, as in rc, r_face and grid_r.
  if (r != std::string::npos && axis_letter(std::string(name).replace(r, 1, "x")) == 'x' &&
      !is_one_of(name, {"ru", "rv", "rw", "rh", "rt"}))
    return true;
  return std::ranges::any_of(
      std::vector{name, coordinate.text("standard_name"), coordinate.text("long_name")},
      [](const std::string& text) {
        return is_one_of(text, {"rr", "radius", "radial", "radialdistance", "radialcoordinate",
                                "radialposition"});
      });
}

char radius_letter(const std::vector<Variable>& coordinates) {
  const Variable* radius = nullptr;
  std::string straight;
  for (const Variable& coordinate : coordinates) {
    if (coordinate.size() <= 1) continue;
    if (is_angle(coordinate.name) || is_one_of(coordinate.name, {"phi"})) return 0;
    const char letter = letter_of(coordinate);
    if (is_radial(coordinate)) {
      radius = &coordinate;
    } else if (letter >= 'x' && straight.find(letter) == std::string::npos) {
      straight += letter;
    }
  }
  if (radius == nullptr || straight.size() != 1) return 0;
  const char own = letter_of(*radius);
  if (own >= 'x' && own != straight[0]) return own;
  return straight == "x" ? 'y' : 'x';
}

Pointing pointing_of(const std::string& component) {
  const std::string name = bare_name(component);
  if (points_along(name, {"r", "rad", "radial"})) return Pointing::radial;
  if (points_along(name, {"x", "y", "z", "ax", "axial"})) return Pointing::axial;
  // Alone, these are a time, a temperature and a potential.
  if (is_one_of(name, {"t", "th", "theta", "phi"})) return Pointing::unknown;
  return points_along(name, {"t", "th", "theta", "phi", "swirl", "azimuthal", "tangential"})
             ? Pointing::azimuthal
             : Pointing::unknown;
}

bool has_radial_component(const std::vector<std::string>& components) {
  if (components.size() < 2 || count_pointing(components, Pointing::radial) != 1) return false;
  const std::size_t angles = count_pointing(components, Pointing::azimuthal);
  const bool has_axial = count_pointing(components, Pointing::axial) > 0 ||
                         std::ranges::any_of(components, [](const std::string& name) {
                           return is_one_of(name, {"u", "v", "w"});
                         });
  if (angles > 1 || (angles == 1 && !has_axial))
    refuse_curved(fmt::format("the components {} are polar ones", fmt::join(components, ", ")));
  return has_axial;
}

char radial_component_letter(const std::vector<std::string>& components,
                             const std::string& letters) {
  if (letters.size() != 2 || !has_radial_component(components)) return 0;
  const bool has_swirl = count_pointing(components, Pointing::azimuthal) > 0;
  const std::string directions = has_swirl ? "xyz" : letters;
  const auto letter_for = [&](Pointing pointing) {
    const std::size_t place = place_of(components, pointing);
    return place < directions.size() ? directions[place] : '\0';
  };
  const char radial = letter_for(Pointing::radial);
  const auto is_axis = [&](char letter) { return letters.find(letter) != std::string::npos; };
  if (!is_axis(radial) || (has_swirl && is_axis(letter_for(Pointing::azimuthal)))) {
    refuse(
        "the components {} are not in x, y, z order for the axes {}. Give the radial and the axial "
        "one in the order of those axes, and any swirl in the place of the missing axis",
        fmt::join(components, ", "), fmt::join(letters, ", "));
  }
  return radial;
}

bool is_radial_first(const std::vector<std::string>& components, const std::string& letters,
                     char radial) {
  if (radial != 0) return radial == letters[0];
  const std::size_t axial = 1 - place_of(components, Pointing::radial);
  const std::size_t own = letters.find(bare_name(components[axial]).back());
  if (own != std::string::npos) return own == 1;
  refuse(
      "the components {} are those of an axisymmetric field, and nothing says which axis is the "
      "radius. Pass {} or {}",
      fmt::join(components, ", "), Option{"radial", {letters[0]}}, Option{"radial", {letters[1]}});
}

void require_radial_along(char of_component, char radial) {
  if (of_component == 0 || of_component == radial) return;
  refuse(
      "the radius is axis {}, but the radial component is given for axis {}. Give the components "
      "in "
      "x, y, z order, or check {}",
      radial, of_component, Option{"radial"});
}

std::vector<std::string> straightened(std::vector<std::string> labels, const std::string& letters,
                                      char radial) {
  if (letters.size() != 2 || count_pointing(labels, Pointing::radial) != 1) return labels;
  for (std::string& label : labels) {
    const Pointing pointing = pointing_of(label);
    if (pointing == Pointing::radial) label = {radial};
    if (pointing == Pointing::axial) label = {letters[letters[0] == radial ? 1 : 0]};
  }
  return labels;
}

}  // namespace divfree
