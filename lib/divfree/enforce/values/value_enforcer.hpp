#pragma once

#include <optional>

#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {

/// What is prescribed for one frame.
struct PrescribedValues {
  Formula boundary;
  /// At the first time. Empty if there is none, or if it has faded.
  Formula initial;
  /// The input at the first time; null if this frame is that one.
  const Field* first = nullptr;
  /// How much of what `first` lacks is added to this frame.
  double weight = 0;
};

struct ValueDepartures {
  SideDepartures sides;
  Departure initial, symmetry;
};

/// Gives fields their boundary and initial values, periodic ends and symmetries, all at once.
/// Where these contradict each other, initial values win, then symmetry, then boundary values.
/// NaN marks values that do not count, and stays. Every function is collective.
class ValueEnforcer {
public:
  /// `group` comes from `generate_group`. `mesh` is null on a grid, and is not kept.
  /// @throws Error if the points lack a symmetry.
  ValueEnforcer(ValueLocations locations, const MeshDomain* mesh,
                const std::vector<Symmetry>& group, const BlendOptions& options);
  ValueEnforcer(const ValueEnforcer&) = delete;
  ValueEnforcer& operator=(const ValueEnforcer&) = delete;

  void apply(Field& field, const PrescribedValues& values) const;
  [[nodiscard]] ValueDepartures measure(const Field& field, const PrescribedValues& values) const;
  /// How far a field is from the initial values.
  [[nodiscard]] Departure measure_initial(const Field& field, const Formula& initial) const;

private:
  /// Calls visit(component, place among this rank's values, initial value) where `field` counts.
  template <class Visit>
  void for_each_initial(const Field& field, const Formula& initial, const Visit& visit) const;

  ValueLocations locations_;
  std::optional<Symmetriser> symmetriser_;
  std::unique_ptr<SideBlend> blend_;
};

}  // namespace divfree
