#include "divfree/io/recall.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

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

/// The recorded field's datasets and axes. Its coordinates are looked for only if they are needed,
/// since the options may have replaced them.
FieldSpec open_field(const RecordedField& field, const Scope& scope, bool needs_geometry = false) {
  ReadOptions read = field.read;
  read.kind = read.quantity == Quantity::flow ? FieldKind::vector : FieldKind::any;
  read.allows_line = true;
  read.geometry.allows_fixed_mask_edge = true;
  return describe_field(scope, read.axes && !needs_geometry ? read : infer_reading(scope, read));
}

/// The latest scale that the record has for each channel.
RecordedScalings find_scalings(const std::vector<const RecordedField*>& fields,
                               const Scope& scope) {
  RecordedScalings scalings(scope.file);
  std::set<std::string> rewritten;
  for (const RecordedField* field : fields) {
    const ReadOptions& read = field->read;
    if (field->is_new) rewritten.merge(datasets_of(scope, read.field));
    if ((!read.scale && !read.offset) || is_trajectory(*field) ||
        overlap(datasets_of(scope, read.field), rewritten))
      continue;
    FieldSpec spec = open_field(*field, scope);
    // Two entries for three components leave one out, and only the geometry knows which.
    if (spec.field.components.size() == 3 &&
        std::max(read.scale->size(), read.offset->size()) == 2) {
      spec = open_field(*field, scope, true);
      describe_geometry(spec, std::make_shared<MeshFiles>());
    }
    const std::vector<Scaling> all = scale_channels(spec.field, read);
    std::span channels(all);
    for (const StoredArray& array : spec.field.arrays) {
      scalings.add({array.file, array.path}, channels.first(array.extent('c')));
      channels = channels.subspan(array.extent('c'));
    }
  }
  return scalings;
}

/// Gives a field that the record does not know by its NAMEs the recorded scale of its channels.
void recall_scale(ReadOptions& said, const Scope& scope, const ReadOptions& options) {
  std::vector<Place> seen;
  std::string scaled;
  std::string unscaled;
  std::vector<double> scales;
  std::vector<double> offsets;
  for (const Place& place : locate(scope, options.field)) {
    const auto is_same = [&](const Place& other) {
      return other.file == place.file && other.path == place.path;
    };
    if (std::ranges::any_of(seen, is_same)) continue;
    seen.push_back(place);
    const std::vector<Scaling> channels = options.recalled.scalings.of(place);
    (channels.empty() ? unscaled : scaled) = place.path;
    for (const Scaling& channel : channels) {
      const Scaling known = std::isnan(channel.apply(1)) ? Scaling() : channel;
      scales.push_back(known.scale);
      offsets.push_back(known.offset);
    }
  }
  if (!scaled.empty() && !unscaled.empty() && !options.scale && !options.offset) {
    refuse(
        "the file records a scale or offset for {}, but not for {}. Pass --scale and --offset for "
        "the field '{}'",
        scaled, unscaled, options.field);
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
    said.face_coords.reset();
    geometry.scheme.reset();
  }
  SideKinds sides = *geometry.bc;
  const SideKinds& stated = *bare.geometry.bc;
  std::erase_if(sides, [&](const auto& side) {
    const auto& [key, kind] = side;
    if (key == "mask" || key == "solid" || kind == Side::periodic) return false;
    const auto is_alike = [&](const auto& entry) { return entry.second == side.second; };
    const auto on_axis = [&](const auto& entry) {
      return entry.first.empty() || entry.first[0] == side.first[0];
    };
    auto layouts = stated | std::views::filter(on_axis);
    return std::ranges::any_of(layouts, is_alike) || (kind == Side::open && layouts.empty());
  });
  geometry.bc = sides;
}

/// Whether the same letters would name the axes of both, with or without c.
bool has_same_axes(const std::vector<Index>& shape, const StoredArray& model) {
  std::string axes = model.axes;
  if (shape.size() + 1 == axes.size()) std::erase(axes, 'c');
  if (shape.size() != axes.size()) return false;
  std::vector<Index> samples;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const Index slack = axes[a] >= 'x' ? 1 : 0;
    if (axes[a] == 'n') {
      samples.push_back(shape[a]);
    } else if (axes[a] != 'c' && std::abs(shape[a] - model.extent(axes[a])) > slack) {
      return false;
    }
  }
  return samples == model.sample_shape();
}

/// How far a dataset's extents in space are from the numbers of nodes or cells of a recorded field.
enum class Fit { same_points, staggered, none };

Fit compare_extents(StoredArray array, std::string axes, const StoredField& model) {
  if (array.shape.size() + 1 == axes.size()) std::erase(axes, 'c');
  if (array.shape.size() != axes.size()) return Fit::none;
  array.axes = axes;
  Index most = 0;
  for (const char axis : std::string_view("xyzp")) {
    const auto along = [&](const StoredArray& other) { return other.extent(axis); };
    most = std::max(
        most, std::abs(array.extent(axis) - along(std::ranges::min(model.arrays, {}, along))));
  }
  return most == 0 ? Fit::same_points : most == 1 ? Fit::staggered : Fit::none;
}

/// The axes that the user or the layout gives the field that is wanted, if any.
std::string own_axes(const Scope& scope, const ReadOptions& options) {
  try {
    return options.axes ? *options.axes : *infer_reading(scope, options).axes;
  } catch (const Error&) {
    return {};  // The recorded settings may yet make it readable.
  }
}

