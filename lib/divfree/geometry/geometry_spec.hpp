#pragma once

#include <functional>
#include <map>

#include "divfree/arrays/number_array.hpp"
#include "divfree/base/portion.hpp"
#include "divfree/base/setting.hpp"
#include "divfree/geometry/halo.hpp"
#include "divfree/geometry/mesh.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/geometry/staggering.hpp"
#include "divfree/geometry/stated_cells.hpp"
#include "divfree/geometry/threshold.hpp"
#include "divfree/geometry/wall_kinds.hpp"

namespace divfree {

/// The kind of each side. A key is a side such as "x-", an axis, a mesh's tag, "mask", "solid", or
/// empty for every side that no other key names.
using SideKinds = std::map<std::string, Side>;

/// Whether the last point of a periodic axis is the first one again.
enum class Endpoint { distinct, repeated };
/// A key is an axis, or empty for all.
using Endpoints = std::map<std::string, Endpoint>;

/// How many of the outermost layers of nodes or cells are a halo. A key is a side, an axis, or
/// empty for every side that no other key names.
using Crop = std::map<std::string, Index>;

/// A mesh that has cells of its own, such as one in a file. It is read only when it is needed.
struct MeshSource {
  std::string name;  ///< Sources of one name give one mesh.
  /// Returns all the points and tags, and a run of the cells.
  std::function<Mesh(Portion)> read;
};

/// A row of nodes for each cell, or a column. It is read only when it is needed.
struct CellTable {
  /// How many cells it has, or 0 if it cannot be read in portions.
  Index cells = 0;
  std::function<NumberArray(Portion)> read;

  [[nodiscard]] static CellTable of(NumberArray whole) {
    return {0, [whole = std::move(whole)](Portion /*cells*/) { return whole; }};
  }
};

/// Whatever is known of a field's geometry. The options, a file's layout, a result's record and
/// Python's keywords all fill it in, and `resolve` makes sense of it. Members have the names of
/// their options, and lists are in x, y, z order.
struct GeometrySpec {
  // One of spacing, coords, points and mesh says where the points are.

  /// One step for each axis, or one for all, and likewise the place of the first stored point.
  Setting<std::vector<double>> spacing, origin;
  /// For each direction, the coordinates of the points or cell edges along that axis, or else of
  /// every point.
  Setting<std::vector<NumberArray>> coords;
  /// The 2 or 3 coordinates of every point, along the array's last or first axis.
  Setting<NumberArray> points;
  Setting<MeshSource> mesh;

  /// How the points are joined: by a row of nodes for each cell, or as a body-fitted grid with
  /// these extents. With neither, they are triangulated unless they form a rectilinear grid.
  Setting<CellTable> cells;
  Setting<std::vector<double>> shape;
  /// A whole number for each node of a mesh, by which `bc` can name it.
  Setting<NumberArray> tags;
  /// Named parts of a mesh's boundary.
  std::vector<MeshTag> named_tags;

  /// Its option is named "geometry".
  Setting<CoordinateSystem> system;
  Setting<Radial> radial;
  Setting<double> planet_radius;

  Setting<Location> location;
  Setting<StoredFaces> faces;
  /// For each direction, where its own component sits, if `coords` has the centres of the cells.
  Setting<std::vector<NumberArray>> face_coords;
  Setting<Crop> crop;
  Setting<SideKinds> bc;
  Setting<Endpoints> endpoint;
  Setting<Scheme> scheme;
  Setting<Ends> ends;

  /// Set if there is a mask or a solid. Their values come with each frame.
  Setting<Threshold> mask, solid;
  Setting<Surface> surface;

  /// No option gives these.
  StatedCells stated_cells;
  /// The axes that are stored descending, which `spacing` cannot say.
  std::string descending;
  /// Whether `bc` may make the mask's edge fixed, which only prescribed values give a meaning.
  bool allows_fixed_mask_edge = false;
  /// Whether `bc` may name a type that no node has, as when this is one of a set of meshes.
  bool allows_absent_tags = false;
};

// The text of some of those settings, as in "x=periodic,y-=wall".
[[nodiscard]] SideKinds parse_side_kinds(std::string_view text);
[[nodiscard]] std::string text_of(const SideKinds& kinds);
[[nodiscard]] std::string_view name(Endpoint endpoint);
[[nodiscard]] Endpoint parse_endpoint(std::string_view text);
[[nodiscard]] Endpoints parse_endpoints(std::string_view text);
[[nodiscard]] std::string text_of(const Endpoints& endpoints);
/// Only "low" and "high" are ever said, since the shapes show when both faces are stored.
[[nodiscard]] std::string_view name(Faces faces);
[[nodiscard]] Faces parse_faces(std::string_view text);
[[nodiscard]] StoredFaces parse_stored_faces(std::string_view text);
[[nodiscard]] std::string text_of(const StoredFaces& faces);
[[nodiscard]] Crop parse_crop(std::string_view text);
[[nodiscard]] std::string text_of(const Crop& crop);

/// The crop that takes this halo off a grid.
[[nodiscard]] Crop crop_of(const Halo& halo, const Grid& grid);

/// The kinds of all sides, where `said` fills in whatever `preferred` leaves open.
[[nodiscard]] SideKinds merge_sides(SideKinds preferred, const SideKinds& said);

}  // namespace divfree
