// enforce_values, and the linear part that the layer EnforceValues differentiates.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "axis_matrices.hpp"
#include "divfree/enforce/values/active_values.hpp"
#include "divfree/enforce/values/slope_blend.hpp"
#include "divfree/enforce/values/value_summary.hpp"

namespace divfree::python {
namespace {

/// A value that is out of range is left for Python to refuse.
void round_to_float32(Field& field) {
  for (Slab& component : field) {
    for (double& value : component.values()) {
      if (const auto rounded = static_cast<float>(value); std::isfinite(rounded)) value = rounded;
    }
  }
}

/// Where `result` is NaN, the values do not count and pass through.
void restore_uncounted(const Field& given, Field& result) {
  for (std::size_t c = 0; c < result.size(); ++c) {
    for (Index p = 0; p < result[c].size(); ++p) {
      if (std::isnan(result[c].values()[p])) result[c].values()[p] = given[c].values()[p];
    }
  }
}

/// The members of SideFactors, with the letter of the axis.
using SideMatrices = std::tuple<std::string, AxisMatrices, AxisMatrices,
                                std::vector<std::pair<AxisMatrices, AxisMatrices>>>;

/// The conditions on one geometry and one list of times. Its arrays are in the user's order.
class Values {
public:
  /// Without known times, `times` holds the indices of the frames.
  Values(const Geometry& geometry, const ValueSpec& spec, int components, bool has_time_axis,
         bool times_known, std::vector<double> times)
      : geometry_(geometry),
        conditions_(spec, geometry.resolved(), {components, has_time_axis, times_known}),
        enforcer_(geometry, conditions_),
        transfer_(geometry),
        times_(std::move(times)) {}

  /// Writes NaN where a value does not count, and otherwise 0.
  void write_marks(const Outputs& marks) const { write(copy_of(enforcer_.marks()), {}, marks); }

  void apply(const Inputs& u, const Outputs& v) const {
    for_each_setting(u, [&](Frame frame, const FrameSetting& setting) {
      const Field given = read(u, frame);
      Field field = copy_of(given);
      enforcer_.apply(field, setting);
      restore_uncounted(given, field);
      write(std::move(field), frame, v);
    });
  }

  [[nodiscard]] ValueSummary apply_and_measure(const Inputs& u, const Outputs& v,
                                               bool in_float32) const {
    const ResultType type =
        in_float32 ? ResultType{round_to_float32, std::numeric_limits<float>::epsilon()}
                   : ResultType{};
    std::vector<EnforcedFrame> frames;
    std::vector<std::string> names;
    for_each_setting(u, [&](Frame frame, const FrameSetting& setting) {
      const Field given = read(u, frame);
      Field result = copy_of(given);
      frames.push_back({frame.sample, enforcer_.apply_and_measure(given, result, setting, type)});
      names.push_back(frame_name(u[0], frame));
      restore_uncounted(given, result);
      write(std::move(result), frame, v);
    });
    return summarise_values(conditions_.asked(), geometry_.resolved(), frames,
                            [&](std::size_t frame) { return names[frame]; });
  }

  /// The matrices whose tensor product is the linear part of `apply`, if there is no symmetry or
  /// Neumann condition.
  [[nodiscard]] AxisMatrices factors() const {
    const std::vector<Stencil> in_space = blend_factors(
        geometry_, {.has_boundary = conditions_.has_boundary(), .width = conditions_.blend()});
    AxisMatrices matrices = by_letter(in_space);
    if (conditions_.has_initial()) matrices["t"] = entries_of(conditions_.initial_factor(times_));
    return matrices;
  }

