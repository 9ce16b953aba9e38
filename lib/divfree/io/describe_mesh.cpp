#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/extrusion.hpp"
#include "divfree/geometry/structured.hpp"
#include "divfree/geometry/triangulation/triangulate.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/mesh/mesh_file.hpp"

namespace divfree {
namespace {

SmallArray read_indices(const FieldSpec& spec, const std::string& name, std::string_view option,
                        std::size_t axes) {
  SmallArray array = read_small_array(spec.scope, name, option, Index{1} << 30);
  if (!std::ranges::all_of(array.values,
                           [](double v) { return v == std::floor(v) && std::abs(v) < 0x1p53; })) {
    refuse("{}: '{}' has values that are not whole numbers. Name a dataset of {}", option, name,
           axes == 1 ? "node types" : "node indices");
  }
  keep_last_axes(array, axes, option);
  return array;
}

/// Each row holds a cell's nodes in VTK's order, and may be padded with −1.
Mesh mesh_from_table(PointSet set, const SmallArray& table) {
  Mesh mesh{.dimension = set.dimension, .points = std::move(set.points)};
  const std::vector<Index> shape =
      table.shape.size() == 2 ? table.shape : std::vector<Index>{1, std::ssize(table.values)};
  const bool is_transposed =
      !cell_type(mesh.dimension, shape[1]) && cell_type(mesh.dimension, shape[0]);
  const Index cells = shape[is_transposed ? 1 : 0];
  const Index width = shape[is_transposed ? 0 : 1];
  // MATLAB and Fortran count from 1.
  const auto [lowest, highest] = std::ranges::minmax(table.values);
  const Index base = lowest == 1 && highest == static_cast<double>(mesh.points.size()) ? 1 : 0;
  std::vector<Index> nodes;
  for (Index cell = 0; cell < cells; ++cell) {
    nodes.resize(width);
    for (Index k = 0; k < width; ++k)
      nodes[k] =
          static_cast<Index>(table.values[is_transposed ? k * cells + cell : cell * width + k]) -
          base;
    while (std::ssize(nodes) > mesh.dimension + 1 && nodes.back() == -1) nodes.pop_back();
    const std::optional<CellType> type = cell_type(mesh.dimension, std::ssize(nodes));
    if (!type) {
      refuse(
          "--cells: cell {} has {} nodes, which no cell in {}-D has. Give a row of node indices "
          "for each cell; flow on a surface is not handled",
          cell, nodes.size(), mesh.dimension);
    }
    mesh.add_cell(*type, nodes);
  }
  return mesh;
}

void add_node_types(Mesh& mesh, const SmallArray& types, const std::string& name) {
  if (types.values.size() != mesh.points.size()) {
    refuse("--tags: '{}' has {} values for {} nodes. Give a type for each node", name,
           types.values.size(), mesh.points.size());
  }
  std::map<Index, std::vector<Index>> nodes;
  for (Index node = 0; node < std::ssize(types.values); ++node)
    nodes[static_cast<Index>(types.values[node])].push_back(node);
  for (auto& [type, members] : nodes)
    mesh.tags.push_back({{std::to_string(type)}, {}, std::move(members)});
}

Location choose_location(const Mesh& mesh, const FieldSpec& spec, const ReadOptions& options,
                         bool has_cells) {
  const Index values = count(spec.field.shape(0));
  const bool fits_nodes = values == std::ssize(mesh.points);
  const bool fits_cells = has_cells && values == mesh.cell_count();
  if (!fits_nodes && !fits_cells) {
    refuse(
        "{} has {} values along its points, which fits neither the {} nodes{}. Check --axes, and "
        "that the field belongs to this geometry",
        spec.field.arrays[0].label(), values, mesh.points.size(),
        has_cells ? fmt::format(" nor the {} cells of the mesh", mesh.cell_count())
                  : " nor any cells");
  }
  if (options.location.empty()) {
    if (fits_nodes && fits_cells)
      refuse("the mesh has as many cells as nodes. Pass --location nodes or --location centres");
    return fits_nodes ? Location::nodes : Location::centres;
  }
  const Location location = parse_location(options.location);
  if (!(location == Location::nodes ? fits_nodes : location == Location::centres && fits_cells)) {
    refuse(
        "--location {} does not fit: the field has a value for each {} of the mesh. Drop the "
        "option",
        options.location, fits_nodes ? "node" : "cell");
  }
  return location;
}

template <class Values>
void mix(std::size_t& hash, const Values& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(values[0]));
  hash = hash * 1000003 + std::hash<std::string_view>()(bytes);
}

void require_index_shape(const FieldSpec& spec, const std::vector<Index>& shape) {
  if (spec.field.space == "p") return;
  const Shape values = spec.field.shape(0);
  for (const Index fewer : {0, 1}) {
    if (std::equal(shape.begin(), shape.end(), values.begin(),
                   [&](Index nodes, Index n) { return nodes - fewer == n; }))
      return;
  }
  refuse(
      "the coordinates have shape ({}), which disagrees with that of {}. Give them for its points, "
      "or for the corners of its cells",
      fmt::join(shape, ", "), spec.field.arrays[0].label());
}

/// Brings the cache up to date. `sources` gets the datasets that were read.
void load(const FieldSpec& spec, const ReadOptions& options, MeshCache& cache,
          std::vector<SmallArray>& sources) {
  const bool tags_in_input =
      !options.tags.empty() && (options.mesh.empty() || names_arrays(spec.scope, options.tags));
  std::optional<PointSet> set = read_points(spec, options);
  const SmallArray cells =
      options.cells.empty() ? SmallArray() : read_indices(spec, options.cells, "--cells", 2);
  const SmallArray types =
      tags_in_input ? read_indices(spec, options.tags, "--tags", 1) : SmallArray();
  std::size_t identity = 1;
  mix(identity, spec.field.shape(0));
  mix(identity, options.mesh);
  if (set) mix(identity, set->points);
  for (const SmallArray* array : {&cells, &types}) {
    mix(identity, array->values);
    sources.push_back({{}, array->shape, array->type, array->file, array->path});
  }
  if (cache.domain && cache.identity == identity) return;

  cache = {.identity = identity};
  Mesh mesh;
  if (!set) {
    MeshFile file = read_mesh_file(options.mesh, tags_in_input ? "" : options.tags);
    if (!options.tags.empty() && !tags_in_input && !file.has_tag_array) {
      refuse(
          "--tags: neither '{}' nor the input has an array '{}' of types for nodes or boundary "
          "cells. Check the name",
          options.mesh, options.tags);
    }
    mesh = std::move(file.mesh);
    cache.files = file.files;
  } else if (!options.cells.empty()) {
    mesh = mesh_from_table(std::move(*set), cells);
  } else if (!set->shape.empty()) {
    require_index_shape(spec, set->shape);
    mesh = structured_mesh(std::move(set->points), set->shape,
                           spec.field.space == "p" ? "" : spec.field.space);
  } else {
    static_cast<void>(choose_location({.points = set->points}, spec, options, false));
    mesh = triangulate(set->dimension, std::move(set->points));
  }
  if (tags_in_input) add_node_types(mesh, types, options.tags);
  const bool is_cloud = set && set->shape.empty() && options.cells.empty();
  const Location location = choose_location(mesh, spec, options, !is_cloud);
  std::map<std::string, Side> kinds;
  for (const auto& [key, kind] : parse_assignments(options.bc, "--bc"))
    kinds[key] = parse_side(kind);
  // One trajectory of a set may lack a type of node that others have.
  std::vector<std::string> absent;
  for (const auto& [key, kind] : kinds) {
    const bool is_type = tags_in_input && !key.empty() &&
                         std::ranges::all_of(key, [](char c) { return c >= '0' && c <= '9'; });
    const auto is_named = [&key = key](const MeshTag& tag) { return tag.names[0] == key; };
    if (is_type && spec.scope.group != "/" && std::ranges::none_of(mesh.tags, is_named))
      absent.push_back(key);
  }
  for (const std::string& key : absent) kinds.erase(key);
  mesh = flatten_if_one_cell_thick(std::move(mesh));
  const Shape shape = mesh.extrusion && location == Location::nodes
                          ? mesh.extrusion->columns->shape()
                          : spec.field.shape(0);
  const auto domain = std::make_shared<MeshDomain>(std::move(mesh), location, shape, kinds);
  for (const std::string& key : absent)
    domain->advice.push_back(
        fmt::format("--bc names node type {}, which some groups do not have", key));
  cache.domain = domain;
}

void state_mesh(FieldSpec& spec, const ReadOptions& options, const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const bool is_given = !(options.mesh + options.cells).empty();
  const bool is_fitted = !is_given && (spec.field.space != "p" || !options.shape.empty());
  spec.facts.push_back({"Mesh",
                        fmt::format("{}-D, {} nodes, {} cells{}", mesh.dimension,
                                    mesh.points.size(), mesh.cell_count(),
                                    is_given    ? ""
                                    : is_fitted ? " of a body-fitted grid"
                                                : " made by joining the points"),
                        options.source(!options.mesh.empty()    ? "--mesh"
                                       : options.points.empty() ? "--coords"
                                                                : "--points")});
  if (mesh.extrusion) {
    spec.facts.push_back(
        {"Thickness",
         fmt::format("{:.6g}, in one cell along {}, so the problem is 2-D{}", mesh.thickness,
                     "xyz"[mesh.directions[2]],
                     domain.on_nodes() ? "; nodes behind each other get one value" : ""),
         "the mesh"});
  }
  spec.facts.push_back({"Location", std::string(name(domain.location)),
                        options.location.empty() ? "the shapes" : options.source("--location")});
  std::vector<std::string> sides;
  for (const auto& [side, kind] : domain.sides)
    sides.push_back(fmt::format("{}={}", side, name(kind)));
  spec.facts.push_back(
      {"Sides", fmt::format("{}", fmt::join(sides, ",")), options.bc.empty() ? "assumed" : "--bc"});
  spec.advice = domain.advice;

  std::vector<bool> used(mesh.points.size());
  for (const Index node : mesh.nodes) used[node] = true;
  for (const auto& [node, copy] : mesh.twins) used[copy] = true;
  const Index unused = std::ranges::count(used, false);
  if (unused == 0 || !domain.on_nodes()) return;
  if (!is_given && 5 * unused > std::ssize(used)) {
    refuse(
        "{} of the {} points repeat others or stand alone, so they would not be corrected. If they "
        "belong to several times or samples, give those an axis of their own",
        unused, used.size());
  }
  spec.advice.push_back(fmt::format("points that belong to no cell keep their values: {} of {}",
                                    unused, used.size()));
}

}  // namespace

