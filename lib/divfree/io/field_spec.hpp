#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/geometry/resolved_geometry.hpp"
#include "divfree/geometry/wall_kinds.hpp"
#include "divfree/io/names.hpp"
#include "divfree/io/read_options.hpp"

namespace divfree {

/// One statement about how a file was read.
struct Fact {
  std::string topic;
  std::string text;
  /// The option or the layout that said so, "the data", or "assumed".
  std::string source;
};

/// Holds the latest mesh, so that files and groups that share one prepare it once.
struct MeshCache {
  std::size_t identity = 0;
  std::shared_ptr<const MeshDomain> domain;
  std::vector<std::filesystem::path> files;
};

/// All that is known of a stored field, short of its values.
struct FieldSpec {
  Scope scope;
  StoredField field;
  /// The options that it was read with: the user's, and those of its layout.
  ReadOptions read;
  ResolvedGeometry geometry;
  /// Whether the components point along the axes, and are in their order. Otherwise they are as
  /// given.
  bool is_vector = true;
  /// As the user gave them, with an axis c even if the field has none.
  std::string axes;
  /// The values that the geometry's mask and solid test.
  std::optional<StoredField> mask, solid;
  /// A third channel of a 2-D field, which is taken for a component only if it is all zero.
  std::optional<StoredField> spare_component;
  /// From stored to physical values, for each channel of the field's datasets, where given.
  std::vector<Scaling> channel_scalings;

  /// One for each time, or for each sample and time. Without a step or a dataset, the indices.
  std::vector<double> times;
  bool times_known = false;
  /// The datasets of geometry, without their values, and of times.
  std::vector<SmallArray> coordinate_arrays;
  SmallArray time_array;
  std::vector<Fact> facts;
  std::vector<std::string> advice;

  [[nodiscard]] Frames frames() const;
  [[nodiscard]] double time(Frame frame) const;
  /// The shape of a dataset with a scalar at the nodes or cells.
  [[nodiscard]] Shape stored_scalar_shape() const {
    return geometry.mesh ? field.shape(0) : geometry.grid.shape();
  }
  /// Records a dataset that the geometry came from.
  void note_coordinates(const SmallArray& array);
};

// These fill a FieldSpec in this order. Each reads only metadata and geometry, and throws an Error
// that names the option which would settle whatever is unknown or contradictory.

/// Finds the datasets of the field. `first_time` is its place in a series of files.
[[nodiscard]] FieldSpec describe_field(const Scope& scope, const ReadOptions& options,
                                       Index first_time = 0);
void describe_geometry(FieldSpec& spec, const ReadOptions& options,
                       const std::shared_ptr<MeshCache>& cache);
void describe_times(FieldSpec& spec, const ReadOptions& options);

/// Another field like this one, such as a reference. It may lack the sample or time
/// axis. `scaled` applies the field's own --scale and --offset to it.
[[nodiscard]] StoredField describe_companion(const FieldSpec& spec, const std::string& names,
                                             std::string_view option, bool scaled);
/// Likewise a vector beside a scalar field. On faces, its shapes settle which faces are stored.
[[nodiscard]] StoredField describe_vector(FieldSpec& spec, const std::string& names,
                                          std::string_view option);
/// Likewise a scalar at the nodes or cells. It, and such a vector, are scaled only where they are
/// channels of the field's own datasets.
[[nodiscard]] StoredField describe_scalar(const FieldSpec& spec, const std::string& name,
                                          std::string_view option);

}  // namespace divfree
