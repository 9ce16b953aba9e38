#include "divfree/metadata/coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/base/letter_case.hpp"
#include "divfree/metadata/graticule.hpp"
#include "divfree/metadata/units.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

/// Whether the heights follow from the coordinate only by a formula, with other fields in it.
bool is_parametric(const Variable& coordinate) {
  const std::string name = coordinate.text("standard_name");
  return !coordinate.text("formula_terms").empty() || name == "model_level_number" ||
         ((name.starts_with("atmosphere_") || name.starts_with("ocean_")) &&
          name.find("_coordinate") != std::string::npos) ||
         is_one_of(coordinate.text("units"), {"level", "layer", "sigmalevel"});
}

bool points_down(const Variable& variable) {
  return lower_case(variable.text("positive")) == "down" ||
         variable.text("standard_name").find("downward") != std::string::npos;
}

/// 1 if a coordinate grows upwards, −1 if downwards, and 0 if nothing says that it is vertical.
int direction_of(const Variable& coordinate, const std::vector<double>& values) {
  const std::string positive = lower_case(coordinate.text("positive"));
  const std::string kind = coordinate.text("standard_name");
  const bool has_positive = std::ranges::any_of(values, [](double z) { return z > 0; });
  const bool has_negative = std::ranges::any_of(values, [](double z) { return z < 0; });
  if (kind.starts_with("depth")) {
    // xmitgcm calls MITgcm's heights depths, and marks them as positive down, but keeps their sign.
    if (!has_positive && !values.empty()) return 1;
    if (positive == "up" && !has_negative) {
      refuse(
          "{} has the standard_name '{}' and no negative value, but is marked as positive up. "
          "Correct one of the two attributes",
          coordinate.label, kind);
    }
    return positive == "up" ? 1 : -1;
  }
  if (points_down(coordinate)) return -1;
  if (positive == "up" || kind.starts_with("height") || kind == "altitude") return 1;
  // The axes of an image are also called depth, height and width, but only number its points.
  const bool is_called_depth = plain_name(coordinate.name).starts_with("depth");
  return is_called_depth && !has_negative && !is_index(coordinate, values) ? -1 : 0;
}

}  // namespace

char letter_of(const Variable& coordinate) {
  const auto without = [](std::string text, std::string_view prefix) {
    return text.starts_with(prefix) ? text.erase(0, prefix.size()) : text;
  };
  const std::string name = without(coordinate.name, "_nc4_non_coord_");
  for (const std::string& text :
       {coordinate.text("axis"), coordinate.text("cartesian_axis"), name,
        without(coordinate.text("standard_name"), "projection_"), coordinate.text("NAME")}) {
    if (const char letter = axis_letter(text); letter != 0) return letter;
  }
  if (const char letter = sphere_letter(coordinate); letter != 0) return letter;
  if (!coordinate.text("positive").empty() || is_one_of(name, {"height"}) ||
      coordinate.text("standard_name").starts_with("depth") || is_parametric(coordinate))
    return 'z';
  return coordinate.text("units").find(" since ") == std::string::npos ? '\0' : 't';
}

bool is_index(const Variable& coordinate, const std::vector<double>& values) {
  const auto is_uneven = [](double a, double b) { return b != a + 1; };
  return values.empty() ||
         (coordinate.text("units").empty() && (values[0] == 0 || values[0] == 1) &&
          std::ranges::adjacent_find(values, is_uneven) == values.end());
}

bool is_level(const Variable& coordinate) {
  return letter_of(coordinate) == 'z' || Unit(coordinate.text("units")).is_like("Pa") ||
         is_one_of(coordinate.name, {"lev", "level", "levels", "plev", "pressure", "pressurelevel",
                                     "isobaricinhpa", "pfull", "hybrid", "modellevel", "layer"});
}

bool is_lead_time(const Variable& coordinate) {
  const std::string units = coordinate.text("units");
  return is_lead_time_name(coordinate.name) ||
         is_lead_time_name(coordinate.text("standard_name")) ||
         (letter_of(coordinate) == 't' && !units.empty() &&
          units.find(" since ") == std::string::npos);
}

