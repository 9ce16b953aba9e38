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

/// Puts a list that is in x, y, z order, with `width` entries for each axis, in the order of
/// `letters`. Two codes write one list each so, although the standard asks for that of the labels.
template <class Entry>
std::vector<Entry> from_xyz_order(const std::string& letters, const std::vector<Entry>& list,
                                  std::size_t width) {
  if (list.size() != width * letters.size()) return list;
  std::vector<Entry> ordered;
  for (const char letter : letters) {
    const auto place = static_cast<std::size_t>(
        std::ranges::count_if(letters, [&](char other) { return other < letter; }));
    for (std::size_t k = 0; k < width; ++k) ordered.push_back(list[width * place + k]);
  }
  return ordered;
}

bool is_written_by(const Source& source, std::string_view software) {
  return lower_case(source.root.text("software")).starts_with(software);
}

/// With this encoding an HDF5 file holds one iteration, which is /data itself.
bool is_variable_based(const Source& source) {
  return source.root.text("iterationEncoding") == "variableBased";
}

Node record_of(const Node& component) {
  return component.has("axisLabels") ? component : component.parent();
}

/// Such a record has the axes r and z, and before them an axis of azimuthal modes.
bool has_modes(const Node& record) { return record.text("geometry") == "thetaMode"; }

/// The letter of an axis or a component. The radius becomes x.
std::string letter_for(const std::string& label) {
  return lower_case(label) == "r" ? "x" : lower_case(label);
}

std::string letters_of(const Node& record) {
  const std::string geometry = record.text("geometry");
  const std::vector<std::string> labels = by_axis(record, record.texts("axisLabels"));
  const bool is_meridional =
      has_modes(record) && labels.size() == 2 && std::ranges::count(labels, "r") == 1;
  if (!geometry.empty() && geometry != "cartesian" && !is_meridional)
    refuse_curved(fmt::format("{} has the geometry {}", record.path(), geometry));
  std::string letters;
  for (const std::string& label : labels)
    letters += is_meridional ? letter_for(label) : lower_case(label);
  return letters;
}

std::string find_field(const Source& source) {
  const bool is_series = source.group == source.root && !is_variable_based(source);
  const std::vector<std::string> steps = (source.root / "data").names();
  if (steps.empty()) return {};
  Node iteration = is_series ? source.root / "data" / steps[0] : source.group;
  if (is_variable_based(source)) iteration = source.root / "data";
  const std::vector<Node> records = (iteration / source.root.text("meshesPath")).children();
  const auto name_of = [&](const Node& node) {
    return is_series && node.path().starts_with(iteration.path() + '/')
               ? "data/%T" + node.path().substr(iteration.path().size())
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
    const Node component = record / std::string{has_modes(record) && letter == 'x' ? 'r' : letter};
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
    std::vector<double> fractions = component.numbers("position");
    if (has_modes(record) && fractions.size() == 3) fractions.erase(fractions.begin());
    fractions = is_written_by(source, "picongpu") ? from_xyz_order(letters, fractions, 1)
                                                  : by_axis(record, fractions);
    fractions.resize(letters.size());
    return fractions;
  };
  std::vector<double> centre = position(source.field[0]);
  const auto is_there = [&](const Node& component) { return position(component) == centre; };
  if (std::ranges::all_of(source.field, is_there) && std::ranges::all_of(source.vector, is_there)) {
    // With modes the radius decides, since its first cell must reach the axis.
    const bool is_centred = has_modes(record)
                                ? centre[letters.find('x')] == 0.5
                                : std::ranges::count(centre, 0.5) == std::ssize(centre);
    said.geometry.location = is_centred ? Location::centres : Location::nodes;
    return centre;
  }
  const auto own_axis = [&](const Node& component) {
    return letters.find(letter_for(component.name()));
  };
  for (const Node& component : source.vector) {
    for (std::size_t a = 0; a < letters.size() && source.field == source.vector; ++a)
      centre[a] = a == own_axis(component) ? centre[a] : position(component)[a];
  }
  StoredFaces faces;
  const auto is_on_face = [&](const Node& component) {
    std::vector<double> place = position(component);
    if (const std::size_t own = own_axis(component); own < place.size()) {
      if (std::abs(place[own] - centre[own]) != 0.5) return false;
      faces[{letters[own]}] = place[own] < centre[own] ? Faces::low : Faces::high;
      place[own] = centre[own];
    }
    return place == centre;
  };
  if (source.has_vector() && std::ranges::all_of(source.vector, is_on_face)) {
    said.geometry.location = Location::faces;
    said.geometry.faces = faces;
    for (double& fraction : centre) fraction -= 0.5;  // The origin is then a corner.
    return centre;
  }
  if (source.asked.geometry.location) return centre;
  refuse(
      "the components of {} have positions that are neither all alike nor those of a Yee grid. "
      "Interpolate them to one of the two",
      record.path());
}