void describe_mesh(FieldSpec& spec, const ReadOptions& options,
                   const std::shared_ptr<MeshCache>& cache) {
  for (const auto& [option, value] : {std::pair("--mask", options.mask),
                                      {"--solid", options.solid},
                                      {"--scheme", options.scheme},
                                      {"--endpoint", options.endpoint},
                                      {"--faces", options.faces}}) {
    if (!value.empty())
      refuse("{} is for rectilinear grids, and these points form a mesh. Drop it", option);
  }
  for (std::size_t c = 1; c < spec.field.components.size(); ++c) {
    if (spec.field.shape(c) == spec.field.shape(0)) continue;
    refuse("the shapes of {} and {} disagree. On a mesh, components need one shape",
           spec.field.arrays[0].label(), spec.field.arrays[spec.field.components[c].array].label());
  }
  load(spec, options, *cache, spec.coordinate_arrays);
  for (const std::filesystem::path& file : cache->files)
    spec.coordinate_arrays.push_back({.file = file});
  const MeshDomain& domain = *cache->domain;
  const auto look = [where = FieldSpec{.scope = spec.scope, .field = spec.field}, options, cache,
                     identity = cache->identity] {
    std::vector<SmallArray> sources;
    if (!cache->domain || cache->identity != identity) load(where, options, *cache, sources);
    return cache->domain;
  };
  const auto take = [look, cache] {
    look();
    return std::exchange(cache->domain, nullptr);
  };
  spec.geometry = ResolvedGeometry(cache->domain);
  spec.geometry.mesh->identity = cache->identity;
  spec.geometry.mesh->look = look;
  spec.geometry.mesh->take = take;
  const Mesh& given = domain.mesh.extrusion ? domain.mesh.extrusion->given : domain.mesh;
  for (int a = 0; a < given.dimension && spec.field.space != "p"; ++a) {
    spec.geometry.mesh->node_shape.at(a) = spec.field.shape(0).at(a) + (domain.on_nodes() ? 0 : 1);
    spec.geometry.mesh->cell_shape.at(a) = spec.geometry.mesh->node_shape.at(a) - 1;
  }
  if (domain.on_nodes()) spec.field.columns = spec.geometry.mesh->columns;
  settle_components(spec, options, domain.mesh.dimension);
  state_mesh(spec, options, domain);
}

}  // namespace divfree
