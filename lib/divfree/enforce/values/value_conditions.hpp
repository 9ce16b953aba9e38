#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/base/expression.hpp"
#include "divfree/enforce/values/neumann.hpp"
#include "divfree/enforce/values/slope_blend.hpp"
#include "divfree/enforce/values/symmetry_group.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// What the user asks of a field's values. Empty text asks for nothing.
struct ValueSpec {
  /// One expression in x, y, z and t for each component, or one for all.
  std::string boundary, initial;
  /// The same for the derivative along the outward normal, which may also use nx, ny and nz.
  std::string neumann;
  /// Mirrors and exchanges, as in "x,y=odd,xy".
  std::string symmetry;
  /// How far the blends reach, as parts of the box and of the whole series.
  double blend = 0.25;
  double blend_time = 0.25;
  /// The components are no vector, although there is one for each axis.
  bool scalars = false;
};

/// What must be known of a field, besides its geometry, before any values are read.
struct ValueFieldOutline {
  int components = 1;
  bool has_time_axis = false;
  bool times_known = false;
};

/// Where a frame lies in its sample.
struct FrameTime {
  Index index = 0;
  /// The times of the frame, and of the sample's first and last frames.
  double now = 0;
  double first = 0;
  double last = 0;
};

/// The conditions in their order of precedence, which is that of every array of them.
inline constexpr std::array<const char*, 5> value_condition_names{"initial", "symmetry", "boundary",
                                                                  "periodic", "neumann"};
template <class Entry>
using ByValueCondition = std::array<Entry, value_condition_names.size()>;

/// The conditions on one field, parsed and found to have a meaning for it.
///
/// A field with one component for each of several axes is held in the order of the geometry's axes,
/// whether or not it is a vector. Any other field is held in the user's order.
class ValueConditions {
public:
  /// @throws Error if a condition does not parse or has no meaning for the field, or there is none.
  ValueConditions(const ValueSpec& spec, ResolvedGeometry geometry, const ValueFieldOutline& field);

  [[nodiscard]] int components() const { return static_cast<int>(held_order_.size()); }
  /// For each of the user's components, its place in a Field.
  [[nodiscard]] const std::vector<int>& held_order() const { return held_order_; }
  /// Whether symmetries turn the components as those of a vector.
  [[nodiscard]] bool is_vector() const { return is_vector_; }
  /// All the symmetries, with the identity first.
  [[nodiscard]] const std::vector<Symmetry>& group() const { return group_; }
  [[nodiscard]] bool has_boundary() const { return boundary_.has_value(); }
  [[nodiscard]] bool has_initial() const { return initial_.has_value(); }
  [[nodiscard]] bool has_neumann() const { return neumann_.has_value(); }
  /// Which conditions there are. The periodic one is there if an axis repeats its end.
  [[nodiscard]] ByValueCondition<bool> asked() const;
  [[nodiscard]] double blend() const { return blend_; }

  /// The values at a time; empty if there is no such condition. Both refer to this object.
  [[nodiscard]] Formula boundary_at(double time) const { return formula_at(boundary_, time); }
  [[nodiscard]] Formula initial_at(double time) const { return formula_at(initial_, time); }
  /// The same for the normal derivatives, which there must be.
  [[nodiscard]] SlopeFormula neumann_at(double time) const;
  /// The share of the first frame's correction that reaches a frame. It fades from 1 to 0.
  [[nodiscard]] double initial_weight(const FrameTime& time) const;
  /// The linear part of that correction, as a matrix along these times.
  [[nodiscard]] Stencil initial_factor(const std::vector<double>& times) const;

private:
  [[nodiscard]] Formula formula_at(const std::optional<Expression>& values, double time) const;
  void require_meaning(const ValueSpec& spec, const ValueFieldOutline& field) const;

  ResolvedGeometry geometry_;
  std::optional<Expression> boundary_, initial_;
  std::optional<NeumannValues> neumann_;
  std::vector<Symmetry> group_;
  std::vector<int> held_order_;
  bool is_vector_ = false;
  double blend_;
  double blend_time_;
};

}  // namespace divfree