/// The NAME of a record's time, which is that of its iteration plus an offset of its own.
std::string time_of(const Source& source, const Node& record) {
  const std::string& path = record.path();
  const std::string own = is_variable_based(source)
                              ? "/data"
                              : path.substr(0, path.find('/', std::string_view("/data/").size()));
  const Node iteration = source.root / own;
  if (!path.starts_with(own) || !iteration.has("time")) return {};
  const std::string name = source.scope.step.empty() ? own : "/data/%T";
  const std::string offset = record.has("timeOffset")
                                 ? fmt::format("+{}{}@timeOffset", name, path.substr(own.size()))
                                 : "";
  return fmt::format("{}@time{}*{}", name, offset, iteration.number("timeUnitSI", 1));
}

/// A budget compares a density and a flow frame by frame, as though they were of one time.
void require_same_time(const Source& source, const Node& record) {
  if (!source.has_vector() || source.asked.time || source.asked.dt) return;
  const Node flow = record_of(source.vector[0]);
  if (flow.number("timeOffset", 0) == record.number("timeOffset", 0)) return;
  refuse(
      "{} and {} differ in their timeOffset, so they are not of the same times. Interpolate one "
      "to the times of the other, or give --dt or --time to ignore that",
      record.path(), flow.path());
}

SideKinds periodic_sides(const Source& source, const Node& record, const std::string& letters) {
  std::vector<std::string> sides = record.parent().texts("fieldBoundary");
  sides =
      is_written_by(source, "warpx") ? from_xyz_order(letters, sides, 2) : by_axis(record, sides);
  SideKinds periodic;
  for (std::size_t a = 0; a < letters.size() && sides.size() == 2 * letters.size(); ++a) {
    if (sides[2 * a] == "periodic") periodic[{letters[a]}] = Side::periodic;
  }
  return periodic;
}

/// Only the first mode does not vary round the axis.
void describe_modes(const Node& field, const std::string& letters, ReadOptions& said) {
  if (field.rank() == 3 && field.shape()[0] > 1) {
    refuse(
        "{} has the geometry thetaMode with {} entries for modes, so it varies round the axis. "
        "Save "
        "the mode 0 alone, or interpolate it to a Cartesian grid",
        field.path(), field.shape()[0]);
  }
  if (field.rank() == 3) said.axes = '1' + letters;
  said.geometry.system = CoordinateSystem::axisymmetric;
  said.geometry.radial = Radial::x;
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  const Node record = record_of(field);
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
  if (has_modes(record)) describe_modes(field, letters, said);
  said.geometry.spacing = in_xyz_order(letters, steps);
  said.geometry.origin = in_xyz_order(letters, origin);
  std::vector<double> scales;
  for (const Node& component : source.field) scales.push_back(component.number("unitSI", 1));
  if (std::ranges::count(scales, 1) < std::ssize(scales)) said.scale = scales;
  require_same_time(source, record);
  said.time = time_of(source, record);
  said.geometry.bc = periodic_sides(source, record, letters);
}

const Registration openpmd({.name = "openPMD",
                            .recognises =
                                [](const Source& source) { return source.root.has("openPMD"); },
                            .find_field = find_field,
                            .describe = describe});

}  // namespace
}  // namespace divfree::layouts
