// A mesh: from a source of its own, a table of cells, a body-fitted grid or bare points.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/lockstep.hpp"
#include "divfree/geometry/extrusion.hpp"
#include "divfree/geometry/partition/cell_parcels.hpp"
#include "divfree/geometry/partition/shared_mesh.hpp"
#include "divfree/geometry/resolve/cell_table.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/structured.hpp"
#include "divfree/geometry/triangulation/triangulate.hpp"

namespace divfree::resolving {
namespace {

void add_node_types(Mesh& mesh, const NumberArray& types) {
  if (types.values.size() != mesh.points.size()) {
    refuse("{}: '{}' has {} values for {} nodes. Give a type for each node", Option{"tags"},
           types.name, types.values.size(), mesh.points.size());
  }
  std::map<Index, std::vector<Index>> nodes;
  for (Index node = 0; node < std::ssize(types.values); ++node)
    nodes[static_cast<Index>(types.values[node])].push_back(node);
  for (auto& [type, members] : nodes)
    mesh.tags.push_back({{std::to_string(type)}, {}, std::move(members)});
}

void add_named_tag(Mesh& mesh, const MeshTag& tag) {
  const auto has_only_nodes = [&](const std::vector<Index>& nodes) {
    return std::ranges::all_of(
        nodes, [&](Index node) { return node >= 0 && node < std::ssize(mesh.points); });
  };
  if (!has_only_nodes(tag.nodes) || !std::ranges::all_of(tag.faces, has_only_nodes)) {
    refuse(
        "the tag '{}' does not fit the {} nodes. Give its nodes, or a row of nodes for each of its "
        "faces, counted from 0",
        tag.names.at(0), mesh.points.size());
  }
  mesh.tags.push_back(tag);
}

/// Values are on the nodes or the cells, whichever there are as many of. Bare points have no cells.
Location choose_location(const GeometrySpec& spec, const FieldShape::Component& field, Index nodes,
                         std::optional<Index> cells) {
  const Index values = count(field.shape);
  const bool fits_nodes = values == nodes;
  const bool fits_cells = values == cells;
  if (!fits_nodes && !fits_cells) {
    refuse(
        "{} has {} values along its points, which fits neither the {} nodes{}. Check {}, and that "
        "the field belongs to this geometry",
        field.label, values, nodes,
        cells ? fmt::format(" nor the {} cells of the mesh", *cells) : " nor any cells",
        Option{"axes"});
  }
  if (!spec.location) {
    if (fits_nodes && fits_cells) {
      refuse("the mesh has as many cells as nodes. Pass {} or {}", Option{"location", "nodes"},
             Option{"location", "centres"});
    }
    return fits_nodes ? Location::nodes : Location::centres;
  }
  if (!(spec.location.is(Location::nodes) && fits_nodes) &&
      !(spec.location.is(Location::centres) && fits_cells)) {
    refuse("{} does not fit: the field has a value for each {} of the mesh. Drop the option",
           Option{"location", std::string(name(*spec.location))}, fits_nodes ? "node" : "cell");
  }
  return *spec.location;
}

/// A body-fitted grid has the field's own shape, or one more corner along each axis.
void require_index_shape(const FieldShape& field, const std::vector<Index>& shape) {
  if (field.space == "p") return;
  const auto& [values, label] = field.components[0];
  for (const Index fewer : {0, 1}) {
    if (std::equal(shape.begin(), shape.end(), values.begin(),
                   [&](Index nodes, Index n) { return nodes - fewer == n; }))
      return;
  }
  refuse(
      "the coordinates have shape ({}), which disagrees with that of {}. Give them for its points, "
      "or for the corners of its cells",
      fmt::join(shape, ", "), label);
}

template <class Values>
void mix(std::size_t& hash, const Values& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(values[0]));
  hash = hash * 1000003 + std::hash<std::string_view>()(bytes);
}

/// A hash of all that the mesh is made from.
std::size_t identity_of(const GeometrySpec& spec, const FieldShape& field,
                        const std::optional<PointSet>& set, const std::optional<CellRows>& rows) {
  std::size_t identity = rows ? rows->hash() : 1;
  mix(identity, field.components[0].shape);
  mix(identity, spec.mesh->name);
  mix(identity, text_of(*spec.bc));
  mix(identity, name(*spec.system));
  if (spec.radial) mix(identity, name(*spec.radial));
  if (set) mix(identity, set->points);
  mix(identity, spec.tags->values);
  return identity;
}

/// Takes out the kinds of those node types that the mesh lacks, and returns the types.
std::vector<std::string> drop_absent_types(SideKinds& kinds, const Mesh& mesh) {
  std::vector<std::string> absent;
  for (const auto& entry : kinds) {
    const std::string& key = entry.first;
    const bool is_type = !key.empty() && key.find_first_not_of("0123456789") == std::string::npos;
    const auto is_named = [&](const MeshTag& tag) { return tag.names[0] == key; };
    if (is_type && std::ranges::none_of(mesh.tags, is_named)) absent.push_back(key);
  }
  for (const std::string& key : absent) kinds.erase(key);
  return absent;
}

/// Meshers leave a few such cells in boundary layers, and their fluxes still cancel. But a node in
/// the wrong place makes them too. Triangulated points have flat cells of either sign.
void advise_on_inverted_cells(MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  std::vector<double> volumes(mesh.triangulated ? 0 : mesh.cell_count());
  for (std::size_t s = 0; !volumes.empty() && s < domain.simplices.size(); ++s)
    volumes[domain.simplices[s].cell] += signed_volume(mesh, domain.simplices[s]);
  std::vector<Index> inverted;
  for (Index cell = 0; cell < std::ssize(volumes); ++cell) {
    if (volumes[cell] < 0 && domain.held_cells().owns(cell))
      inverted.push_back(mesh.cell_number(cell));
  }
  inverted = concatenate(domain.comm(), std::move(inverted));
  if (inverted.empty()) return;
  domain.advice.push_back(fmt::format(
      "cells that are inside out overlap their neighbours, and the result is less accurate there: "
      "{} of {}, from cell {} on. Check their nodes",
      inverted.size(), domain.held_cells().total(), std::ranges::min(inverted)));
}

/// The ranks that set up the mesh together. A small one is sooner made by each rank alone.
Comm ranks_for(const GeometrySpec& spec, const FieldShape& field, const Comm& all) {
  constexpr Index fewest_in_all = Index{1} << 15;
  const Index size = spec.cells ? spec.cells->cells : count(field.components[0].shape);
  return size < std::max(fewest_in_all, fewest_cells_in_portion * all.size()) ? Comm::self() : all;
}

/// This rank's portion of a mesh that has cells of its own, or an index shape.
Mesh read_portion(const Comm& comm, const GeometrySpec& spec, const FieldShape& field,
                  std::optional<PointSet> set, std::optional<CellRows> rows) {
  const Portion portion{comm.rank(), comm.size()};
  Mesh mesh;
  if (!set) {
    comm.fail_together([&] { mesh = spec.mesh->read(portion); });
  } else if (rows) {
    mesh = rows->make_mesh(std::move(*set));
  } else {
    require_index_shape(field, set->shape);
    mesh = structured_mesh(std::move(set->points), set->shape,
                           field.space == "p" ? "" : field.space, portion);
  }
  unround_lattice(mesh.points);
  return mesh;
}

/// All the cells of a mesh that is one cell thick lie on its boundary, so every rank needs them.
void flatten_portion(const Comm& comm, Mesh& mesh) {
  if (comm.size() > 1 && comm.any(mesh.cell_count() > 0 && !is_one_cell_thick(mesh))) return;
  gather_cells(comm, mesh);
  mesh = flatten_if_one_cell_thick(std::move(mesh));
  keep_portion(comm, mesh);
}

std::shared_ptr<const MeshDomain> build(const Comm& comm, const GeometrySpec& spec,
                                        const FieldShape& field, std::optional<PointSet> set,
                                        std::optional<CellRows> rows) {
  const FieldShape::Component& values = field.components[0];
  Mesh mesh;
  Location location = Location::nodes;
  const bool is_cloud = set && !spec.cells && set->shape.empty();
  if (is_cloud) {
    location = choose_location(spec, values, std::ssize(set->points), std::nullopt);
    comm.fail_together([&] { mesh = triangulate(set->dimension, std::move(set->points)); });
    keep_portion(comm, mesh);
  } else {
    mesh = read_portion(comm, spec, field, std::move(set), std::move(rows));
  }
  const Index cells = number_cells(comm, mesh);
  if (spec.tags) add_node_types(mesh, whole_numbers(*spec.tags, {"tags"}, 1));
  for (const MeshTag& tag : spec.named_tags) add_named_tag(mesh, tag);
  if (!is_cloud) location = choose_location(spec, values, std::ssize(mesh.points), cells);

  SideKinds kinds = *spec.bc;
  const std::vector<std::string> absent = spec.tags && spec.allows_absent_tags
                                              ? drop_absent_types(kinds, mesh)
                                              : std::vector<std::string>();
  flatten_portion(comm, mesh);
  use_metric(mesh, spec);
  const Shape shape = mesh.extrusion && location == Location::nodes
                          ? mesh.extrusion->columns->shape()
                          : values.shape;
  const auto domain =
      std::make_shared<MeshDomain>(share_mesh(comm, std::move(mesh), location, shape, kinds));
  for (const Period& period : domain->mesh.periods) {
    using namespace vector3;
    if (std::abs(inner(period.shift, girth_gradient(domain->mesh))) < 1e-4 * length(period.shift))
      continue;
    refuse("the periodic sides of an axisymmetric mesh must lie at the same radii. Check {}",
           Option{"bc"});
  }
  advise_on_inverted_cells(*domain);
  for (const std::string& type : absent) {
    domain->advice.push_back(
        fmt::format("{} names node type {}, which some groups do not have", Option{"bc"}, type));
  }
  return domain;
}

void state_mesh(Resolution& result, const GeometrySpec& spec, const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const bool has_own_cells = spec.mesh || spec.cells;
  const bool is_fitted = result.space != "p" || spec.shape;
  result.facts.push_back({"Mesh",
                          fmt::format("{}-D, {} nodes, {} cells{}", mesh.dimension,
                                      domain.held_nodes().total(), domain.held_cells().total(),
                                      has_own_cells ? ""
                                      : is_fitted   ? " of a body-fitted grid"
                                                    : " made by joining the points"),
                          credit_for_points(spec)});
  if (mesh.extrusion && !mesh.metric.is_curved()) {
    result.facts.push_back(
        {"Thickness",
         fmt::format("{:.6g}, in one cell along {}, so the problem is 2-D{}", mesh.thickness,
                     "xyz"[mesh.directions[2]],
                     domain.on_nodes() ? "; nodes behind each other get one value" : ""),
         "the mesh"});
  }
  result.facts.push_back({"Location", std::string(name(domain.location)),
                          spec.location.credit("location", "the shapes")});
  std::vector<std::string> sides;
  for (const auto& [side, kind] : domain.sides)
    sides.push_back(fmt::format("{}={}", side, name(kind)));
  const bool states_kinds =
      std::ranges::any_of(mesh.tags, [](const MeshTag& tag) { return !tag.stated_kind.empty(); });
  result.facts.push_back({"Sides", fmt::format("{}", fmt::join(sides, ",")),
                          spec.bc.credit("bc", states_kinds ? "the mesh" : "assumed")});
  result.advice = domain.advice;
}

/// Nodes that no cell uses are not corrected. Among bare points, many such mean a misreading.
void advise_on_unused_nodes(Resolution& result, const GeometrySpec& spec,
                            const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const HeldItems& nodes = domain.held_nodes();
  std::vector<char> used = mesh.used_points();
  for (const auto& [copy, node] : mesh.copies) used[copy] = 1;
  Index unused = 0;
  for (Index node = 0; node < nodes.size(); ++node)
    unused += nodes.owns(node) && used[node] == 0 ? 1 : 0;
  unused = number_in_turn(domain.comm(), unused).second;
  if (unused == 0) return;
  if (!spec.mesh && !spec.cells && 5 * unused > nodes.total()) {
    refuse(
        "{} of the {} points repeat others or stand alone, so they would not be corrected. If they "
        "belong to several times or samples, give those an axis of their own",
        unused, nodes.total());
  }
  result.advice.push_back(fmt::format("points that belong to no cell keep their values: {} of {}",
                                      unused, nodes.total()));
}

}  // namespace

