#include "divfree/io/layouts/globe.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <sstream>

#include "divfree/io/hdf5/whole_read.hpp"
#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/plain_axes.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/metadata/cells.hpp"
#include "divfree/metadata/graticule.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree::layouts {
namespace {

/// The largest frame or coordinate that is read merely to learn how a file is laid out.
constexpr Index most_values = Index{1} << 25;

bool is_longitude_or_latitude(const Node& node) {
  return node.size() > 1 && sphere_letter(node.variable()) != 0;
}

/// The scales of the field's dimensions, and then the angles that its attribute `coordinates`
/// names.
std::vector<Node> list_coordinates(const Node& field) {
  std::vector<Node> nodes;
  for (int a = 0; a < field.rank(); ++a) {
    const std::vector<Node> scales = field.scales(a);
    if (scales.empty()) return {};
    nodes.push_back(scales[0]);
  }
  std::istringstream names(field.text("coordinates"));
  for (std::string name; names >> name;) {
    const Node node = field.parent() / name;
    if (is_longitude_or_latitude(node) && std::ranges::count(nodes, node) == 0)
      nodes.push_back(node);
  }
  return nodes;
}

/// The place among the field's dimensions of each of a variable's; none unless it shares them all.
std::vector<std::size_t> shared_axes(const Node& variable, std::span<const Node> scales) {
  std::vector<std::size_t> axes;
  for (int a = 0; a < variable.rank(); ++a) {
    const std::vector<Node> own = variable.scales(a);
    const auto shared = std::ranges::find_first_of(scales, own);
    if (shared == scales.end()) return {};
    axes.push_back(shared - scales.begin());
  }
  return axes;
}

struct Angles : Graticule {
  Node longitudes, latitudes;
};

/// For a field with dimension scales.
std::optional<Angles> find_angles(const Source& source) {
  const std::vector<Node> nodes = list_coordinates(source.field[0]);
  if (std::ranges::none_of(nodes, is_longitude_or_latitude)) return std::nullopt;
  const std::size_t rank = source.field[0].rank();
  std::vector<FieldCoordinate> coordinates;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    const Node& node = nodes[k];
    FieldCoordinate& coordinate = coordinates.emplace_back(FieldCoordinate{node.variable()});
    coordinate.is_scale = k < rank;
    if (coordinate.is_scale) {
      coordinate.axes = {k};
      if (!is_placeholder(node) && node.rank() == 1) coordinate.values = node.line();
      continue;
    }
    coordinate.axes = shared_axes(node, std::span(nodes).first(rank));
    if (coordinate.axes.empty()) continue;
    coordinate.values =
        read_small_array({node.file()}, node.path(), "the attribute coordinates", most_values)
            .values;
  }
  const std::optional<Graticule> found = find_graticule(coordinates);
  if (!found) return std::nullopt;
  return Angles{*found, nodes[found->longitude], nodes[found->latitude]};
}

/// Whether a field without dimension scales has a longitude and a latitude beside it, and no x or
/// y.
bool has_angles_beside(const Source& source) {
  std::string letters;
  for (const Node& node : source.arrays_in(source.field[0].parent())) {
    const char letter = axis_letter(node.name());
    if ((letter != 'x' && letter != 'y') || node.size() <= 1) continue;
    if (!is_angle(node.name()) || inspect_line(node).extent == 0) return false;
    letters += letter;
  }
  return letters == "xy" || letters == "yx";
}

bool wants_totals(const ReadOptions& asked) {
  return asked.quantity == Quantity::density && asked.flow.empty();
}

/// The volumes of an ocean's cells also vary with the level, so they give one total over all
/// levels.
bool has_volumes_for_totals(const Source& source) {
  const std::optional<MeasureName> measure = named_measure(source.field[0].variable());
  return measure && measure->is_volume && wants_totals(source.asked);
}

/// The field's angles, if its totals can only come from a cell measure.
std::optional<Angles> angles_of_measured_cells(const Source& source) {
  const ReadOptions& asked = source.asked;
  if (asked.has_geometry() || asked.geometry.system.is(CoordinateSystem::cartesian))
    return std::nullopt;
  std::optional<Angles> angles = find_angles(source);
  if (angles && angles->is_rectilinear &&
      (asked.geometry.system || !has_volumes_for_totals(source)))
    return std::nullopt;
  return angles;
}

