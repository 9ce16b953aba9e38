#include "divfree/programs/potentials/results.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "divfree/io/results/record.hpp"

namespace divfree::potentials {

ResultField new_field(InputField& input, const std::string& name, const std::vector<Shape>& shapes,
                      bool is_on_mesh_nodes) {
  FieldSpec& spec = input.spec;
  const std::string path = spec.scope.new_path(name);
  if (path.ends_with('/') || path == "/divfree" || path.starts_with("/divfree/"))
    refuse("--name '{}' cannot hold a dataset. Choose another", name);
  if (has_object(spec.scope.file, path))
    spec.advice.push_back(
        fmt::format("the result's {} takes the place of the input's. --name keeps both", name));
  if (spec.field.unflattened &&
      std::ranges::count(shapes, *spec.field.unflattened) < std::ssize(shapes)) {
    refuse(
        "this scheme moves values to other points, which a flattened grid does not have. Use "
        "--scheme spectral or central2");
  }
  StoredField like = ResultField::replacing(spec.field, input.selected, true).stored;
  like.columns = is_on_mesh_nodes ? spec.geometry.mesh->columns : nullptr;
  const int count = static_cast<int>(shapes.size());
  ResultField result = ResultField::beside(like, path, shapes[0], count);
  if (count == 1) return result;
  const std::vector<int> order = spec.geometry.xyz_order();
  const bool is_one_dataset = std::ranges::count(shapes, shapes[0]) == count;
  if (!is_one_dataset) result.stored.arrays.clear();
  for (int place = 0; place < count; ++place) {
    const int c = order[place];
    result.stored.components[c] = {
        is_one_dataset ? 0 : result.stored.arrays.size(), is_one_dataset ? place : 0, {}};
    if (is_one_dataset) continue;
    const std::string part = path + '/' + static_cast<char>('x' + spec.geometry.direction(c));
    result.stored.arrays.push_back(ResultField::beside(like, part, shapes[c]).stored.arrays[0]);
  }
  return result;
}

void record_vectors(OutputPlan& plan, const FieldSpec& spec, const Grid& grid,
                    const ReadOptions& read, std::span<const ResultField> vectors) {
  std::vector<std::string> names;
  for (const ResultField& vector : vectors) {
    std::vector<std::string> paths;
    for (const StoredArray& array : vector.stored.arrays) {
      paths.push_back(spec.scope.for_every_step(
          std::filesystem::path(array.path).lexically_relative(spec.scope.group)));
    }
    names.push_back(fmt::format("{}", fmt::join(paths, ",")));
  }
  Record settings{{"axes", fmt::format("{}", fmt::join(vectors[0].stored.arrays[0].axes, ","))}};
  if (spec.geometry.mesh) {
    settings["location"] = name(Location::centres);
  } else if (grid.location != spec.geometry.grid.location) {
    settings["location"] = name(grid.location);
    settings["endpoint"] = "";
    settings["faces"] = read.geometry.faces ? name(*read.geometry.faces) : "";
    std::vector<double> first;
    for (const int a : grid.xyz_order()) first.push_back(grid.axes[a].points()[0]);
    if (grid.location == Location::centres && read.geometry.origin)
      settings["origin"] = fmt::format("{}", fmt::join(first, ","));
  }
  record_written(plan.record, names, settings);
}

void use_plain_edges(FieldSpec& spec) {
  if (!spec.mask && !spec.solid) return;
  if ((spec.read.geometry.ends.is_given() && spec.read.geometry.ends.is(Ends::smooth)) ||
      (spec.read.geometry.surface.is_given() && spec.read.geometry.surface.is(Surface::cut))) {
    refuse(
        "beside a mask or a solid, only the staircase with one-sided ends has an exact curl. Drop "
        "--ends and --surface");
  }
  for (Axis& axis : spec.geometry.grid.axes) axis.ends.fill(Ends::numpy);
  spec.geometry.walls.surface = Surface::staircase;
}

MeshDomain cell_domain(const FrameContext& context) {
  const MeshDomain& given = *context.geometry.mesh();
  MeshDomain cells(given.mesh, Location::centres, context.input.spec.geometry.mesh->cell_shape,
                   given.kinds);
  if (context.exporter) context.exporter = make_export(context.comm, cells, false);
  return cells;
}

void require_finite(const FrameContext& context, Frame frame,
                    const std::function<bool(Index)>& counts) {
  const auto is_bad = [&](Index number, double value) {
    return !std::isfinite(value) && counts(number);
  };
  if (const auto found = context.field.find_bad_value(frame, is_bad))
    refuse("{}. Repair it, or select other frames", *found);
}

}  // namespace divfree::potentials