Resolution resolve_mesh(const GeometrySpec& spec, const FieldShape& field,
                        std::optional<PointSet> set, MeshCache& cache) {
  for (const auto& [option, is_known] : {std::pair("mask", bool(spec.mask)),
                                         {"solid", bool(spec.solid)},
                                         {"scheme", bool(spec.scheme)},
                                         {"endpoint", bool(spec.endpoint)},
                                         {"faces", bool(spec.faces)}}) {
    if (is_known)
      refuse("{} is for rectilinear grids, and these points form a mesh. Drop it", Option{option});
  }
  const FieldShape::Component& first = field.components[0];
  for (const auto& [shape, label] : field.components) {
    if (shape == first.shape) continue;
    refuse("the shapes of {} and {} disagree. On a mesh, components need one shape", first.label,
           label);
  }
  const Comm comm = ranks_for(spec, field, cache.comm);
  std::size_t identity = 0;
  in_step(comm, [&] {
    std::optional<CellRows> rows;
    if (spec.cells) rows.emplace(comm, *spec.cells, set->dimension);
    identity = identity_of(spec, field, set, rows);
    if (cache.domain && cache.identity == identity) return;
    cache.domain.reset();  // Two large meshes need not fit in memory together.
    cache.domain = build(comm, spec, field, std::move(set), std::move(rows));
    cache.identity = identity;
  });
  const MeshDomain& domain = *cache.domain;

  Resolution result{.geometry = ResolvedGeometry(cache.domain), .space = field.space};
  MeshHandle& handle = *result.geometry.mesh;
  handle.identity = identity;
  for (std::size_t a = 0; a < field.space.size() && field.space != "p"; ++a) {
    handle.node_shape.at(a) = first.shape.at(a) + (domain.on_nodes() ? 0 : 1);
    handle.cell_shape.at(a) = handle.node_shape.at(a) - 1;
  }
  settle_components(result, field);
  state_metric(result, spec);
  state_mesh(result, spec, domain);
  if (domain.on_nodes()) in_step(comm, [&] { advise_on_unused_nodes(result, spec, domain); });
  return result;
}

}  // namespace divfree::resolving