bool lies_on_sphere(const Source& source) {
  const ReadOptions& asked = source.asked;
  if (asked.coords) {
    const auto is_angle_for = [&](const std::string& name, char letter) {
      return name.find('*') == std::string::npos &&
             sphere_letter(source.find(name).variable()) == letter;
    };
    return std::ranges::equal(*asked.coords, std::string_view("xy"), is_angle_for);
  }
  // The layouts of particular programs know their own geometry.
  if (asked.has_geometry() || layout_of(source).order <= 0) return false;
  if (!source.field[0].has("DIMENSION_LIST")) return has_angles_beside(source);
  const std::optional<Angles> angles = find_angles(source);
  return angles && angles->is_rectilinear && !has_volumes_for_totals(source);
}

/// Whether the field's first component lacks values on land, in its first or its last sample. One
/// of those is the level nearest to the ground.
bool has_land(const Node& field, const std::string& axes) {
  const h5::Id dataset = h5::open({.file = field.file(), .path = field.path()});
  StoredArray array = h5::inspect(dataset, field.file(), field.path());
  double points = 1;
  for (std::size_t a = 0; a < axes.size() && axes.size() == array.shape.size(); ++a)
    points *= axes[a] >= 'x' ? static_cast<double>(array.shape[a]) : 1;
  if (points <= 1 || points > most_values || field.size() == 0) return false;
  const auto frame = [&](const std::string& last_along) {
    h5::Box box;
    for (std::size_t a = 0; a < axes.size(); ++a) {
      box.start.push_back(last_along.find(axes[a]) == std::string::npos ? 0 : array.shape[a] - 1);
      box.count.push_back(axes[a] >= 'x' ? array.shape[a] : 1);
    }
    std::vector<double> values = h5::read_whole(dataset, array, box);
    h5::mark_missing(array, values);
    return values;
  };
  const auto has_it = [&](const std::string& sample) {
    const std::vector<double> first = frame(sample);
    return is_land(first, first) && is_land(first, frame(sample + 't'));
  };
  return has_it("") || (axes.find('n') != std::string::npos && has_it("n"));
}

void mask_land(const Source& source, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  const std::string axes = asked.axes.value_or(*said.axes);
  if (asked.mask || asked.solid || said.mask || axes.find('c') != std::string::npos ||
      said.geometry.location.is(Location::faces) || !has_land(source.field[0], axes))
    return;
  // Every value that is not missing passes this test.
  said.mask = source.scope.for_every_step(source.name_of(source.field[0])) + "<1e300";
  if (wants_totals(asked) || asked.geometry.bc->contains("mask")) return;
  said.inferred.advice.push_back(fmt::format(
      "the missing values of {} are left out, and fluid may cross their edge. If that is a coast, "
      "pass --bc mask=wall",
      source.field[0].path()));
}

/// The one level that a dataset lies on, if a scalar coordinate or an axis of length 1 says so.
Node lone_level(const Node& dataset) {
  std::vector<Node> nodes;
  for (int a = 0; a < dataset.rank(); ++a)
    std::ranges::copy(dataset.scales(a), std::back_inserter(nodes));
  std::istringstream names(dataset.text("coordinates"));
  for (std::string name; names >> name;) nodes.push_back(dataset.parent() / name);
  const auto found = std::ranges::find_if(
      nodes, [](const Node& node) { return node.size() == 1 && is_level(node.variable()); });
  return found == nodes.end() ? Node() : *found;
}

/// Winds often come in a file for each component and level.
void require_one_level(const std::vector<Node>& vector) {
  if (vector.size() < 2 || vector[0].file() == vector[1].file()) return;
  const Node east = lone_level(vector[0]);
  const Node north = lone_level(vector[1]);
  if (east && north) require_same_points(north, east, 0);
}

}  // namespace

void recognise_sphere(const Scope& scope, ReadOptions& read) {
  const Source source(scope, read);
  if (read.geometry.system || source.field.empty() || !lies_on_sphere(source)) return;
  read.geometry.system = CoordinateSystem::sphere;
  read.geometry.system.source = layout_of(source).name;
}

