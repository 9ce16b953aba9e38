#include "divfree/check/mass/request.hpp"

#include "divfree/base/error.hpp"

namespace divfree {

FlowKind choose_flow(bool has_velocity, bool has_momentum) {
  if (has_velocity && has_momentum)
    refuse("{} and {} both give the flow. Drop one", Option{"velocity"}, Option{"momentum"});
  if (has_momentum) return FlowKind::momentum;
  return has_velocity ? FlowKind::velocity : FlowKind::none;
}

std::optional<MassTarget> named_target(std::string_view text) {
  if (text == "first") return MassTarget::first;
  return text == "budget" ? std::optional(MassTarget::budget) : std::nullopt;
}

MassTarget choose_check_target(std::optional<MassTarget> asked, bool has_density,
                               bool has_reference) {
  if (asked == MassTarget::budget || (asked && has_reference)) {
    refuse(
        "the mass has one thing to be compared with. Give {} a total, or {}; a velocity adds the "
        "budget by itself",
        Option{"mass"}, Option{"reference"});
  }
  if (!has_density && (asked || has_reference)) {
    refuse("{} and {} are about a density. Pass {}", Option{"mass"}, Option{"reference"},
           Option{"density"});
  }
  return has_reference ? MassTarget::reference : asked.value_or(MassTarget::first);
}

MassTarget choose_repair_target(std::optional<MassTarget> asked, bool has_density, FlowKind flow) {
  const bool has_flow = flow != FlowKind::none;
  const MassTarget target = asked.value_or(has_flow ? MassTarget::budget : MassTarget::first);
  if (has_flow != (target == MassTarget::budget) || (has_flow && !has_density)) {
    refuse("the target 'budget' takes {}, and {} or {}; no other takes a flow. Add or drop one",
           Option{"density"}, Option{"velocity"}, Option{"momentum"});
  }
  return target;
}

void require_times_for_budget(bool are_times_known, Index frame_count) {
  if (are_times_known || frame_count <= 1) return;
  refuse("the flux changes the mass by an amount that depends on the times. Pass {} or {}",
         Option{"dt"}, Option{"time"});
}

}  // namespace divfree
