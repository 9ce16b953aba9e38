// openPMD: a group for each iteration, in which a vector is a record with components x, y and z.

#include <cmath>

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

/// A list with an entry for each axis, in the order of the dataset's axes.
template <class List>
List by_axis(const Node& record, List list) {
  if (record.text("dataOrder") == "F") std::ranges::reverse(list);
  return list;
}

std::string letters_of(const Node& record) {
  const std::string geometry = record.text("geometry");
  if (!geometry.empty() && geometry != "cartesian")
    refuse_curved(fmt::format("{} has the geometry {}", record.path(), geometry));
  std::string letters;
  for (const std::string& label : by_axis(record, record.texts("axisLabels")))
    letters += lower_case(label);
  return letters;
}

std::string find_field(const Source& source) {
  const bool is_series = source.group == source.root;
  const std::vector<std::string> steps = (source.root / "data").names();
  if (steps.empty()) return {};
  const Node iteration = is_series ? source.root / "data" / steps[0] : source.group;
  const std::vector<Node> records = (iteration / source.root.text("meshesPath")).children();
  const auto name_of = [&](const Node& node) {
    return is_series ? "data/%T" + node.path().substr(iteration.path().size())
                     : source.name_of(node);
  };
  const Quantity quantity = source.asked.quantity;
  if (quantity != Quantity::flow && quantity != Quantity::any) {
    const std::vector<Node> found = find_quantity(records, quantity);
    return found.size() == 1 ? name_of(found[0]) : "";
  }
  Node record = find_named(records, {"b", "magneticfield", "velocity", "u", "v"});
  if (!record && records.size() == 1) record = records[0];
  if (!record.is_group()) return {};
  // Nothing varies along a missing axis, so that component adds no divergence.
  std::string letters = letters_of(record);
  std::ranges::sort(letters);
  std::vector<std::string> names;
  for (const char letter : letters) {
    const Node component = record / std::string{letter};

    if (!component) return {};
    names.push_back(name_of(component));
  }
  return listed(names);
}

/// Where in a cell the nodes or centres are, as a fraction for each axis. On a Yee grid, each
/// component is half a cell from there along its own axis.
std::vector<double> place_values(const Source& source, const Node& record,
                                 const std::string& letters, ReadOptions& said) {
  const auto position = [&](const Node& component) {
    std::vector<double> fractions = by_axis(record, component.numbers("position"));
    fractions.resize(letters.size());
    return fractions;
  };
  std::vector<double> centre = position(source.field[0]);
  const auto is_there = [&](const Node& component) { return position(component) == centre; };
  if (std::ranges::all_of(source.field, is_there) && std::ranges::all_of(source.vector, is_there)) {
    said.geometry.location =
        std::ranges::count(centre, 0.5) == std::ssize(centre) ? Location::centres : Location::nodes;
    return centre;
  }
  const auto own_axis = [&](const Node& component) { return letters.find(component.name()); };
  for (const Node& component : source.vector) {
    for (std::size_t a = 0; a < letters.size() && source.field == source.vector; ++a)
      centre[a] = a == own_axis(component) ? centre[a] : position(component)[a];
  }
  for (const double shift : {-0.5, 0.5}) {
    const auto is_on_face = [&](const Node& component) {
      std::vector<double> face = centre;
      if (own_axis(component) < face.size()) face[own_axis(component)] += shift;
      return face == position(component);
    };
    if (!source.has_vector() || !std::ranges::all_of(source.vector, is_on_face)) continue;
    said.geometry.location = Location::faces;
    said.geometry.faces = shift < 0 ? Faces::low : Faces::high;
    for (double& fraction : centre) fraction -= 0.5;  // The origin is then a corner.
    return centre;
  }
  if (source.asked.geometry.location) return centre;
  refuse(
      "the components of {} have positions that are neither all alike nor those of a Yee grid. "
      "Interpolate them to one of the two",
      record.path());
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  const Node record = field.has("axisLabels") ? field : field.parent();
  const std::string letters = letters_of(record);
  std::vector<double> steps = by_axis(record, record.numbers("gridSpacing"));
  std::vector<double> origin = by_axis(record, record.numbers("gridGlobalOffset"));
  std::vector<double> units = by_axis(record, record.numbers("gridUnitSI"));
  if (letters.empty() || steps.size() != letters.size()) return;
  origin.resize(steps.size());
  units.resize(steps.size(), units.empty() ? 1 : units[0]);
  const std::vector<double> fractions = place_values(source, record, letters, said);
  for (std::size_t a = 0; a < steps.size(); ++a) {
    origin[a] = (origin[a] + fractions[a] * steps[a]) * units[a];
    steps[a] *= units[a];
  }
  said.axes = axes_for(field, letters);
  said.geometry.spacing = in_xyz_order(letters, steps);
  said.geometry.origin = in_xyz_order(letters, origin);
  std::vector<double> scales;
  for (const Node& component : source.field) scales.push_back(component.number("unitSI", 1));
  if (std::ranges::count(scales, 1) < std::ssize(scales)) said.scale = scales;

  const std::string& path = record.path();
  const Node iteration =
      source.root / path.substr(0, path.find('/', std::string_view("/data/").size()));
  if (iteration.has("time")) {
    said.time = fmt::format("{}@time*{}", source.scope.step.empty() ? iteration.path() : "/data/%T",
                            iteration.number("timeUnitSI", 1));
  }
  const std::vector<std::string> sides = by_axis(record, record.parent().texts("fieldBoundary"));
  SideKinds periodic;
  for (std::size_t a = 0; a < letters.size() && sides.size() == 2 * letters.size(); ++a) {
    if (sides[2 * a] == "periodic") periodic[{letters[a]}] = Side::periodic;
  }
  said.geometry.bc = periodic;
}

const Registration openpmd({.name = "openPMD",
                            .recognises =
                                [](const Source& source) { return source.root.has("openPMD"); },
                            .find_field = find_field,
                            .describe = describe});

}  // namespace
}  // namespace divfree::layouts
