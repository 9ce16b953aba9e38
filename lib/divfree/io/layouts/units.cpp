#include "divfree/io/layouts/units.hpp"

#include "divfree/io/layouts/globe.hpp"
#include "divfree/io/layouts/staggering.hpp"
#include "divfree/metadata/coordinates.hpp"
#include "divfree/metadata/cylindrical.hpp"
#include "divfree/metadata/reconcile.hpp"

namespace divfree::layouts {
namespace {

bool has_factor(const std::string& name) { return name.find('*') != std::string::npos; }

std::string times(const std::string& name, double factor) {
  return factor == 1 ? name : fmt::format("{}*{:.15g}", name, factor);
}

StatedUnits stated_units(const Source& source, const ReadOptions& read) {
  StatedUnits stated{.allows_other_quantities = read.kind == FieldKind::any,
                     .remedy =
                         ", or give factors of your own, as in --coords 'x*1000,y*1', --time "
                         "'t*60' or --scale 1,0.01"};
  stated.is_on_sphere = is_on_sphere(read);
  if (!has_factor(listed(*read.coords)) && !stated.is_on_sphere) {
    for (const std::string& name : *read.coords)
      stated.coordinates.push_back(source.find(name).variable());
  }
  if (read.points && !has_factor(*read.points))
    stated.coordinates = {source.find(*read.points).variable()};
  if (read.time && !has_factor(*read.time)) stated.time = source.find(*read.time).variable();
  // The derivatives of a potential are a flow in the potential's own unit of length.
  const bool is_potential =
      read.quantity == Quantity::stream_function || read.quantity == Quantity::potential;
  const bool is_field = is_potential || read.quantity == Quantity::any;
  if (!read.scale) stated.vector = variables_of(is_field ? source.field : source.vector);
  if (read.flow_is_momentum) stated.density = source.field[0].variable();
  return stated;
}

}  // namespace

void require_straight(const Source& source, const Node& coordinate) {
  const ReadOptions& asked = source.asked;
  if (asked.geometry.system && is_radial(coordinate.variable())) return;
  CoordinateRequest request{.has_axes = bool(asked.axes), .has_geometry = asked.has_geometry()};
  request.is_on_sphere = is_on_sphere(asked);
  request.is_called_flat = asked.geometry.system.is(CoordinateSystem::cartesian);
  if (asked.geometry.spacing) request.values_beside_spacing = [&] { return coordinate.line(); };
  require_straight(coordinate.variable(), request);
}

void reconcile_units(const Source& source, ReadOptions& read) {
  for (const std::string& name : *read.coords) require_height(source.find(name).variable());
  const StatedUnits stated = stated_units(source, read);
  UnitFactors factors = reconcile(stated);
  if (stated.is_on_sphere && read.coords->size() == 2 && !has_factor(listed(*read.coords))) {
    factors.coordinates =
        factors_to_degrees(source.find(read.coords->at(0)), source.find(read.coords->at(1)));
  }
  Inferred& inferred = read.inferred;
  inferred.rate_fault = factors.rate_fault;
  inferred.length = factors.length;
  inferred.field_units = source.field[0].text("units");
  if (read.points && !factors.coordinates.empty()) {
    // Points have one unit for all directions, and so it matters only beside a rate.
    inferred.length = Unit(stated.coordinates[0].text("units"));
    if (factors.coordinates[0] != 1) {
      inferred.rate_fault =
          fmt::format("the points and the flow differ in their unit of length. Pass --points '{}'",
                      times(*read.points, factors.coordinates[0]));
    }
  } else if (!factors.coordinates.empty()) {
    std::vector<std::string> names = *read.coords;
    for (std::size_t k = 0; k < names.size(); ++k)
      names[k] =
          times(names[k], factors.coordinates[k] * orientation(source, source.find(names[k])));
    if (names != *read.coords) inferred.unconverted_coords = *read.coords;
    read.coords = names;
  }
  if (factors.clock.unit.is_stated()) {
    inferred.clock = factors.clock;
    inferred.unconverted_time = *read.time;
    read.time = times(*read.time, factors.time);
  }
  if (std::ranges::count(factors.vector, 1) == std::ssize(factors.vector)) return;
  if (stated.is_on_sphere && !read.flow.empty()) {
    inferred.flow_factors = factors.vector;
    return;
  }
  if (source.field != source.vector && source.has_vector())
    refuse("the components {} are in different units. Save them in one",
           source.names_of(source.vector));
  read.scale = factors.vector;
  read.scale.source = inferred.layout;
}

}  // namespace divfree::layouts
