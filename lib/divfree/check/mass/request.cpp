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
  if (!has_density && asked)
    refuse("{} is about a density. Pass {}", Option{"mass"}, Option{"density"});
  if (asked == MassTarget::budget || (asked && has_reference)) {
    refuse(
        "the mass has one thing to be compared with. Give {} a total, or {}; a velocity adds the "
        "budget by itself",
        Option{"mass"}, Option{"reference"});
  }
  return has_density && has_reference ? MassTarget::reference : asked.value_or(MassTarget::first);
}

void require_matching_references(bool has_density, FlowKind flow, bool has_reference,
                                 bool has_reference_flow) {
  if (!has_reference_flow) return;
  if (flow == FlowKind::none) {
    refuse("{} is the truth of a flow. Pass {} or {}", Option{"reference-flow"}, Option{"velocity"},
           Option{"momentum"});
  }
  if (has_density && !has_reference) {
    refuse("the momentum and energy of {} need the true density. Pass {} too",
           Option{"reference-flow"}, Option{"reference"});
  }
  if (!has_density && has_reference) {
    refuse("without a density, {} and {} both give the true flow. Drop one", Option{"reference"},
           Option{"reference-flow"});
  }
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

void require_flow_for_source(FlowKind flow) {
  if (flow != FlowKind::none) return;
  refuse("{} is checked together with the flow. Pass {} or {}", Option{"source"},
         Option{"velocity"}, Option{"momentum"});
}

void require_times_for_budget(bool are_times_known, Index frame_count) {
  if (are_times_known || frame_count <= 1) return;
  refuse("the flux changes the mass by an amount that depends on the times. Pass {} or {}",
         Option{"dt"}, Option{"time"});
}

}  // namespace divfree
