#include "divfree/geometry/resolve.hpp"

#include <algorithm>
#include <numeric>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/angles.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree {
namespace {

void require_one_geometry(const GeometrySpec& spec, const FieldShape& field) {
  const std::array placements{bool(spec.mesh), bool(spec.points), bool(spec.coords),
                              bool(spec.spacing)};
  if (std::ranges::count(placements, true) > 1 || (spec.origin && !spec.spacing)) {
    refuse("one option already places the points. Give only one of {} (with any {}), {}, {} and {}",
           Option{"spacing"}, Option{"origin"}, Option{"coords"}, Option{"points"}, Option{"mesh"});
  }
  const bool has_points = spec.points || spec.coords;
  if ((spec.cells || spec.shape) && (!has_points || (spec.cells && spec.shape))) {
    refuse("{} and {} each say how points are joined. Give one of them, with {} or {}",
           Option{"cells"}, Option{"shape"}, Option{"points"}, Option{"coords"});
  }
  if (field.space == "p" && !has_points && !spec.mesh) {
    refuse("axis p runs over points, and nothing says where they are. Pass {}, {} or {}",
           Option{"mesh"}, Option{"points"}, Option{"coords"});
  }
  if (field.space != "p" && (spec.mesh || spec.cells || spec.shape)) {
    refuse("{}, {} and {} are for a list of values. Mark its axis as p in {}", Option{"mesh"},
           Option{"cells"}, Option{"shape"}, Option{"axes"});
  }
}

}  // namespace

namespace resolving {

void settle_components(Resolution& result, const FieldShape& field) {
  using enum FieldKind;
  const ResolvedGeometry& geometry = result.geometry;
  const int dimension = geometry.dimension;
  const int given = static_cast<int>(field.components.size());
  result.is_vector = field.kind == vector || (field.kind == potential && dimension == 3) ||
                     (field.kind == any && given == dimension && given > 1);
  result.components.resize(given);
  std::iota(result.components.begin(), result.components.end(), 0);
  if (field.kind == vector && dimension == 2 && given == 3) {
    result.third_component =
        geometry.mesh ? geometry.direction(2)
                      : static_cast<int>(std::string_view("xyz").find_first_not_of(result.space));
    std::erase(result.components, *result.third_component);
  }
  const int wanted = result.is_vector ? dimension : field.kind == any ? given : 1;
  if (std::ssize(result.components) == wanted) return;
  if (field.refuse_count) field.refuse_count(wanted);
  refuse(
      "the field has {} component{} in {}-D, where {} needed. Give them along the axis c or one by "
      "one, and check {}",
      given, given == 1 ? "" : "s", dimension, wanted == 1 ? "1 is" : fmt::format("{} are", wanted),
      Option{"axes"});
}

std::string credit_for_points(const GeometrySpec& spec) {
  // Only one of these settings is known, and the others give empty text.
  return spec.mesh.credit("mesh") + spec.points.credit("points") + spec.coords.credit("coords") +
         spec.spacing.credit("spacing");
}

}  // namespace resolving

Resolution resolve(const GeometrySpec& spec, const FieldShape& field, MeshCache* cache) {
  using namespace resolving;
  if (field.components.empty()) refuse("the field has no components. Check {}", Option{"axes"});
  require_one_geometry(spec, field);
  if (const std::optional<GeometrySpec> tidy = with_tidy_angles(spec))
    return resolve(*tidy, field, cache);
  std::optional<PointSet> set = find_points(spec, field);
  const bool has_tags = spec.tags || !spec.named_tags.empty();
  std::vector<GridLine> lines;
  if (set && std::ssize(set->points) == count(field.components[0].shape) && !spec.cells &&
      !has_tags)
    lines = find_grid_lines(*set);
  MeshCache own;
  MeshCache& shared = cache != nullptr ? *cache : own;
  const bool is_mesh = spec.mesh || (set && lines.empty());
  if (is_mesh || field.space == "p") require_no_stated_cells(spec);
  if (is_mesh && (spec.crop || spec.face_coords.is_given())) {
    refuse("{} is for rectilinear grids, and these points form a mesh. Drop it",
           Option{spec.crop ? "crop" : "face-coords"});
  }
  if (is_mesh) return resolve_mesh(spec, field, std::move(set), shared);
  if (has_tags) {
    refuse("{} names the sides of a mesh, and this is a grid. Name its sides x-, x+, ... in {}",
           Option{"tags"}, Option{"bc"});
  }
  Resolution result = resolve_grid(spec, field, lines);
  use_measure(result, spec, shared.sizes);
  return result;
}

}  // namespace divfree
