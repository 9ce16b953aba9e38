#include "divfree/operators/choose_scheme.hpp"

#include <fmt/ranges.h>

#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

std::string describe_scheme(const Grid& grid, Scheme scheme) {
  std::string central;
  for (const int a : grid.xyz_order()) {
    if (scheme == Scheme::spectral && !has_fourier_modes(grid.axes[a]))
      central += grid.axes[a].letter();
  }
  if (central.empty()) return std::string(name(scheme));
  return fmt::format("{}, which is central2 along {}", name(scheme), fmt::join(central, ", "));
}

std::string describe_surface(const ResolvedGeometry& geometry) {
  if (geometry.walls.surface == Surface::staircase) return "a staircase";
  const std::string outline =
      geometry.scheme == Scheme::central2 ? "a smoothed outline" : "a staircase";
  if (geometry.solid && geometry.solid->tests_sign())
    return "cut by the signed distance; without values of both signs, " + outline;
  return fmt::format("{}; a signed distance, as in {}, would place it better", outline,
                     Option{"solid", "sdf<0"});
}

}  // namespace

std::vector<Fact> choose_scheme(ResolvedGeometry& geometry, const GeometrySpec& spec) {
  const std::string source = spec.scheme.credit("scheme", "the default");
  if (geometry.mesh) return {{"Scheme", scheme_name(geometry.scheme), source}};

  const Grid& grid = geometry.grid;
  const Scheme scheme = spec.scheme.value_or(default_scheme(grid, geometry.has_obstacles()));
  static_cast<void>(axis_operators(grid, scheme));
  if (geometry.has_obstacles()) require_scheme_for_obstacles(scheme);
  geometry.scheme = scheme;

  std::vector<Fact> facts{{"Scheme", describe_scheme(grid, scheme), source}};
  if (scheme != Scheme::staggered && scheme != Scheme::box && geometry.has_side(Side::open)) {
    facts.push_back({"Closure", fmt::format("{} ends at open sides", name(grid.axes[0].ends[0])),
                     spec.ends.credit("ends", "the default")});
  }
  if (geometry.solid || (geometry.mask && is_wall(geometry.mask_edge))) {
    facts.push_back(
        {"Surface", describe_surface(geometry), spec.surface.credit("surface", "the default")});
  }
  return facts;
}

std::string scheme_name(std::optional<Scheme> scheme) {
  return scheme ? std::string(name(*scheme)) : "median-dual";
}

}  // namespace divfree
