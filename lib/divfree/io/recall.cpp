#include "divfree/io/recall.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/io/infer.hpp"

namespace divfree {
namespace {

std::set<std::string> datasets_of(const Scope& scope, const std::string& names) {
  std::set<std::string> paths;
  if (names.empty()) return paths;
  for (const Place& place : locate(scope, names)) paths.insert(place.path);
  return paths;
}

bool overlap(const std::set<std::string>& a, const std::set<std::string>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

/// Whether a recorded field's NAMEs lead anywhere from this group and step.
bool is_in_scope(const RecordedField& field, const Scope& scope) {
  const bool has_steps = field.read.field.find("%T") != std::string::npos;
  return field.each.empty() == (scope.group == "/") && (!has_steps || !scope.step.empty()) &&
         names_arrays(scope, field.read.field);
}

/// A field that was recorded for every group or step may now be named in just one, or the other way
/// round. Its settings then name other datasets, and to drop them could lose a scale.
void refuse_if_named_otherwise(const RecordedField& field, Scope scope,
                               const std::set<std::string>& datasets) {
  const bool has_steps = field.read.field.find("%T") != std::string::npos;
  if (field.each.empty() == (scope.group == "/") && !has_steps) return;
  for (const std::string& group : field.each.empty() ? std::vector<std::string>{"/"}
                                                     : matching_groups(scope.file, field.each)) {
    scope.group = group;
    for (const std::string& step : find_steps(scope, field.read.field)) {
      scope.step = step;
      if (!overlap(datasets_of(scope, field.read.field), datasets)) continue;
      refuse(
          "the file's record knows this field as '{}', {}. Name it in the same way, or pass "
          "--ignore-record and all the options that it needs",
          field.read.field,
          field.each.empty() ? "without --each" : fmt::format("with --each '{}'", field.each));
    }
  }
}

/// A trajectory has no space, so the record says nothing of its geometry.
bool is_trajectory(const RecordedField& field) {
  return !field.read.has_geometry() && !field.read.geometry.location && !field.read.geometry.bc;
}

/// The recorded field's datasets and axes, by the record and the layout.
FieldSpec open_field(const RecordedField& field, const Scope& scope) {
  ReadOptions read = field.read;
  read.kind = read.quantity == Quantity::flow ? FieldKind::vector : FieldKind::any;
  read.allows_line = true;
  read.geometry.allows_fixed_mask_edge = true;
  return describe_field(scope, infer_reading(scope, read));
}

/// The latest scale that the record has for each channel.
ChannelScalings find_scalings(const std::vector<const RecordedField*>& fields, const Scope& scope,
                              const std::shared_ptr<MeshFiles>& meshes) {
  ChannelScalings scalings;
  std::set<std::string> rewritten;
  for (const RecordedField* field : fields) {
    if (field->is_new) rewritten.merge(datasets_of(scope, field->read.field));
    if ((!field->read.scale && !field->read.offset) || is_trajectory(*field) ||
        overlap(datasets_of(scope, field->read.field), rewritten))
      continue;
    FieldSpec spec = open_field(*field, scope);
    describe_geometry(spec, meshes);
    auto recorded = spec.channel_scalings.begin();
    for (const StoredArray& array : spec.field.arrays) {
      std::vector<Scaling>& channels = scalings[array.path];
      channels.resize(array.extent('c'), {NAN, NAN});
      for (Scaling& channel : channels) {
        if (std::isnan(channel.apply(1))) channel = *recorded;
        ++recorded;
      }
    }
  }
  return scalings;
}

/// Gives the field a scale and an offset for each stored channel, if the record has any.
void recall_scale(ReadOptions& said, const Scope& scope, ReadOptions& options,
                  const ChannelScalings& scalings) {
  std::vector<std::string> paths;
  for (const Place& place : locate(scope, options.field)) {
    if (std::ranges::count(paths, place.path) == 0) paths.push_back(place.path);
  }
  const auto is_scaled = [&](const std::string& path) { return scalings.contains(path); };
  if (options.scale || options.offset || std::ranges::none_of(paths, is_scaled)) return;
  std::vector<double> scales;
  std::vector<double> offsets;
  for (const std::string& path : paths) {
    if (!is_scaled(path)) {
      refuse(
          "the file records a scale or offset for {}, but not for {}. Pass --scale and --offset "
          "for "
          "the field '{}'",
          *std::ranges::find_if(paths, is_scaled), path, options.field);
    }
    for (const Scaling& channel : scalings.at(path)) {
      const Scaling known = std::isnan(channel.apply(1)) ? Scaling() : channel;
      scales.push_back(known.scale);
      offsets.push_back(known.offset);
    }
  }
  said.scale = scales;
  said.offset = offsets;
}

/// Takes out what the layout says of the recorded field, and the sides that are open by default.
/// The layout may say otherwise of another field: a magnetic field does not share a flow's walls.
void keep_users_settings(ReadOptions& said, const Scope& scope) {
  ReadOptions bare{.kind = said.quantity == Quantity::flow ? FieldKind::vector : FieldKind::any,
                   .quantity = said.quantity,
                   .allows_line = true,
                   .field = said.field};
  try {
    bare = infer_reading(scope, bare);
  } catch (const Error&) {
    return;  // The layout could not read the field, so all came from the user.
  }
  GeometrySpec& geometry = said.geometry;
  if (geometry.location.is(*bare.geometry.location) && bare.geometry.location) {
    geometry.location.reset();
    geometry.faces.reset();
    geometry.scheme.reset();
  }
  SideKinds sides = *geometry.bc;
  const SideKinds& stated = *bare.geometry.bc;
  std::erase_if(sides, [&](const auto& side) {
    const auto& [key, kind] = side;
    if (key == "mask" || key == "solid" || kind == Side::periodic) return false;
    return kind == Side::open || std::ranges::any_of(stated, [&](const auto& entry) {
             return entry.second == kind && (entry.first.empty() || entry.first[0] == key[0]);
           });
  });
  geometry.bc = sides;
}

/// Whether a shape has all of these extents, each perhaps off by as much as `slack`.
bool has_extents(std::vector<Index> shape, const std::vector<Index>& extents, Index slack) {
  for (const Index extent : extents) {
    const auto found =
        std::ranges::find_if(shape, [&](Index own) { return std::abs(own - extent) <= slack; });
    if (found == shape.end()) return false;
    shape.erase(found);
  }
  return true;
}

/// Whether the same letters would name the axes of both, with or without c.
bool has_same_axes(const std::vector<Index>& shape, const StoredArray& model) {
  std::string axes = model.axes;
  if (shape.size() + 1 == axes.size()) std::erase(axes, 'c');
  if (shape.size() != axes.size()) return false;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const Index slack = axes[a] >= 'x' ? 1 : 0;
    if (axes[a] != 'c' && std::abs(shape[a] - model.extent(axes[a])) > slack) return false;
  }
  return true;
}

/// What a recorded field says of other datasets; nothing unless they are on its grid or mesh.
std::optional<ReadOptions> lend_settings(const RecordedField& field, const Scope& scope,
                                         const std::vector<NamedArray>& other) {
  if (is_trajectory(field)) return std::nullopt;
  const StoredField model = open_field(field, scope).field;
  std::vector<Index> extents;
  for (const char axis : model.space) {
    const auto along = [&](const StoredArray& array) { return array.extent(axis); };
    extents.push_back(along(std::ranges::min(model.arrays, {}, along)));
  }
  const std::vector<Index>& shape = other[0].array.shape;
  // A mesh has other numbers of nodes and cells, and checks those itself.
  const bool has_cells = field.read.mesh || field.read.cells;
  if (!has_extents(shape, extents, 1) && !has_cells) return std::nullopt;

  ReadOptions said = field.read;
  keep_users_settings(said, scope);
  if (!has_same_axes(shape, model.arrays[0])) {
    said.axes.reset();
    said.time.reset();
  }
  const auto is_on_same_points = [&](const NamedArray& named) {
    return has_extents(named.array.shape, extents, 0);
  };
  if (!std::ranges::all_of(other, is_on_same_points)) {
    said.geometry.location.reset();
    said.geometry.faces.reset();
    said.geometry.scheme.reset();
    said.geometry.endpoint.reset();
  }
  return said;
}

std::optional<ReadOptions> find_settings(std::vector<const RecordedField*> fields,
                                         const Scope& scope, const ReadOptions& options) {
  const auto shares = [&](const std::string& names) {
    return [&scope, datasets = datasets_of(scope, names)](const RecordedField* field) {
      return overlap(datasets_of(scope, field->read.field), datasets);
    };
  };
  const auto is_same = [&](const RecordedField* field) {
    return field->read.field == options.field;
  };
  auto found = std::ranges::find_if(fields, is_same);
  if (found == fields.end()) found = std::ranges::find_if(fields, shares(options.field));
  if (found != fields.end()) return (*found)->read;

  const std::vector<NamedArray> named = find_arrays(scope, options.field, options.field_option);
  std::ranges::stable_partition(fields, shares(options.flow));
  for (const RecordedField* field : fields) {
    if (std::optional<ReadOptions> said = lend_settings(*field, scope, named)) return said;
  }
  return std::nullopt;
}

}  // namespace

Recall::Recall(const std::filesystem::path& file, const ReadOptions& options) {
  if (options.ignores_record) return;
  const Record record = read_record(file);
  try {
    fields_ = recorded_fields(record);
  } catch (const Error& error) {
    refuse("the record /divfree of '{}' is damaged: {}; or pass --ignore-record", file.string(),
           error.what());
  }
}

std::string Recall::groups(const Scope& scope, const ReadOptions& options) const {
  if (fields_.empty() || (!options.field.empty() && names_arrays(scope, options.field))) return {};
  return fields_[0].each;
}

void Recall::name_field(ReadOptions& options) const {
  // A run goes on with the field that the last one read, before any that it made.
  for (const bool is_new : {false, true}) {
    for (const RecordedField& field : fields_) {
      const bool is_wanted =
          options.quantity == field.read.quantity || options.quantity == Quantity::any;
      if (!options.field.empty() || !is_wanted || field.is_new != is_new) continue;
      options.field = field.read.field;
      options.field_source = record_source;
    }
  }
}

ChannelScalings Recall::fill_in(const Scope& scope, ReadOptions& options) const {
  if (fields_.empty() || options.field.empty()) return {};
  std::vector<const RecordedField*> fields;
  for (const RecordedField& field : fields_) {
    if (is_in_scope(field, scope)) {
      fields.push_back(&field);
    } else {
      refuse_if_named_otherwise(field, scope, datasets_of(scope, options.field));
    }
  }
  ChannelScalings scalings = find_scalings(fields, scope, meshes_);
  ReadOptions said = find_settings(fields, scope, options).value_or(ReadOptions());
  // A field in space gets its scale channel by channel, and a trajectory gets back its own.
  const bool keeps_scale = !options.scale && !options.offset &&
                           std::ranges::any_of(fields, [&](const RecordedField* field) {
                             return is_trajectory(*field) && field->read.field == options.field;
                           });
  if (!keeps_scale) {
    said.scale.reset();
    said.offset.reset();
  }
  recall_scale(said, scope, options, scalings);
  if (!options.axes && said.axes) options.inferred.guess = said.inferred.guess;
  divfree::fill_in(options, said, std::string(record_source));
  return scalings;
}

}  // namespace divfree
