// A grid of longitudes and latitudes: whether it goes round, where it meets a pole, and its bands.

#include "divfree/geometry/sphere.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// Coordinates that differ by less than this share of a step are the same.
constexpr double same_place = 0.02;

/// A point of the Gauss-Legendre rule, whose weights sum to 2.
struct GaussPoint {
  double latitude;
  double weight;
};

/// Point i of n, from the south, by Newton's method on the Legendre polynomial.
GaussPoint gauss_point(Index i, Index n) {
  const auto order = static_cast<double>(n);
  double x = -std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (order + 0.5));
  double slope = 1;
  for (int step = 0; step < 5; ++step) {
    double lower = 1;
    double value = x;
    for (Index degree_reached = 2; degree_reached <= n; ++degree_reached) {
      const auto k = static_cast<double>(degree_reached);
      lower = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * lower) / k);
    }
    slope = order * (lower - x * value) / (1 - x * x);
    x -= value / slope;
  }
  return {std::asin(x) / degree, 2 / ((1 - x * x) * slope * slope)};
}

/// If these are all the latitudes of a Gaussian grid, the edges of bands that have its weights.
std::optional<std::vector<double>> gaussian_edges(const Axis& latitude) {
  const Index n = latitude.size();
  std::vector<double> edges(n + 1);
  double sine = -1;
  for (Index i = 0; 2 * i < n; ++i) {
    const GaussPoint point = gauss_point(i, n);
    const double miss = std::max(std::abs(latitude.points()[i] - point.latitude),
                                 std::abs(latitude.points()[n - 1 - i] + point.latitude));
    if (miss > same_place * latitude.gap(i)) return std::nullopt;
    edges[i] = std::asin(sine) / degree;
    edges[n - i] = -edges[i];
    sine += point.weight;
  }
  return edges;
}

void require_degrees(const GeometrySpec& spec, const Axis& longitude, const Axis& latitude) {
  if (spec.spacing && !spec.origin) {
    refuse("on a sphere, the steps do not say at which latitude the grid lies. Add {}, or use {}",
           Option{"origin"}, Option{"coords"});
  }
  const double south = latitude.points().front();
  const double north = latitude.points().back();
  if ((south < -90 && !is_pole_row(latitude, 0)) || (north > 90 && !is_pole_row(latitude, 1))) {
    refuse(
        "y runs from {:.6g} to {:.6g}, and a latitude lies within 90 degrees of 0. On a sphere, x "
        "is the longitude and y the latitude: check {} and {}",
        south, north, Option{"axes"}, Option{spec.spacing ? "origin" : "coords"});
  }
  const double span = longitude.points().back() - longitude.points().front();
  const auto is_turn = [&](double length) {
    return std::abs(length - 2 * std::numbers::pi) < same_place * longitude.gap(0);
  };
  if ((is_turn(span) || is_turn(span + longitude.gap(0))) && north - south < 3.15)
    refuse("the longitudes span 2π, so they seem to be in radians. Give both angles in degrees");
}

/// Whether the last longitude repeats the first, or nothing if they do not go round the sphere.
std::optional<Endpoint> closing_of(const Axis& longitude) {
  const double step = (longitude.gap(0) + longitude.gap(longitude.size() - 2)) / 2;
  const double missing = (360 - (longitude.points().back() - longitude.points().front())) / step;
  if (missing < -same_place) {
    refuse("the longitudes overlap by {:.6g} degrees. Take the copies off with {}", -missing * step,
           Option{"crop"});
  }
  if (missing < same_place) return Endpoint::repeated;
  if (std::abs(missing - 1) < same_place) return Endpoint::distinct;
  return std::nullopt;
}

/// Makes a longitude that goes round the sphere periodic, unless its own sides are named.
/// Returns whether it is so.
bool close_longitude(Axis& longitude, Location location, GeometrySpec& spec) {
  const std::optional<Endpoint> closing = closing_of(longitude);
  if (!closing || look_up(*spec.bc, {"x-", "x+", "x"}).value_or(Side::periodic) != Side::periodic)
    return false;
  if (longitude.is_uniform()) {
    // The steps must add up to a whole turn, however the coordinates were rounded.
    const Index steps = longitude.size() - (closing == Endpoint::repeated ? 1 : 0);
    Axis exact = Axis::uniform(0, longitude.size(), 360 / static_cast<double>(steps),
                               longitude.points().front());
    exact.faces = longitude.faces;
    longitude = exact;
  }
  SideKinds kinds = *spec.bc;
  kinds["x"] = Side::periodic;
  spec.bc = kinds;
  if (location == Location::faces) return true;
  if (look_up(*spec.endpoint, {"x", ""}).value_or(*closing) != *closing) {
    refuse("{} contradicts the longitudes, whose end is {}. Drop it", Option{"endpoint"},
           name(*closing));
  }
  if (!spec.endpoint) spec.endpoint.source = "the longitudes";
  spec.endpoint = Endpoints{{"x", *closing}};
  return true;
}

