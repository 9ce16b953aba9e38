// The check and the repair of the mass of air.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "divfree/check/air/air_budget.hpp"
#include "geometry.hpp"
#include "report_data.hpp"

namespace divfree::python {
namespace {

using GivenTotals = std::optional<PerFrame<const double>>;

/// The functions call back into Python, so they are used only while the GIL is held.
VariableSet variable_set(std::vector<std::string> names, const nb::callable& find,
                         const nb::callable& values) {
  return {
      std::move(names),
      [find](const std::string& name) { return nb::cast<std::optional<Variable>>(find(name)); },
      [values](const std::string& name) { return nb::cast<std::vector<double>>(values(name)); }};
}

/// One frame's values, which are read into the same slabs again and again.
struct FrameSlabs {
  FrameSlabs(const Geometry& geometry, const Atmosphere& atmosphere)
      : pressure(Comm::self(), geometry.volumes().shape()),
        constituents(atmosphere.constituents.size()) {
    for (Field& layers : constituents) {
      for (std::size_t k = 0; k < atmosphere.levels.size(); ++k)
        layers.emplace_back(Comm::self(), pressure.shape());
    }
  }

  AirFrame read(const ArrayTransfer& transfer, const Input& pressures,
                const std::vector<Inputs>& arrays, Frame frame) {
    transfer.read_into(pressures, frame, pressure);
    AirFrame air{pressure};
    for (std::size_t c = 0; c < constituents.size(); ++c) {
      for (std::size_t k = 0; k < constituents[c].size(); ++k)
        transfer.read_into(arrays.at(c).at(k), frame, constituents[c][k]);
      air.constituents.push_back(&constituents[c]);
    }
    return air;
  }

  Slab pressure;
  std::vector<Field> constituents;
};

class Air {
public:
  Air(const VariableSet& set, const AirNames& names, std::size_t layers,
      const std::string& coordinate, const std::string& levels, const std::string& mass,
      const std::vector<Storage>& storages)
      : atmosphere_(describe_atmosphere(
            set, names,
            find_air_levels(set, {layers, coordinate, names.constituents[0].layer_numbers, levels})
                .levels,
            storages)),
        budget_(AirBudget::choose(atmosphere_, mass)) {}

  [[nodiscard]] ReportData check(const Geometry& geometry, const Input& pressures,
                                 const std::vector<Inputs>& constituents, const GivenTotals& given,
                                 std::optional<double> tolerance) const {
    const ArrayTransfer transfer(geometry);
    FrameSlabs slabs(geometry, atmosphere_);
    std::vector<AirRow> rows;
    for_each_frame(pressures, [&](Frame frame) {
      const AirFrame air = slabs.read(transfer, pressures, constituents, frame);
      rows.push_back({rows.size() - frame.time, measure(geometry, air, frame),
                      given ? (*given)(frame.sample, frame.time) : 0});
    });
    const bool is_closed = holds_its_air(geometry.resolved(), rows.at(0).totals.area);
    const AirJudgement judgement = judge_air(atmosphere_, budget_, rows, is_closed, tolerance);
    ReportData report{.notes = judgement.notes};
    report.add(judgement.figures);
    report.set({"verdict"}, std::string(name(judgement.verdict)));
    return report;
  }

  [[nodiscard]] ReportData repair(const Geometry& geometry, const Input& pressures,
                                  const std::vector<Inputs>& constituents, const GivenTotals& given,
                                  const Component<double>& new_pressures,
                                  const std::vector<Outputs>& new_constituents,
                                  const std::vector<Storage>& storages) const {
    const ArrayTransfer transfer(geometry);
    Atmosphere written = atmosphere_;
    written.store_as(storages);
    FrameSlabs slabs(geometry, atmosphere_);
    FrameSlabs repaired(geometry, atmosphere_);
    AirResult result{written, repaired.pressure};
    for (Field& layers : repaired.constituents) result.constituents.push_back(&layers);
    std::vector<RepairedAir> frames;
    double initial = 0;
    for_each_frame(pressures, [&](Frame frame) {
      const AirFrame air = slabs.read(transfer, pressures, constituents, frame);
      const AirTotals before = measure(geometry, air, frame);
      if (frame.time == 0) {
        budget_.require_conserved(holds_its_air(geometry.resolved(), before.area));
        initial = budget_.total(before).mass;
      }
      const double target =
          budget_.right_total(before, initial, given ? (*given)(frame.sample, frame.time) : 0);
      frames.push_back(
          {enforce_air(air, before, geometry.volumes(), budget_.goal(target), result), target});
      transfer.write_from(repaired.pressure, frame, new_pressures);
      for (std::size_t c = 0; c < repaired.constituents.size(); ++c)
        transfer.write(repaired.constituents[c], frame, new_constituents.at(c));
    });
    ReportData report{.notes = notes_on_repairs(budget_, pressures.shape(1) == 1)};
    report.add(summarise_air_repairs(budget_, frames));
    return report;
  }

private:
  [[nodiscard]] AirTotals measure(const Geometry& geometry, const AirFrame& air,
                                  Frame frame) const {
    AirTotals totals = total_air(atmosphere_, air, geometry.volumes());
    if (frame.time == 0) require_plausible(atmosphere_, air, geometry.volumes(), totals);
    return totals;
  }

  Atmosphere atmosphere_;
  AirBudget budget_;
};

}  // namespace

void bind_air(nb::module_& module) {
  nb::class_<VariableSet>(module, "VariableSet").def_static("of", variable_set);
  nb::class_<Storage>(module, "Storage").def(nb::init<NumberType, double, double>());
  nb::class_<ConstituentNames>(module, "ConstituentNames")
      .def_ro("variables", &ConstituentNames::variables);
  nb::class_<AirNames>(module, "AirNames")
      .def_ro("surface_pressure", &AirNames::surface_pressure)
      .def_ro("constituents", &AirNames::constituents)
      .def_ro("advice", &AirNames::advice);
  module.def("find_air", [](const VariableSet& set, bool dry_air, const std::string& pressure,
                            const std::string& humidity, const std::string& density) {
    return find_air(set, {dry_air, pressure, humidity, density});
  });
  module.def("is_air_tracer", is_air_tracer);
  nb::class_<Air>(module, "Air")
      .def(nb::init<const VariableSet&, const AirNames&, std::size_t, const std::string&,
                    const std::string&, const std::string&, const std::vector<Storage>&>())
      .def("check", &Air::check, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), Turn())
      .def("repair", &Air::repair, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg(), Turn());
}

}  // namespace divfree::python
