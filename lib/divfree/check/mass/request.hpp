#pragma once

#include <optional>
#include <string_view>

#include "divfree/base/index.hpp"

namespace divfree {

// What a user may ask of a check or a repair of mass. Each function throws an Error if the choices
// contradict each other, so that every front end has the same rules.

/// How the flow is given.
enum class FlowKind {
  none,
  velocity,
  momentum,  ///< The density times the velocity, which is the mass flux itself.
};
[[nodiscard]] FlowKind choose_flow(bool has_velocity, bool has_momentum);

/// The total that each frame should have.
enum class MassTarget {
  first,      ///< That of its sample's first frame.
  given,      ///< A number from the user.
  budget,     ///< The first total, less the outflow since. Only a repair takes this.
  reference,  ///< That of another density in the same frame. Only a check takes this.
};
/// The target that a user calls "first" or "budget". Any other text names none.
[[nodiscard]] std::optional<MassTarget> named_target(std::string_view text);
/// What a check measures the drift from. `asked` is what the user has said of the mass, if
/// anything.
[[nodiscard]] MassTarget choose_check_target(std::optional<MassTarget> asked, bool has_density,
                                             bool has_reference);
/// The option `reference` is the truth of the density, or of a flow alone. The truth of a flow
/// beside a density is `reference-flow`, which needs the true density too.
void require_matching_references(bool has_density, FlowKind flow, bool has_reference,
                                 bool has_reference_flow);
/// What a repair aims at. Unless the user has `asked`, that is the budget if there is a flow.
[[nodiscard]] MassTarget choose_repair_target(std::optional<MassTarget> asked, bool has_density,
                                              FlowKind flow);

/// A source is weighed against the divergence of a flow, so it needs one.
void require_flow_for_source(FlowKind flow);

/// A density with a flow needs the times of its frames, unless it has only one.
void require_times_for_budget(bool are_times_known, Index frame_count);

}  // namespace divfree