void name_angles(const Source& source, std::vector<Dimension>& dimensions) {
  const std::optional<Angles> angles = find_angles(source);
  if (!angles || !angles->is_rectilinear) return;
  dimensions[angles->axes[0]].letter = 'x';
  dimensions[angles->axes[0]].coordinates = angles->longitudes;
  dimensions[angles->axes[1]].letter = 'y';
  dimensions[angles->axes[1]].coordinates = angles->latitudes;
}

void note_flat_patch(const Source& source, const std::vector<Dimension>& dimensions,
                     ReadOptions& said) {
  const GeometrySpec& given = source.asked.geometry;
  if (given.system || !given.spacing.is_given() ||
      std::ranges::none_of(dimensions, is_longitude_or_latitude, &Dimension::scale))
    return;
  said.inferred.advice.emplace_back(
      "--spacing takes this latitude-longitude grid for a plane. Without it, it is read as a "
      "sphere");
}

bool has_only_totals(const Source& source) { return angles_of_measured_cells(source).has_value(); }

bool describe_measured_cells(const Source& source, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  // The record of an excerpt already says all this.
  if (asked.recalled.first_frame && asked.geometry.spacing.source == record_source &&
      wants_totals(asked) && named_measure(source.field[0].variable()))
    return true;
  const std::optional<Angles> angles = angles_of_measured_cells(source);
  if (!angles) return false;
  const Node& field = source.field[0];
  require_measured_totals(field.variable(), angles->latitudes.variable(), wants_totals(asked));

  ReadOptions with_angles = asked;
  with_angles.geometry.system = CoordinateSystem::sphere;
  const std::vector<Dimension> dimensions = read_dimensions({source.scope, with_angles}, field);
  std::string letters;
  std::vector<Variable> scales;
  for (const Dimension& dimension : dimensions) {
    letters += dimension.letter == 't' ? 't' : 'n';
    scales.push_back(dimension.scale.variable());
  }
  std::string axes = complete_axes(letters, scales, field.shape(), {.is_on_sphere = true});
  for (std::size_t a = 0; a < axes.size() && has_volumes_for_totals(source); ++a) {
    if (is_level(scales[a])) axes[a] = 'z';
  }
  for (std::size_t k = 0; k < angles->axes.size(); ++k) axes[angles->axes[k]] = "xy"[k];
  said.axes = axes;
  said.geometry.spacing = std::vector{1.0};
  said.geometry.location = Location::centres;
  const std::size_t t = axes.find('t');
  said.time =
      t == std::string::npos ? find_lone_time(source) : source.name_of(dimensions[t].coordinates);
  mask_land(source, said);
  return true;
}

void describe_planet(const Source& source, ReadOptions& said) {
  const GeometrySpec& given = source.asked.geometry;
  const Node& field = source.field[0];
  const std::vector<std::string> coords = source.asked.coords.value_or(*said.coords);
  const Node longitude = coords.empty() ? Node() : source.find(coords[0]);
  if (given.spacing && !given.origin && is_longitude_or_latitude(longitude)) {
    refuse(
        "--spacing does not say where on the sphere the grid lies, while {} does. Drop --spacing",
        longitude.path());
  }
  const std::string name = named_mapping(field.variable());
  const Variable mapping = (name.empty() ? Node() : field.parent() / name).variable();
  require_components_along_grid(longitude.variable(), mapping, variables_of(source.vector),
                                given.system.is_given() || given.system.source == record_source);
  require_one_level(source.vector);
  said.geometry.system = CoordinateSystem::sphere;
  if (const std::optional<double> radius = stated_radius(mapping))
    said.geometry.planet_radius = *radius;
  mask_land(source, said);
}

std::vector<double> factors_to_degrees(const Node& longitude, const Node& latitude) {
  const auto described = [](const Node& node) {
    return FieldCoordinate{node.variable(), node.line(inspect_line(node).place)};
  };
  const auto [east, north] = divfree::factors_to_degrees(described(longitude), described(latitude));
  return {east, north};
}

}  // namespace divfree::layouts
