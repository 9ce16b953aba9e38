#include "divfree/programs/potentials/results.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/io/results/record.hpp"

namespace divfree::potentials {

namespace {

/// The NAMEs of a new field's datasets, which serve every group and step.
std::string names_of(const FieldSpec& spec, const ResultField& field) {
  std::vector<std::string> paths;
  for (const StoredArray& array : field.stored.arrays) {
    paths.push_back(spec.scope.for_every_step(
        std::filesystem::path(array.path).lexically_relative(spec.scope.group)));
  }
  return fmt::format("{}", fmt::join(paths, ","));
}

std::string axes_of(const ResultField& field) {
  return fmt::format("{}", fmt::join(field.stored.arrays[0].axes, ","));
}

}  // namespace

ResultField new_field(InputField& input, const std::string& name, std::vector<Shape> shapes,
                      std::shared_ptr<const NodeColumns> columns) {
  FieldSpec& spec = input.spec;
  const std::string path = spec.scope.new_path(name);
  if (path.ends_with('/') || path == "/divfree" || path.starts_with("/divfree/"))
    refuse("--name '{}' cannot hold a dataset. Choose another", name);
  if (has_object(spec.scope.file, path))
    spec.advice.push_back(
        fmt::format("the result's {} takes the place of the input's. --name keeps both", name));
  const Halo halo = spec.field.halo.round_field(shapes);
  for (Shape& shape : shapes) shape = halo.around(shape);
  if (spec.field.unflattened &&
      std::ranges::count(shapes, *spec.field.unflattened) < std::ssize(shapes)) {
    refuse(
        "this scheme moves values to other points, which a flattened grid does not have. Use "
        "--scheme spectral or central2");
  }
  StoredField like = ResultField::replacing(spec.field, input.selected, true).stored;
  like.columns = std::move(columns);
  like.halo = halo;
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

void record_vectors(OutputPlan& plan, const FieldSpec& spec, const ResolvedGeometry& geometry,
                    std::span<const ResultField> vectors) {
  std::vector<std::string> names;
  for (const ResultField& vector : vectors) names.push_back(names_of(spec, vector));
  Record settings{{"axes", axes_of(vectors[0])}};
  const Grid& grid = geometry.grid;
  const ReadOptions& read = spec.read;
  // On other points than the input's, the settings that placed the input no longer hold.
  if (grid.location != spec.geometry.grid.location) {
    settings["location"] = name(grid.location);
    settings["endpoint"] = "";
    settings["faces"] = text_of(*read.geometry.faces);
    std::vector<double> first;
    for (const int a : grid.xyz_order()) {
      const Axis& axis = grid.axes[a];
      const auto layers = static_cast<double>(spec.field.halo.axes.at(a).before);
      first.push_back(axis.points()[0] - layers * axis.gap(0));
    }
    if (grid.location == Location::centres && read.geometry.origin)
      settings["origin"] = fmt::format("{}", fmt::join(first, ","));
  }
  record_written(plan.record, names, settings);
}

void record_potentials(OutputPlan& plan, const FieldSpec& spec, const ResolvedGeometry& parts,
                       std::span<const ResultField> potentials) {
  const auto add = [&](const ResultField& potential, Quantity quantity, Record settings) {
    settings["axes"] = axes_of(potential);
    record_potential(plan.record, names_of(spec, potential), quantity, std::move(settings));
  };
  Record on_corners;
  if (potential_arrays(parts).is_on_corners) {
    on_corners = {{"location", std::string(name(Location::nodes))},
                  {"endpoint", ""},
                  {"faces", text_of(parts.lone_faces)}};
  }
  // ψ or A has values inside obstacles too, and gives its curl only if it is read without them.
  Record unobstructed = on_corners;
  if (parts.has_obstacles()) {
    SideKinds sides = side_kinds(parts);
    sides.erase("mask");
    sides.erase("solid");
    unobstructed.insert({{"mask", ""}, {"solid", ""}, {"bc", text_of(sides)}});
  }
  add(potentials[0], Quantity::stream_function, unobstructed);
  add(potentials[1], Quantity::potential, {});
  if (potentials.size() > 2)
    add(potentials[2], Quantity::stream_function, on_corners.empty() ? Record() : unobstructed);
}

void export_on(const FrameContext& context, const Geometry& geometry, Index stride) {
  if (context.exporter) context.exporter = make_export(geometry, stride, false);
}

ExportArray vector_array(const std::string& name, const PointView& view, const Field& field) {
  return {name, true, [&](int c, Slab& values) { view.component(field, c, values); }};
}

void require_finite(const FrameContext& context, Frame frame,
                    const std::function<bool(Index)>& is_used) {
  const auto is_bad = [&](Index number, double value) {
    return !std::isfinite(value) && is_used(number);
  };
  if (const auto found = context.field.find_bad_value(frame, is_bad))
    refuse("{}. Repair it, or select other frames", *found);
}

}  // namespace divfree::potentials
