// Reads the arrays that a field's geometry names, and has the core resolve it.

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/partition/shared_mesh.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/describe_cells.hpp"
#include "divfree/io/documents/document.hpp"
#include "divfree/io/mesh/mesh_file.hpp"

namespace divfree {
namespace {

constexpr Index most_values = Index{1} << 30;

/// A mask or a solid as the user names it: NAME, or NAME with a comparison such as <0.
struct Region {
  std::string name;
  Threshold test;
};

Region parse_region(const Scope& scope, const std::string& text, std::string_view option) {
  const std::size_t at = text.find_first_of("<>=!", text.rfind(']') + 1);
  if (at == std::string::npos || names_arrays(scope, text)) return {text};
  const std::size_t number = std::min(text.find_first_not_of("<>=!", at), text.size());
  const double level = parse_numbers(text.substr(number), option, 1, "test")[0];
  return {split_list(text.substr(0, at))[0], {parse_relation(text.substr(at, number - at)), level}};
}

std::optional<StoredField> describe_region(FieldSpec& spec, const Setting<std::string>& text,
                                           const std::string& topic, const std::string& option) {
  if (!text) return std::nullopt;
  const auto [dataset, test] = parse_region(spec.scope, *text, "--" + option);
  spec.facts.push_back({topic,
                        fmt::format("where {} {} {:g}", dataset, name(test.relation), test.level),
                        text.credit(option)});
  return describe_scalar(spec, dataset, "--" + option);
}

/// A mesh file. Its own array of tags is used unless the input has one of that name.
MeshSource mesh_source(const std::string& path, const std::string& tags, MeshFiles& meshes) {
  const auto read = [path, tags, &meshes](Portion cells) {
    MeshFile file = read_mesh_file(path, tags, cells);
    if (!tags.empty() && !file.has_tag_array) {
      refuse(
          "--tags: neither '{}' nor the input has an array '{}' of types for nodes or boundary "
          "cells. Check the name",
          path, tags);
    }
    meshes.parts[path] = file.files;
    return std::move(file.mesh);
  };
  return {path, read};
}

/// Whether --tags names a dataset of the input. The arrays of an input that is its own mesh are
/// left to the reader of that mesh, which alone sees the boundary cells.
bool has_own_tags(const Scope& scope, const ReadOptions& read) {
  if (!read.mesh) return true;
  if (!names_arrays(scope, *read.tags)) return false;
  const auto [file, path] = locate(scope, *read.tags).front();
  const bool is_own_mesh =
      read.mesh.is(scope.file) || (!read.mesh.is_given() && read.mesh.source != record_source);
  return !is_own_mesh || file != scope.file || read.tags->find('/') != std::string::npos ||
         !(documents::is_document(file) || path.starts_with("/VTKHDF/"));
}

/// The geometry's settings with their arrays. `sources` gets the datasets that were read.
GeometrySpec load_geometry(const Scope& scope, const ReadOptions& read, MeshFiles& meshes,
                           std::vector<SmallArray>& sources) {
  const auto load = [&](const std::string& name, std::string_view option) -> NumberArray {
    SmallArray array = read_small_array(scope, name, option, most_values);
    sources.push_back(array.without_values());
    return array;
  };
  GeometrySpec spec = read.geometry;
  std::vector<NumberArray> coords;
  for (const std::string& name : *read.coords) coords.push_back(load(name, "--coords"));
  std::vector<NumberArray> face_coords;
  for (const std::string& name : *read.face_coords) {
    NumberArray& faces = face_coords.emplace_back(load(name, "--face-coords"));
    // The faces are in the units of the centres, and so share their factor.
    if (face_coords.size() > coords.size() || faces.factor != 1) continue;
    faces.factor = coords[face_coords.size() - 1].factor;
    for (double& value : faces.values) value *= faces.factor;
  }
  spec.face_coords = std::move(face_coords);
  spec.face_coords.source = read.face_coords.source;
  spec.coords = std::move(coords);
  spec.coords.source = read.coords.source;
  if (read.points) spec.points = load(*read.points, "--points");
  spec.points.source = read.points.source;
  if (read.cells) {
    const TableOutline table = outline_table(scope, *read.cells, "--cells");
    sources.push_back(table.source);
    spec.cells = CellTable{table.rows, [scope, name = *read.cells](Portion rows) -> NumberArray {
                             return read_small_array(scope, name, "--cells", most_values, rows);
                           }};
  }
  if (read.tags && has_own_tags(scope, read)) spec.tags = load(*read.tags, "--tags");
  if (read.mesh) spec.mesh = mesh_source(*read.mesh, spec.tags ? "" : *read.tags, meshes);
  spec.mesh.source = read.mesh.source;
  // One trajectory of a set may lack a type of node that others have.
  spec.allows_absent_tags = scope.group != "/";
  if (read.mask) spec.mask = parse_region(scope, *read.mask, "--mask").test;
  if (read.solid) spec.solid = parse_region(scope, *read.solid, "--solid").test;
  if (read.adapt_geometry) read.adapt_geometry(spec);
  return spec;
}

FieldShape shape_of(const FieldSpec& spec) {
  const StoredField& field = spec.field;
  FieldShape shape{spec.read.kind, field.space};
  for (std::size_t c = 0; c < field.components.size(); ++c)
    shape.components.push_back({field.shape(c), field.arrays[field.components[c].array].label()});
  shape.refuse_count = [field, option = spec.read.field_option](int wanted) {
    require_components(field, wanted, option);
  };
  return shape;
}

/// Makes the handle read its mesh again whenever that is not the one in the cache.
void read_on_demand(MeshHandle& handle, const FieldSpec& spec, const FieldShape& shape,
                    const std::shared_ptr<MeshFiles>& meshes) {
  handle.look = [scope = spec.scope, read = spec.read, shape, meshes,
                 identity = handle.identity](const Comm& comm) {
    MeshCache& cache = meshes->cache;
    const auto serves = [&](const MeshDomain& domain) {
      return cache.identity == identity &&
             (domain.comm().size() == 1 || domain.comm().size() == comm.size());
    };
    if (!cache.domain || !serves(*cache.domain)) {
      cache = {.comm = comm};
      std::vector<SmallArray> sources;
      static_cast<void>(resolve(load_geometry(scope, read, *meshes, sources), shape, &cache));
    }
    return shared_among(comm, cache.domain);
  };
  handle.take = [look = handle.look, meshes](const Comm& comm) {
    std::shared_ptr<const MeshDomain> domain = look(comm);
    meshes->cache.domain.reset();
    return domain;
  };
}

}  // namespace

void describe_geometry(FieldSpec& spec, const std::shared_ptr<MeshFiles>& meshes) {
  const FieldShape shape = shape_of(spec);
  Resolution found = resolve(with_stated_cells(spec, load_geometry(spec.scope, spec.read, *meshes,
                                                                   spec.coordinate_arrays)),
                             shape, &meshes->cache);
  spec.geometry = std::move(found.geometry);
  spec.is_vector = found.is_vector;
  StoredField& field = spec.field;
  field.space = found.space;
  field.unflattened = found.unflattened;
  field.reversed = found.reversed;
  field.halo = spec.geometry.halo.wrapped_like(spec.geometry.grid);
  std::optional<MeshHandle>& mesh = spec.geometry.mesh;
  if (mesh) {
    read_on_demand(*mesh, spec, shape, meshes);
    if (spec.geometry.grid.location == Location::nodes) field.columns = mesh->columns;
    for (const std::filesystem::path& file : meshes->parts[*spec.read.mesh])
      spec.coordinate_arrays.push_back({{}, file});
  }
  settle_components(spec, found.third_component);
  if (spec.is_vector && !mesh) align_components(field);
  spec.facts.insert(spec.facts.end(), found.facts.begin(), found.facts.end());
  spec.advice.insert(spec.advice.end(), found.advice.begin(), found.advice.end());
  spec.mask = describe_region(spec, spec.read.mask, "Mask", "mask");
  spec.solid = describe_region(spec, spec.read.solid, "Solid", "solid");
}

}  // namespace divfree
