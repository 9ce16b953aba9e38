#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/domain/mesh_domain.hpp"
#include "divfree/domain/wall_kinds.hpp"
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

/// The nodes or cells where a scalar passes a test. NaN passes none.
struct StoredRegion {
  StoredField values;
  std::function<bool(double)> contains;
  /// The test is for the sign, so that values of both signs are a signed distance.
  bool tests_sign = false;
};

/// Holds the latest mesh, so that files and groups that share one prepare it once.
struct MeshCache {
  std::size_t identity = 0;
  std::shared_ptr<const MeshDomain> domain;
  std::vector<std::filesystem::path> files;
};

struct MeshSpec {
  /// Equal for equal meshes.
  std::size_t identity = 0;
  /// Hands the mesh over from the cache, or else reads it again.
  std::function<std::shared_ptr<const MeshDomain>()> take;
  /// The same, but leaves it in the cache.
  std::function<std::shared_ptr<const MeshDomain>()> look;
  /// Of datasets with a value for each node, and for each cell.
  Shape node_shape{}, cell_shape{};
  /// Set for a mesh that is one cell thick. The other two are as in its Mesh.
  std::shared_ptr<const NodeColumns> columns;
  double thickness = 1;
  std::array<int, 3> directions{0, 1, 2};
};

/// All that is known of a stored field, short of its values.
struct FieldSpec {
  Scope scope;
  StoredField field;
  /// The options that it was read with: the user's, and those of its layout.
  ReadOptions read;
  int dimension = 0;
  /// Whether the components point along the axes, and are in their order. Otherwise they are as
  /// given.
  bool is_vector = true;
  /// As the user gave them, with an axis c even if the field has none.
  std::string axes;
  /// On a mesh it has a location and no axes.
  Grid grid;
  std::optional<MeshSpec> mesh;
  bool location_known = false;
  /// Periodic axes of which nobody has said whether the last point repeats the first.
  std::vector<int> undecided_ends;
  std::optional<StoredRegion> mask, solid;
  bool mask_is_wall = false;
  WallKinds walls;
  Faces lone_face = Faces::low;  ///< Which is stored, where a cell has only one.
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
  /// Which of x, y and z a component points along.
  [[nodiscard]] int direction(int component) const {
    return mesh ? mesh->directions.at(component) : grid.axes[component].direction();
  }
  /// The components in x, y, z order.
  [[nodiscard]] std::vector<int> xyz_order() const;
  /// The letters of the axes, and a point's coordinates along them, in x, y, z order.
  [[nodiscard]] std::string letters() const;
  [[nodiscard]] std::vector<double> coordinates(const Point& point) const;
  /// A point of the library in x, y and z. They differ on a mesh that is thin along x or y.
  [[nodiscard]] Point in_space(const Point& point) const;
  [[nodiscard]] bool is_one_cell_thick() const { return mesh && mesh->columns; }
  /// What totals and fluxes of the 2-D problem are multiplied by, on such a mesh; otherwise 1.
  [[nodiscard]] double thickness() const { return mesh ? mesh->thickness : 1; }
  /// Of a scalar at the nodes or cells: in memory, and in a dataset.
  [[nodiscard]] Shape scalar_shape() const {
    return mesh ? field.shape_in_memory(0) : grid.shape();
  }
  [[nodiscard]] Shape stored_scalar_shape() const { return mesh ? field.shape(0) : grid.shape(); }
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
