#pragma once

#include "divfree/geometry/geometry_spec.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// What a field is taken for.
enum class FieldKind {
  vector,
  scalar,
  potential,  ///< A scalar in 2-D, and a vector in 3-D.
  any,        ///< Any number of components. They are a vector if there is one for each axis.
};

/// All that the geometry needs to know of a field: how its values are laid out in space.
struct FieldShape {
  struct Component {
    Shape shape{};      ///< Its extents along the axes in `space`, followed by 1s.
    std::string label;  ///< What messages call its array.
  };

  FieldKind kind = FieldKind::vector;
  /// The letters of the spatial axes in stored order, such as "yx", or "p" for a list of values.
  std::string space;
  /// As the user gave them, which for a vector is in x, y, z order.
  std::vector<Component> components;
  /// If set, this throws the Error for a field that lacks the wanted number of components, with a
  /// remedy that suits the place where the field is stored.
  std::function<void(int wanted)> refuse_count;
};

/// A field's geometry, and how its arrays map to the library's fields.
struct Resolution {
  ResolvedGeometry geometry;
  /// The spatial axes in memory. They differ from the field's own if its list of points forms a
  /// rectilinear grid, whose shape is then `unflattened`.
  std::string space;
  std::optional<Shape> unflattened;
  /// The axes whose coordinates descend, and which are turned round in memory.
  std::array<bool, 3> reversed{};

  /// Whether the components point along the axes.
  bool is_vector = true;
  /// For each component in memory, its place among those that were given.
  std::vector<int> components;
  /// Of three components in 2-D, the place of the one that no axis runs along. On a mesh that is
  /// one cell thick it may hold anything; elsewhere the caller must see that it is zero.
  std::optional<int> third_component;

  /// What was understood, and what the user should consider.
  std::vector<Fact> facts;
  std::vector<std::string> advice;
};

/// Holds the latest mesh, so that fields that share one prepare it once.
struct MeshCache {
  /// The ranks that set up a large mesh together, so that none holds it whole. If there are
  /// several, all must resolve the same fields, inside `fail_together_in_steps`.
  Comm comm = Comm::self();
  std::size_t identity = 0;
  std::shared_ptr<const MeshDomain> domain;
  /// Likewise the latest sizes of a grid's cells, so that a series of files keeps one copy.
  CellSizes sizes;
};

/// Decides from the facts and the shapes what grid or mesh a field lives on. Nothing that would
/// change the answer is guessed. Only the cache's ranks communicate.
/// @throws Error, naming the option that would settle whatever is unknown or contradictory.
[[nodiscard]] Resolution resolve(const GeometrySpec& spec, const FieldShape& field,
                                 MeshCache* cache = nullptr);

/// A grid's sides in full, as in "x=periodic,y-=wall,y+=open,solid=noslip".
[[nodiscard]] std::string describe_sides(const ResolvedGeometry& geometry);

/// The kinds of a grid's sides and the end points of its periodic axes, as far as they are decided.
/// Both are empty on a mesh, whose sides depend on its tags.
[[nodiscard]] SideKinds side_kinds(const ResolvedGeometry& geometry);
[[nodiscard]] Endpoints endpoints(const ResolvedGeometry& geometry);

}  // namespace divfree