/// An end meets the pole if its band does. If the grid goes round, so does one that stops within a
/// step of the pole, unless its cells are stated or its side is called something else than a wall.
bool meets_pole(const Axis& latitude, int end, bool may_stop_short, const SideKinds& kinds) {
  const double sign = end == 0 ? -1 : 1;
  const double step = latitude.gap(end * (latitude.size() - 2));
  const auto steps_left = [&](const std::vector<double>& line) {
    return (90 - sign * (end == 0 ? line.front() : line.back())) / step;
  };
  const Side named = look_up(kinds, {latitude.side_name(end), "y"}).value_or(Side::wall);
  if (steps_left(latitude.edges()) > same_place)
    return may_stop_short && named == Side::wall && steps_left(latitude.points()) < 1 + same_place;
  if (named == Side::wall) return true;
  refuse("side {} lies on a pole, so it cannot be {}. Leave it out of {}", latitude.side_name(end),
         name(named), Option{"bc"});
}

}  // namespace

GeometrySpec fit_to_sphere(Resolution& result, GeometrySpec spec) {
  Grid& grid = result.geometry.grid;
  Axis& latitude = grid.axes[grid.curved_axis()];
  Axis& longitude = grid.axes[1 - grid.curved_axis()];
  require_degrees(spec, longitude, latitude);
  const bool sides_were_said = static_cast<bool>(spec.bc);
  const bool goes_round = close_longitude(longitude, grid.location, spec);

  const std::vector<NumberArray>& bounds = spec.stated_cells.bounds;
  const bool has_bounds = bounds.size() == 2 && !bounds[1].values.empty();
  const std::optional<std::vector<double>> gaussian =
      has_bounds || grid.location == Location::faces ? std::nullopt : gaussian_edges(latitude);
  if (gaussian) latitude = latitude.with_edges(*gaussian);
  SideKinds kinds = *spec.bc;
  const bool may_stop_short = goes_round && !has_bounds && grid.location != Location::faces;
  const std::array poles{meets_pole(latitude, 0, may_stop_short, kinds),
                         meets_pole(latitude, 1, may_stop_short, kinds)};
  for (const int end : {0, 1}) {
    if (!poles.at(end)) {
      if (look_up(kinds, {latitude.side_name(end), "y", ""}) != Side::periodic) continue;
      refuse("a latitude is not periodic. Give side {} another kind in {}", latitude.side_name(end),
             Option{"bc"});
    }
    kinds[latitude.side_name(end)] = Side::wall;
    std::vector<double> edges = latitude.edges();
    double& outermost = end == 0 ? edges.front() : edges.back();
    if (std::abs(outermost) >= 90) continue;
    outermost = std::copysign(90, outermost);
    latitude = latitude.with_edges(edges);
  }
  latitude.collapsed = poles;
  if (has_pole(grid) && !closing_of(longitude) &&
      look_up(kinds, {"x-", "x", ""}) == Side::periodic) {
    refuse("longitudes that meet at a pole are periodic only if they span 360 degrees. Check {}",
           Option{"bc"});
  }
  if (has_pole_row(grid) && goes_round && !longitude.is_uniform()) {
    refuse("a row on a pole needs longitudes in equal steps. Leave that row out with {}",
           Option{"crop"});
  }
  spec.bc = kinds;
  if (!sides_were_said) spec.bc.source = goes_round || has_pole(grid) ? "the coordinates" : "";

  if (spec.surface.is_given() && spec.surface.is(Surface::cut))
    refuse("on a sphere, coasts follow the edges of the cells. Drop {}", Option{"surface"});
  spec.surface = Surface::staircase;
  spec.surface.source = "the sphere";
  constexpr std::array names{"no pole", "the south pole", "the north pole", "both poles"};
  result.facts.push_back({"Bands",
                          fmt::format("{}, reaching {}",
                                      has_bounds ? "as stated"
                                      : gaussian ? "with Gaussian weights"
                                                 : "midway between the rows",
                                      names.at((poles[0] ? 1 : 0) + (poles[1] ? 2 : 0))),
                          has_bounds ? "the bounds" : "the coordinates"});
  return spec;
}

}  // namespace divfree::resolving
