#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/io/frame_axes.hpp"
#include "divfree/io/names.hpp"
#include "divfree/io/read_options.hpp"

namespace divfree {

/// What the fields of a run share of their meshes.
struct MeshFiles {
  MeshCache cache;
  /// For each mesh file that has been read, all the files that its data came from.
  std::map<std::string, std::vector<std::filesystem::path>> parts;
};

/// A third component of a 2-D vector, which is left out provided that it is zero.
struct SpareComponent {
  StoredField values;
  /// The other two, in x, y, z order and not yet scaled.
  StoredField others;
};

/// All that is known of a stored field, short of its values.
struct FieldSpec {
  Scope scope;
  StoredField field;
  /// The settings that it was read with: the user's, and those of its record and layout.
  ReadOptions read;
  ResolvedGeometry geometry;
  /// Whether the components point along the axes, and are in their order. Otherwise they are as
  /// given.
  bool is_vector = true;
  /// The letters of the stored axes, with a c at the end if the field has none.
  std::string axes;
  FrameAxes frame_axes;
  /// The values that the geometry's mask and solid test.
  std::optional<StoredField> mask, solid;
  /// A third channel of a 2-D field, which is taken for a component only if it is zero.
  std::optional<StoredField> spare_component;
  /// What the survey has yet to look at: the third components of the field and its companions, and
  /// the vector beside a scalar field.
  std::vector<SpareComponent> unsurveyed_thirds;
  std::optional<StoredField> unsurveyed_flow;
  /// For each channel of the field's datasets in turn, if a scale or offset is known.
  std::vector<Scaling> channel_scalings;

  /// One for each time, or for each sample and time. Without a step or a dataset, the indices.
  std::vector<double> times;
  bool times_known = false;

  /// The datasets of geometry, without their values, and that of the times.
  std::vector<SmallArray> coordinate_arrays;
  SmallArray time_array;

  std::vector<Fact> facts;
  std::vector<std::string> advice;

  [[nodiscard]] Frames frames() const;
  [[nodiscard]] double time(Frame frame) const;
  /// The shape of a dataset with a scalar at the nodes or cells.
  [[nodiscard]] Shape stored_scalar_shape() const {
    return geometry.mesh ? field.shape(0) : field.halo.around(geometry.grid.shape());
  }
  /// Notes a dataset that a selection of frames must keep, and that no output may overwrite.
  void note_coordinates(const SmallArray& array) {
    coordinate_arrays.push_back(array.without_values());
  }
};

// These fill a FieldSpec in this order. Each reads only metadata and geometry, and throws an Error
// that names the option which would settle whatever is unknown or contradictory.

/// Finds the datasets of the field. `first_time` is its place in a series of files.
[[nodiscard]] FieldSpec describe_field(const Scope& scope, const ReadOptions& options,
                                       Index first_time = 0);
void describe_geometry(FieldSpec& spec, const std::shared_ptr<MeshFiles>& meshes);
void describe_times(FieldSpec& spec);

/// From the field's scale and offset to a scaling for each channel of its datasets in turn. That is
/// NaN for the channels that they leave out.
[[nodiscard]] std::vector<Scaling> scale_channels(const StoredField& field,
                                                  const ReadOptions& read);

// A companion is another dataset on the field's points. It may lack the sample or time axis.

/// A companion with the field's components, such as a reference. `scaled` gives it the field's own
/// scale and offset.
[[nodiscard]] StoredField describe_companion(FieldSpec& spec, const std::string& names,
                                             std::string_view option, bool scaled);
/// A vector beside a scalar field. On faces, its shapes settle which faces are stored.
[[nodiscard]] StoredField describe_vector(FieldSpec& spec, const std::string& names,
                                          std::string_view option);
/// A scalar at the nodes or cells. It, and such a vector, are scaled only where they are channels
/// of the field's own datasets, or where the record has a scale for them.
[[nodiscard]] StoredField describe_scalar(const FieldSpec& spec, const std::string& name,
                                          std::string_view option);

}  // namespace divfree
