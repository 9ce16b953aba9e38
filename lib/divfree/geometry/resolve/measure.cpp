// Cells whose areas or volumes are stated, rather than the products of their widths.

#include <algorithm>
#include <cmath>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// Where each point of an axis is in a stored line of the measure.
std::vector<Index> stored_places(const Resolution& result, int a, Index extent) {
  const Range kept = result.geometry.halo.axes.at(a).kept(extent);
  std::vector<Index> places;
  for (Index i = kept.begin; i < kept.end; ++i)
    places.push_back(result.reversed.at(a) ? extent - 1 - i : i);
  return places;
}

/// The measure as memory holds the grid: in its order of axes, rising, and without the halo. Along
/// an axis that the measure spans but lacks, it repeats.
CellSizes arrange(const Resolution& result, const CellMeasure& measure, const Shape& points) {
  const auto& [sizes, axes, is_volume] = measure;
  CellSizes arranged;
  std::array<std::vector<Index>, 3> offsets{{{0}, {0}, {0}}};
  for (std::size_t a = 0; a < result.space.size(); ++a) {
    const std::size_t own = axes.find(result.space[a]);
    if (own == std::string::npos && !is_volume && result.space[a] == 'z') continue;
    offsets.at(a).assign(points.at(a), 0);
    arranged.shape.at(a) = points.at(a);
    if (own == std::string::npos) continue;
    offsets.at(a) = stored_places(result, static_cast<int>(a), sizes.shape[own]);
    if (std::ssize(offsets.at(a)) != points.at(a)) {
      refuse(
          "the cell measure '{}' has {} values along {}, which disagrees with the field. Store "
          "one for each of its points",
          sizes.name, sizes.shape[own], axes[own]);
    }
    for (std::size_t later = own + 1; later < axes.size(); ++later) {
      for (Index& offset : offsets.at(a)) offset *= sizes.shape[later];
    }
  }
  std::vector<double> values;
  for (const Index i : offsets[0]) {
    for (const Index j : offsets[1]) {
      for (const Index k : offsets[2]) {
        const double size = sizes.values[i + j + k];
        if (size < 0 || std::isinf(size))
          refuse("the cell measure '{}' holds {}. Give finite sizes from 0", sizes.name, size);
        values.push_back(std::isnan(size) ? 0 : size);
      }
    }
  }
  if (std::ranges::max(values) == 0)
    refuse("the cell measure '{}' gives no cell a size. Correct it", sizes.name);
  arranged.values = std::make_shared<const std::vector<double>>(std::move(values));
  return arranged;
}

/// The widths of the cells round a component's faces, from centre to centre. Those of the two
/// outermost are a matter of convention, and NaN.
std::vector<double> widths_round_faces(const Axis& axis) {
  std::vector<double> widths;
  if (axis.faces != Faces::high) widths.push_back(NAN);
  for (Index i = 0; i + 1 < axis.size(); ++i) widths.push_back(axis.gap(i));
  if (axis.faces != Faces::low) widths.push_back(NAN);
  return widths;
}

struct Ratios {
  double lowest = HUGE_VAL, highest = 0;
};

/// The range of the stated sizes over the products of the widths.
Ratios compare(const CellSizes& sizes, const std::array<std::vector<double>, 3>& widths,
               bool skips_empty) {
  Ratios ratios;
  const auto width = [&](int a, Index i) { return sizes.spans(a) ? widths.at(a)[i] : 1; };
  auto size = sizes.values->begin();
  for (Index i = 0; i < sizes.shape[0]; ++i) {
    for (Index j = 0; j < sizes.shape[1]; ++j) {
      for (Index k = 0; k < sizes.shape[2]; ++k) {
        const double ratio = *size++ / (width(0, i) * width(1, j) * width(2, k));
        if (std::isnan(ratio) || (ratio == 0 && skips_empty)) continue;
        ratios = {std::min(ratios.lowest, ratio), std::max(ratios.highest, ratio)};
      }
    }
  }
  return ratios;
}

/// How far rounding may have moved those ratios, relative to them.
double rounding_of(const GeometrySpec& spec, const Resolution& result) {
  double rounding = 4 * precision(NumberType::float32);
  for (std::size_t a = 0; a < result.space.size() && spec.coords; ++a) {
    const Axis& axis = result.geometry.grid.axes[a];
    const NumberType type = spec.coords->at(xyz_place(result.space, a)).type;
    double worst = 0;
    for (Index i = 0; i < axis.size() && type != NumberType::integer; ++i)
      worst = std::max(worst, std::abs(axis.points()[i]) / axis.width(i));
    rounding += 4 * precision(type) * worst;
  }
  // Models differ slightly in the areas that they give to the same bands.
  return result.geometry.metric().is_sphere() ? std::max(rounding, 1e-3) : rounding;
}

}  // namespace

void use_measure(Resolution& result, const GeometrySpec& spec, CellSizes& latest) {
  using enum StatedCells::Use;
  const auto& [bounds, measure, use] = spec.stated_cells;
  if (!measure) return;
  ResolvedGeometry& geometry = result.geometry;
  Grid& grid = geometry.grid;
  // The measure of a vector is that of its first component, unless it is a density's.
  const bool is_staggered = grid.location == Location::faces && result.is_vector;
  const int on_faces = is_staggered && use == differences ? grid.xyz_order()[0] : -1;
  std::array<std::vector<double>, 3> widths;
  Shape points{1, 1, 1};
  for (int a = 0; a < grid.dimension(); ++a) {
    widths.at(a) = a == on_faces ? widths_round_faces(grid.axes[a]) : geometry.volume_factors(a);
    points.at(a) = std::ssize(widths.at(a));
  }
  const CellSizes sizes = arrange(result, *measure, points);
  const auto [lowest, highest] = compare(sizes, widths, geometry.has_obstacles());
  // A common factor, such as the thickness of a slice, changes no divergence. Totals need no
  // tolerance for it, since they can follow the sizes themselves.
  const double tolerance = use == totals ? 1e-13 : rounding_of(spec, result);
  if (highest - lowest <= tolerance * highest) {
    if (use != differences && highest > 0) grid.thickness = (lowest + highest) / 2;
  } else if (use == totals) {
    if (latest != sizes) latest = sizes;
    grid.sizes = latest;
  } else {
    refuse(
        "the cell measure '{}' is from {:.6g} to {:.6g} times the sizes that the coordinates give. "
        "Only the totals of a density without a flow can follow it, and no derivative can. Give "
        "the true cells as a mesh, or remove the attribute cell_measures",
        measure->sizes.name, lowest, highest);
  }
  if (use == differences) return;
  result.facts.push_back({"Sizes", "those in " + measure->sizes.name, "cell_measures"});
}

}  // namespace divfree::resolving