  /// The corrections that a Neumann condition adds after those factors.
  [[nodiscard]] std::vector<SideMatrices> slope_factors() const {
    std::vector<SideMatrices> sides;
    if (enforcer_.slopes() == nullptr) return sides;
    for (const SideFactors& side : enforcer_.slopes()->sides) {
      std::vector<std::pair<AxisMatrices, AxisMatrices>> levels;
      levels.reserve(side.levels.size());
      for (const auto& [part, lift] : side.levels)
        levels.emplace_back(by_letter(part), by_letter(lift));
      sides.emplace_back(letter(side.axis), by_letter(side.read), by_letter(side.guard),
                         std::move(levels));
    }
    return sides;
  }

private:
  [[nodiscard]] std::string letter(std::size_t axis) const {
    return {geometry_.resolved().grid.axes[axis].letter()};
  }
  [[nodiscard]] AxisMatrices by_letter(const std::vector<Stencil>& factors) const {
    AxisMatrices matrices;
    for (std::size_t a = 0; a < factors.size(); ++a) matrices[letter(a)] = entries_of(factors[a]);
    return matrices;
  }

  template <class Work>
  void for_each_setting(const Inputs& u, const Work& work) const {
    Field first;
    for_each_frame(u.at(0), [&](Frame frame) {
      if (frame.time == 0 && conditions_.has_initial()) {
        first = read(u, frame);
        blank(first, enforcer_.marks());
      }
      work(frame, {.time = {frame.time, times_.at(frame.time), times_.front(), times_.back()},
                   .first = first.empty() ? nullptr : &first});
    });
  }

  [[nodiscard]] Field read(const Inputs& arrays, Frame frame) const {
    const std::vector<int>& order = conditions_.held_order();
    Field field;
    for (int c = 0; c < conditions_.components(); ++c) {
      const Input& array = arrays.at(std::ranges::find(order, c) - order.begin());
      field.push_back(
          std::move(transfer_.read(Inputs{array}, frame, {enforcer_.marks()[c].shape()})[0]));
    }
    return field;
  }

  void write(Field field, Frame frame, const Outputs& arrays) const {
    for (int c = 0; c < conditions_.components(); ++c) {
      Field component;
      component.push_back(std::move(field[conditions_.held_order()[c]]));
      transfer_.write(component, frame, {arrays.at(c)});
    }
  }

  const Geometry& geometry_;
  ValueConditions conditions_;
  ValueEnforcer enforcer_;
  ArrayTransfer transfer_;
  std::vector<double> times_;
};

}  // namespace

void bind_values(nb::module_& module) {
  nb::class_<ValueSpec>(module, "ValueSpec")
      .def(nb::init<>())
      .def_rw("boundary", &ValueSpec::boundary)
      .def_rw("neumann", &ValueSpec::neumann)
      .def_rw("initial", &ValueSpec::initial)
      .def_rw("symmetry", &ValueSpec::symmetry)
      .def_rw("blend", &ValueSpec::blend)
      .def_rw("blend_time", &ValueSpec::blend_time)
      .def_rw("scalars", &ValueSpec::scalars);
  nb::class_<ConditionSummary>(module, "ConditionSummary")
      .def_ro("before", &ConditionSummary::before)
      .def_ro("after", &ConditionSummary::after)
      .def_ro("contradiction", &ConditionSummary::contradiction);
  nb::class_<ValueSummary>(module, "ValueSummary")
      .def_ro("conditions", &ValueSummary::conditions)
      .def_ro("is_exact", &ValueSummary::is_exact)
      .def_ro("changes", &ValueSummary::changes)
      .def_ro("change", &ValueSummary::change)
      .def_ro("largest_change", &ValueSummary::largest_change)
      .def_ro("notes", &ValueSummary::notes);
  nb::class_<Values>(module, "Values")
      .def(nb::init<const Geometry&, const ValueSpec&, int, bool, bool, std::vector<double>>(),
           nb::keep_alive<1, 2>(), Turn())
      .def("write_marks", &Values::write_marks, Turn())
      .def("apply", &Values::apply, Turn())
      .def("apply_and_measure", &Values::apply_and_measure, Turn())
      .def("factors", &Values::factors, Turn())
      .def("slope_factors", &Values::slope_factors, Turn());
}

}  // namespace divfree::python
