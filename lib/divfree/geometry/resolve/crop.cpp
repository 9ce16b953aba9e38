// The halo that is cropped off a grid.

#include <algorithm>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

std::optional<Index> layers_at(const GeometrySpec& spec, char letter, char end) {
  return look_up(*spec.crop, {{letter, end}, {letter}, ""});
}

/// Of n cells with only the n − 1 faces between them, the outermost have no balance. At an open
/// side they can only be a halo. Otherwise they may as well be real cells, beside a face whose
/// value goes without saying.
Index layers_beside_inner_faces(const GeometrySpec& spec, char letter, char end) {
  const std::optional<Index> said = layers_at(spec, letter, end);
  const Side side = look_up(*spec.bc, {{letter, end}, {letter}, ""}).value_or(Side::open);
  if (said ? *said > 0 : side == Side::open) return said.value_or(1);
  refuse(
      "along {} only the faces between the cells are stored, and side {}{} is {}. If that side is "
      "the outermost stored face, so that the outermost cells are a halo, pass {}. If it lies "
      "beyond those cells, store its faces too",
      letter, letter, end, name(side), Option{"crop", fmt::format("{}=1", letter)});
}

}  // namespace

HaloAxis choose_halo(const GeometrySpec& spec, char letter, Index points, bool has_inner_faces) {
  const auto layers = [&](char end) {
    return has_inner_faces ? layers_beside_inner_faces(spec, letter, end)
                           : layers_at(spec, letter, end).value_or(0);
  };
  HaloAxis halo{.before = layers('-'), .after = layers('+')};
  halo.points = points - halo.before - halo.after;
  if (halo.points < 2) {
    refuse("without its halo, axis {} has {} of its {} points left, and needs 2. Check {}", letter,
           std::max<Index>(halo.points, 0), points, Option{"crop"});
  }
  return halo;
}

void state_halo(Resolution& result, const GeometrySpec& spec) {
  ResolvedGeometry& geometry = result.geometry;
  std::vector<std::string> known;
  for (const char letter : geometry.letters()) {
    known.insert(known.end(), {{letter}, {letter, '-'}, {letter, '+'}});
    if (layers_at(spec, letter, '-') == 0 && layers_at(spec, letter, '+') == 0)
      geometry.axes_without_halo += letter;
  }
  if (spec.crop.is_given()) require_known_keys(*spec.crop, {"crop"}, known);
  if (!geometry.halo) return;
  result.facts.push_back({"Halo",
                          fmt::format("the outermost layers do not count: {}",
                                      text_of(crop_of(geometry.halo, geometry.grid))),
                          spec.crop.credit("crop", "the shapes")});
}

void crop_coordinates(NumberArray& coordinates, const HaloAxis& halo) {
  std::vector<double>& x = coordinates.values;
  if (halo.before + halo.after == 0 || !(coordinates.is_line() || reduce_to_line(coordinates)))
    return;
  const Index extent = std::ssize(x);
  Range kept = halo.kept(extent);
  if (kept.size() != halo.points && kept.size() != halo.points + 1) return;
  // The halo's own coordinates may wrap round, so they cannot tell the direction.
  if (x[extent / 2] < x[extent / 2 - 1]) kept = {extent - kept.end, extent - kept.begin};
  x = std::vector(x.begin() + kept.begin, x.begin() + kept.end);
  coordinates.shape = {kept.size()};
}

}  // namespace divfree::resolving
