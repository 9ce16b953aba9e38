#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "divfree/enforce/values/side_blend.hpp"
#include "divfree/enforce/values/value_conditions.hpp"

namespace divfree {

/// What a frame's correction depends on, besides the frame itself.
struct FrameSetting {
  FrameTime time;
  /// The sample's first frame as it was given, with NaN where values do not count. A later frame
  /// gets no initial values without it, unless `initial_weight` is 0 there anyway.
  const Field* first = nullptr;
  /// Whether to count the first frame's initial error as this one's, because the first frame itself
  /// is not worked on.
  bool stands_for_first = false;
};

/// The type in which a result will be stored.
struct ResultType {
  /// Rounds a field to what will be stored. It is empty for float64.
  std::function<void(Field&)> round;
  /// The spacing of the type's numbers near 1.
  double precision = std::numeric_limits<double>::epsilon();
  /// The largest magnitude of an offset that is taken from the values before they are rounded.
  double offset = 0;
};

/// What enforcing did to one frame u, whose result is v.
struct ValueFigures {
  /// The largest errors of u, and of v as it is stored. Their places are in true x, y and z.
  ByValueCondition<Departure> before, after;
  double rounding = 0;  ///< The largest error that the stored type explains.
  /// The same for a normal derivative.
  double slope_rounding = 0;
  double distance = 0;  ///< ‖v − u‖
  double norm = 0;      ///< ‖u‖, or the distance if u is 0.
  /// The largest |v − u|. It is infinite if v is out of the range of the stored type.
  double largest_change = 0;
  /// Whether the frame should have had a share of the initial correction, and got none.
  bool lacks_start = false;
};

/// Gives frames their boundary and initial values, normal derivatives, periodic ends and
/// symmetries, all at once. Where these contradict each other, the earlier in
/// `value_condition_names` wins. Every function is collective.
class ValueEnforcer {
public:
  /// The geometry is not kept. A new enforcer is needed when its obstacles change.
  /// @throws Error if the points lack a symmetry, or cannot take boundary values.
  ValueEnforcer(const Geometry& geometry, ValueConditions conditions);
  ValueEnforcer(const ValueEnforcer&) = delete;
  ValueEnforcer& operator=(const ValueEnforcer&) = delete;

  /// NaN where a value does not count, and otherwise 0. The values that count must be finite.
  [[nodiscard]] const Field& marks() const { return marks_; }
  /// Null without a Neumann condition.
  [[nodiscard]] const SlopeBlend* slopes() const { return slopes_.get(); }

  /// Corrects a frame in place. The values that do not count become NaN.
  /// @throws Error if a prescribed value is not finite, or no value counts on the prescribed sides.
  void apply(Field& field, const FrameSetting& setting) const;
  /// Sets `result` likewise, rounds it, and measures both fields.
  [[nodiscard]] ValueFigures apply_and_measure(const Field& input, Field& result,
                                               const FrameSetting& setting,
                                               const ResultType& type) const;

  /// About how many float64 values an enforcer keeps for each point while it works.
  [[nodiscard]] static double values_per_point(const ResolvedGeometry& geometry,
                                               const ValueConditions& conditions);

private:
  /// The same as `apply`, for a field that has NaN where its values do not count.
  void correct(Field& field, const FrameSetting& setting) const;
  [[nodiscard]] ByValueCondition<Departure> measure(const Field& field,
                                                    const FrameTime& time) const;
  [[nodiscard]] Departure measure_initial(const Field& field, const FrameTime& time) const;
  /// `scale` is the largest magnitude in either field.
  void measure_change(const Field& input, const Field& result, double scale,
                      ValueFigures& figures) const;
  /// Calls visit(component, place among this rank's values, initial value) where `field` counts.
  template <class Visit>
  void for_each_initial(const Field& field, const FrameTime& time, const Visit& visit) const;

  ResolvedGeometry geometry_;
  ValueConditions conditions_;
  ValueLocations locations_;
  Field marks_;
  std::optional<Symmetriser> symmetriser_;
  std::unique_ptr<SideBlend> blend_;
  std::unique_ptr<SlopeBlend> slopes_;
  bool lacks_side_ = false;  ///< There are boundary values, and no value that they could act on.
};

}  // namespace divfree
