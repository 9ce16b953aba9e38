#include "divfree/io/layouts/axisymmetric.hpp"

#include <algorithm>
#include <sstream>

#include "divfree/base/option_text.hpp"
#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/plain_axes.hpp"
#include "divfree/metadata/cylindrical.hpp"

namespace divfree::layouts {
namespace {

std::vector<std::string> names_of(const std::vector<Node>& nodes) {
  std::vector<std::string> names;
  for (const Node& node : nodes) names.push_back(node.name());
  return names;
}

/// The letters of the spatial axes in x, y, z order. A list of points lies in the x-y plane.
std::string space_letters(const ReadOptions& read) {
  std::string letters = *read.axes;
  if (letters.find('p') != std::string::npos || read.mesh || read.points) return "xy";
  std::erase_if(letters, [](char letter) { return letter < 'x'; });
  std::ranges::sort(letters);
  return letters;
}

std::vector<Node> named_coordinates(const Source& source, const ReadOptions& read) {
  std::vector<Node> nodes;
  for (const std::string& name : *read.coords) nodes.push_back(source.find(name));
  return nodes;
}

/// The scales of the field's dimensions, and the variables that its attribute `coordinates` names.
std::vector<Node> attached_coordinates(const Node& field) {
  std::vector<Node> nodes;
  for (int a = 0; a < field.rank(); ++a)
    std::ranges::copy(field.scales(a), std::back_inserter(nodes));
  std::istringstream names(field.text("coordinates"));
  for (std::string name; names >> name;) nodes.push_back(field.parent() / name);
  return nodes;
}

/// The datasets beside a field that may be its coordinates. A dataset r may also be a residual. So
/// beside x it must be a line along another axis, unless a component is radial.
std::vector<Node> coordinates_beside(const Source& source, bool has_radial_component) {
  std::vector<Node> nodes = surroundings(source);
  const std::vector<Index> shape = source.field[0].shape();
  const bool has_z =
      std::ranges::any_of(nodes, [](const Node& node) { return axis_letter(node.name()) == 'z'; });
  const auto is_line = [&](const Node& node) {
    const Index extent = inspect_line(node).extent;
    return extent > 1 &&
           std::ranges::any_of(shape, [&](Index n) { return std::abs(n - extent) <= 1; });
  };
  std::erase_if(nodes, [&](const Node& node) {
    if (is_radial(node.variable()))
      return !has_z && !has_radial_component && (shape.size() < 2 || !is_line(node));
    // An angle that is no line is a field, such as a temperature.
    return axis_letter(node.name()) < 'x' && !(is_angle(node.name()) && is_line(node));
  });
  return nodes;
}

template <class Value>
void say(Setting<Value>& setting, Value value, const std::string& source) {
  if (setting) return;
  setting = value;
  setting.source = source;
}

}  // namespace

void recognise_axisymmetry(const Scope& scope, ReadOptions& read) {
  const Source source(scope, read);
  if ((read.geometry.system && !is_axisymmetric(read)) || source.field.empty()) return;
  const Layout& layout = layout_of(source);
  const bool by_components =
      has_radial_component(names_of(source.has_vector() ? source.vector : source.field));
  std::vector<Node> coordinates = named_coordinates(source, read);
  // The layouts of particular programs know their own coordinates.
  if (!read.coords && !read.mesh && !read.points && layout.order > 0) {
    coordinates = source.field[0].has("DIMENSION_LIST") ? attached_coordinates(source.field[0])
                                                        : coordinates_beside(source, by_components);
  }
  const char letter = radius_letter(variables_of(coordinates));
  if (letter == 0 && !by_components) return;
  say(read.geometry.system, CoordinateSystem::axisymmetric, layout.name);
  const std::string letters = space_letters(read);
  if (letter == 0 || (read.coords && !letters.empty())) return;
  if (read.coords && is_radial(coordinates[0].variable()) != (letter == 'x')) {
    refuse("--coords is in x, y, z order, and the radius is axis {}. Reorder it, or add --axes",
           letter);
  }
  // Where the user has named the axes and the components, their order decides.
  const bool is_ordered = by_components && !read.is_field_from_layout() && !letters.empty();
  const char of_component =
      is_ordered ? radial_component_letter(names_of(source.vector), letters) : '\0';
  const char radial = of_component != 0 ? of_component : letter;
  say(read.geometry.radial, static_cast<Radial>(radial - 'x'), layout.name);
}

char radial_letter(const ReadOptions& read) { return name(*read.geometry.radial)[0]; }

char letter_beside(const Source& source, const Node& dataset) {
  const ReadOptions& asked = source.asked;
  const char own = axis_letter(dataset.name());
  if (!is_axisymmetric(asked)) return own;
  if (is_radial(dataset.variable())) return radial_letter(asked);
  std::string others = space_letters(asked);
  std::erase(others, radial_letter(asked));
  const bool is_renamed =
      own >= 'x' && others.size() == 1 && asked.geometry.radial &&
      (own == 'z' || std::ranges::any_of(surroundings(source), [](const Node& node) {
         return is_radial(node.variable());
       }));
  return is_renamed ? others[0] : own;
}

void settle_radius(const Source& source, ReadOptions& read) {
  const std::string letters = space_letters(read);
  if (!is_axisymmetric(read) || letters.size() != 2) return;
  Setting<Radial>& radial = read.geometry.radial;
  const std::string& layout = read.inferred.layout;
  const std::vector<Node> coordinates = named_coordinates(source, read);
  for (std::size_t k = 0; k < 2 && coordinates.size() == 2; ++k) {
    if (!is_radial(coordinates[k].variable())) continue;
    say(radial, static_cast<Radial>(letters[k] - 'x'), layout);
    if (radial_letter(read) == letters[k]) continue;
    refuse(
        "{} is a radius and gives axis {}, but the radius is said to be {}. Check --radial and "
        "--coords",
        coordinates[k].path(), letters[k], radial_letter(read));
  }
  std::vector<std::string> components =
      names_of(source.has_vector() ? source.vector : source.field);
  if (!has_radial_component(components)) return;
  if (read.is_field_from_layout() && source.field == source.vector && components.size() == 2 &&
      is_radial_first(components, letters, radial ? radial_letter(read) : '\0') !=
          (pointing_of(components[0]) == Pointing::radial)) {
    std::vector<std::string> names = split_list(read.field);
    std::ranges::reverse(names);
    std::ranges::reverse(components);
    read.field = listed(names);
  }
  const char of_component = radial_component_letter(components, letters);
  say(radial, static_cast<Radial>(of_component - 'x'), layout);
  require_radial_along(of_component, radial_letter(read));
}

}  // namespace divfree::layouts