/// Whether a recorded field's axes can be trusted for this run. A total may have left the order of
/// x, y and z unchecked. That order serves another total, and a vector, whose values test it.
bool has_usable_axes(const ReadOptions& said, const ReadOptions& options) {
  const GeometrySpec& given = options.geometry;
  const bool is_total = options.quantity == Quantity::density && options.flow.empty() &&
                        given.spacing->size() < 2 && given.bc->size() == given.bc->count("");
  return said.inferred.guess != Inferred::Guess::moot || is_total ||
         options.kind == FieldKind::vector;
}

/// Leaves another dataset to find the factors for its own units.
void drop_unit_factors(ReadOptions& said) {
  const auto bare = [](const std::string& name) { return name.substr(0, name.rfind('*')); };
  if (std::exchange(said.recalled.has_converted_time, false)) said.time = bare(*said.time);
  if (!std::exchange(said.recalled.has_converted_coords, false)) return;
  std::vector<std::string> names = *said.coords;
  std::ranges::transform(names, names.begin(), bare);
  said.coords = names;
}

/// What a recorded field says of other datasets; nothing unless they are on its grid or mesh.
std::optional<ReadOptions> lend_settings(const RecordedField& field, const Scope& scope,
                                         const ReadOptions& options) {
  if (is_trajectory(field)) return std::nullopt;
  const std::vector<NamedArray> others = find_arrays(scope, options.field, options.field_option);
  const StoredField model = open_field(field, scope).field;
  ReadOptions said = field.read;
  if (!has_usable_axes(said, options)) said.axes.reset();
  if (!has_same_axes(others[0].array.shape, model.arrays[0])) {
    said.axes.reset();
    said.time.reset();
  }
  std::string axes = said.axes && !options.axes ? *said.axes : own_axes(scope, options);
  if (axes.empty() && model.space == "p") axes = "pc";
  Fit fit = Fit::same_points;
  for (const NamedArray& other : others)
    fit = std::max(fit, compare_extents(other.array, axes, model));
  // A mesh has other numbers of nodes and cells, and checks those itself.
  const bool has_cells =
      (field.read.mesh || field.read.cells) && axes.find('p') != std::string::npos;
  if (fit == Fit::none && !has_cells) return std::nullopt;

  keep_users_settings(said, scope);
  drop_unit_factors(said);
  if (fit != Fit::same_points) {
    said.geometry.location.reset();
    said.geometry.faces.reset();
    said.face_coords.reset();
    said.geometry.scheme.reset();
    said.geometry.endpoint.reset();
  }
  return said;
}

/// Chooses the recorded field whose settings apply, in this order: the flow beside the field, if
/// that was read later; the field itself; other channels of its datasets; and any field on the same
/// points.
ReadOptions choose_settings(const std::vector<const RecordedField*>& fields, const Scope& scope,
                            const ReadOptions& options) {
  const auto first_with = [&](const std::string& names) {
    const std::set<std::string> datasets = datasets_of(scope, names);
    const auto same =
        std::ranges::find(fields, names, [](const auto* field) { return field->read.field; });
    return same != fields.end() ? same : std::ranges::find_if(fields, [&](const auto* field) {
      return overlap(datasets_of(scope, field->read.field), datasets);
    });
  };
  const auto own = first_with(options.field);
  const auto flow = first_with(options.flow);
  std::optional<ReadOptions> found;
  if (flow < own) found = lend_settings(**flow, scope, options);
  if (!found && own != fields.end()) {
    if ((*own)->read.field == options.field) return (*own)->read;
    found = (*own)->read;
  }
  for (const RecordedField* field : fields) {
    if (!found) found = lend_settings(*field, scope, options);
  }
  ReadOptions said = found.value_or(ReadOptions());
  Endpoints endpoints = *said.geometry.endpoint;
  for (const char axis : std::exchange(said.recalled.guessed_ends, "")) endpoints.erase({axis});
  said.geometry.endpoint = endpoints;
  recall_scale(said, scope, options);
  return said;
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
  if (fields_.empty() || fields_[0].each.empty()) return {};
  const std::string& each = fields_[0].each;
  if (options.field.empty() || !names_arrays(scope, options.field)) return each;
  Scope group = scope;
  group.group = matching_groups(scope.file, each)[0];
  const bool is_in_groups = names_arrays(group, options.field) &&
                            datasets_of(group, options.field) != datasets_of(scope, options.field);
  return is_in_groups ? each : "";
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

void Recall::fill_in(const Scope& scope, ReadOptions& options) const {
  if (fields_.empty() || options.field.empty()) return;
  std::vector<const RecordedField*> fields;
  for (const RecordedField& field : fields_) {
    if (is_in_scope(field, scope)) {
      fields.push_back(&field);
    } else {
      refuse_if_named_otherwise(field, scope, datasets_of(scope, options.field));
    }
  }
  options.recalled.scalings = find_scalings(fields, scope);
  ReadOptions said = choose_settings(fields, scope, options);
  if (!has_usable_axes(said, options)) said.axes.reset();
  if (!options.axes && said.axes) {
    const bool must_test =
        said.inferred.guess == Inferred::Guess::moot && options.kind == FieldKind::vector;
    options.inferred.guess = must_test ? Inferred::Guess::order : said.inferred.guess;
  }
  if (!options.geometry.endpoint) options.recalled.guessed_ends = said.recalled.guessed_ends;
  options.recalled.first_frame = said.recalled.first_frame;
  options.recalled.has_converted_coords =
      said.recalled.has_converted_coords && !options.has_geometry();
  options.recalled.has_converted_time =
      said.recalled.has_converted_time && !options.time && !options.dt;
  divfree::fill_in(options, said, std::string(record_source));
}

}  // namespace divfree