std::string complete_axes(const std::string& letters, const std::vector<Variable>& dimensions,
                          const std::vector<Index>& shape, const AxesRequest& request) {
  std::string axes;
  for (std::size_t a = 0; a < shape.size(); ++a) {
    char letter = letters.at(a);
    if (request.is_on_sphere && letter != 'x' && letter != 'y' &&
        (letter == 'z' || is_level(dimensions[a])))
      letter = 'n';
    axes += shape[a] == 1 && letter != 't' && letter != 'c' ? '1' : letter == 0 ? '?' : letter;
  }
  // A forecast runs along its lead time, or else its last axis of time. Its starts count samples.
  std::size_t running = axes.rfind('t');
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a] == 't' && is_lead_time(dimensions[a])) running = a;
  }
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a] == 't' && a != running) axes[a] = 'n';
  }
  const Index dimension = std::ranges::count_if(axes, [](char letter) { return letter >= 'x'; });
  std::vector<std::size_t> could_be_components;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a] == '?' && (shape[a] == 3 || shape[a] == dimension))
      could_be_components.push_back(a);
  }
  if (request.holds_vector && axes.find('c') == std::string::npos &&
      could_be_components.size() == 1)
    axes[could_be_components[0]] = 'c';
  // Elsewhere than on the sphere, an unknown axis beside the samples may well be one of space.
  if (request.is_on_sphere ||
      (std::ranges::count(axes, '?') == 1 && axes.find('n') == std::string::npos))
    std::ranges::replace(axes, '?', 'n');
  return axes;
}

double orientation(const Variable& coordinate, const std::vector<double>& values,
                   const Variable& vertical) {
  const int direction = direction_of(coordinate, values);
  return direction == (points_down(vertical) ? 1 : -1) ? -1 : 1;
}

void require_straight(const Variable& coordinate, const CoordinateRequest& request) {
  const std::string units = coordinate.text("units");
  if (!request.is_on_sphere && !request.has_geometry && !request.has_axes && !units.empty() &&
      Unit(units).is_like("Pa")) {
    refuse(
        "the coordinate {} is a pressure, not a length. Interpolate to heights, or call that axis "
        "n in {} to take each level by itself",
        coordinate.label, Option{"axes"});
  }
  if (const std::string whole = coordinate.text("compress"); !whole.empty()) {
    refuse(
        "{} lists points that were gathered from the dimensions '{}'. Scatter the values back to "
        "that grid, with a mask for the other points",
        coordinate.label, whole);
  }
  if (request.is_on_sphere) return;
  if (is_foreign_axis(coordinate.name) && !is_angle(coordinate.name)) {
    if (plain_name(coordinate.name)[0] == 'r') {
      refuse_curved(fmt::format(
          "the coordinate {} is a radius, and no straight axis beside it shows the field to be "
          "axisymmetric, as {} would say",
          coordinate.label, Option{"geometry", "axisymmetric"}));
    }
    refuse(
        "the coordinate {} is a wavenumber, so the field holds spectral coefficients. Transform it "
        "to a grid",
        coordinate.label);
  }
  const bool in_degrees =
      is_one_of(units, {"deg"}) || (lower_case(units).starts_with("degree") &&
                                    !is_one_of(units, {"degreec", "degreesc", "degreecelsius"}));
  if (request.is_called_flat ||
      (!in_degrees && !is_angle(coordinate.name) && !is_angle(coordinate.text("standard_name"))))
    return;
  constexpr double flat_enough = 5;  // In degrees. A patch this small is nearly a plane.
  if (in_degrees && request.values_beside_spacing) {
    const std::vector<double> line = request.values_beside_spacing();
    if (!line.empty() && std::abs(line.back() - line.front()) < flat_enough) return;
  }
  if (sphere_letter(coordinate) == 0) {
    refuse_curved(fmt::format("the coordinate {} is an angle, as on a spherical or polar grid",
                              coordinate.label));
  }
  refuse(
      "the coordinate {} is an angle of a latitude-longitude grid, which is no plane. {}, or pass "
      "{} "
      "to take it for a plane",
      coordinate.label,
      request.has_geometry
          ? "Drop the option that places the points, so that the file's own angles do"
          : "To be read as a sphere, it needs a longitude and a latitude that each run along one "
            "axis of the field. Store it so",
      Option{"geometry", "cartesian"});
}

void require_height(const Variable& coordinate) {
  if (!is_parametric(coordinate)) return;
  const std::string kind = coordinate.text("standard_name");
  refuse(
      "{} is a parametric vertical coordinate{}, not a height. Interpolate to heights, give the "
      "true heights in {}, or call that axis n in {} to take each level by itself",
      coordinate.label, kind.empty() ? "" : " (" + kind + ")", Option{"coords"}, Option{"axes"});
}

void refuse_curved(const std::string& what) {
  refuse(
      "{}. Curved coordinates are handled only as r and z, or as longitude and latitude, and "
      "taking others for Cartesian ones would give a "
      "wrong field. Interpolate the data to a Cartesian grid or a mesh, with Cartesian components",
      what);
}

}  // namespace divfree
