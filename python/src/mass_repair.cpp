// The repair of a total.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "divfree/base/names.hpp"
#include "divfree/enforce/mass/repair_figures.hpp"
#include "geometry.hpp"
#include "repair_settings.hpp"

namespace divfree::python {
namespace {

/// The attributes of a MassRepair. Those under "tables" have a number for each frame.
nb::dict repair_entries(const std::vector<RepairFigures>& frames, MassMethod method) {
  const RepairSummary summary = summarise_repairs(frames, method);
  const auto each_frame = [&](const auto& figure) {
    std::vector<double> values;
    for (const RepairFigures& frame : frames) values.push_back(std::invoke(figure, frame));
    return values;
  };
  nb::dict tables;
  tables["mass_before"] = each_frame(&RepairFigures::mass_before);
  tables["mass_after"] = each_frame(&RepairFigures::mass_after);
  tables["target"] = each_frame(&RepairFigures::target);
  tables["drift_before"] = each_frame(&RepairFigures::drift_before);
  tables["drift_after"] = each_frame(&RepairFigures::drift_after);
  tables["spilled"] = each_frame(&RepairFigures::spilled);
  nb::dict entries;
  entries["tables"] = tables;
  entries["change"] = summary.change;
  entries["at_bounds"] = summary.at_bounds;
  entries["off_bounds"] = summary.off_bounds;
  entries["notes"] = summary.spill_note ? nb::make_tuple(*summary.spill_note) : nb::tuple();
  return entries;
}

RepairSettings repair_settings(std::optional<double> low, std::optional<double> high,
                               std::string_view method, bool is_float32) {
  Bounds bounds;
  bounds = {low.value_or(bounds.low), high.value_or(bounds.high)};
  return {.goal = {.bounds = is_float32 ? float32_bounds(bounds) : bounds,
                   .method = parse_name<MassMethod>(method, mass_method_names, "method")},
          .is_float32 = is_float32};
}

/// Returns the entries of the report, whose figures are measured only if it is wanted, or if it may
/// have a note.
nb::dict repair_mass(const RepairSettings& settings, const Input& density, const Geometry& geometry,
                     const PerFrame<const double>& targets, const Component<double>& result,
                     bool wants_report) {
  MassGoal goal = settings.goal;
  std::vector<RepairFigures> figures;
  {
    const TurnWithoutGil turn;
    const ArrayTransfer arrays(geometry);
    const Slab& weights = geometry.volumes();
    Slab given(Comm::self(), weights.shape());
    Slab repaired(Comm::self(), weights.shape());
    const auto round = [&] {
      if (!settings.is_float32) return;
      for (double& value : repaired.values()) value = static_cast<float>(value);
    };
    for_each_frame(density, [&](Frame frame) {
      arrays.read_into(density, frame, given);
      goal.total = targets(frame.sample, frame.time);
      const double mass_before = enforce_mass(given, weights, goal, repaired);
      arrays.write_from(repaired, frame, result);
      if (wants_report || goal.spares_bounds())
        figures.push_back(measure_repair(given, weights, goal, mass_before, repaired, round));
    });
  }
  return repair_entries(figures, goal.method);
}

/// Repairs one frame only to throw what the repair throws. A layer calls it to name a fault.
void require_repair(const RepairSettings& settings, const Input& density, const Input& volumes,
                    double target) {
  MassGoal goal = settings.goal;
  goal.total = target;
  Slab result(Comm::self(), spatial_shape(density));
  enforce_mass(slab_of(density), slab_of(volumes), goal, result);
}

}  // namespace

void bind_mass_repair(nb::module_& module) {
  module.attr("MASS_METHODS") = mass_method_names;
  nb::class_<RepairSettings>(module, "RepairSettings")
      .def(nb::new_(&repair_settings), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg())
      .def("bounds",
           [](const RepairSettings& settings) {
             return std::pair(settings.goal.bounds.low, settings.goal.bounds.high);
           })
      .def("repair", repair_mass)
      .def("require_repair", require_repair, Turn());
}

}  // namespace divfree::python
