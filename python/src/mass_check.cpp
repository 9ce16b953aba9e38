// The check of mass, and the targets that a repair takes from the same measures.

#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "divfree/check/figures/figure_table.hpp"
#include "divfree/check/mass/judgement.hpp"
#include "divfree/check/mass/targets.hpp"
#include "divfree/check/place_rounding.hpp"
#include "repair_settings.hpp"

namespace divfree::python {
namespace {

/// A density and a flow on one geometry. Either may be missing. All arrays have all frames.
struct MassArrays {
  const Geometry* geometry;
  std::optional<Input> density;
  Inputs flow;
  FlowKind flow_kind;
  std::vector<double> times;
  std::optional<Input> source;

  /// Any one of the arrays.
  [[nodiscard]] const Input& first() const { return density ? *density : flow.at(0); }
};

/// The times of the frames, or their numbers if those are not needed.
std::vector<double> times_or_numbers(Index count, const std::optional<std::vector<double>>& times) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return times.value_or(numbers);
}

/// Holds the few consecutive frames that continuity needs at once, so that each is copied once.
class FrameWindow {
public:
  explicit FrameWindow(const MassArrays& arrays)
      : arrays_(arrays),
        transfer_(*arrays.geometry),
        shapes_(arrays.flow.empty() ? std::vector<Shape>()
                                    : arrays.geometry->resolved().component_shapes()) {}

  /// Forgets the frames that the measures of this one do not need.
  void move_to(Frame frame) {
    const Index reach = arrays_.density && !arrays_.flow.empty() ? time_derivative_reach : 0;
    std::erase_if(frames_, [&](const auto& entry) {
      return frame.sample != sample_ || entry.first < frame.time - reach;
    });
    sample_ = frame.sample;
  }

  /// A frame of the current sample. What the arrays lack is null.
  FlowFrame operator()(Index time) {
    const auto [entry, is_new] = frames_.try_emplace(time);
    auto& [density, flow, source] = entry->second;
    if (is_new) {
      if (arrays_.density) density = transfer_.read(*arrays_.density, {sample_, time});
      flow = transfer_.read(arrays_.flow, {sample_, time}, shapes_);
      if (arrays_.source) source = transfer_.read(*arrays_.source, {sample_, time});
    }
    return {.density = density ? &*density : nullptr,
            .flow = flow.empty() ? nullptr : &flow,
            .source = source ? &*source : nullptr};
  }

private:
  const MassArrays& arrays_;
  ArrayTransfer transfer_;
  std::vector<Shape> shapes_;
  Index sample_ = 0;
  std::map<Index, std::tuple<std::optional<Slab>, Field, std::optional<Slab>>> frames_;
};

/// `truths` has the references, in place of the density and the flow.
std::vector<CheckedFrame> measure_frames(const MassArrays& arrays, const MassArrays& truths,
                                         const std::optional<PerFrame<const double>>& totals,
                                         const MassPrecisions& precisions) {
  using Purpose = MassMeter::Purpose;
  const MassMeter meter(*arrays.geometry, arrays.flow_kind,
                        arrays.density ? Purpose::density : Purpose::flow_alone);
  FigureMeter figure_meter(*arrays.geometry, meter, arrays.flow_kind);
  FrameWindow window(arrays);
  FrameWindow true_window(truths);
  std::vector<CheckedFrame> frames;
  for_each_frame(arrays.first(), [&](Frame frame) {
    auto& [measured, figures] = frames.emplace_back();
    measured.time = arrays.times.at(frame.time);
    if (totals) measured.given_total = (*totals)(frame.sample, frame.time);
    window.move_to(frame);
    true_window.move_to(frame);
    const auto [density, flow, source] = window(frame.time);
    const FlowFrame truth = true_window(frame.time);
    figures = figure_meter.measure({density, flow}, truth);
    if (density == nullptr) {
      measured.flow = meter.measure_divergence(*flow, precisions, source).figures;
      return;
    }
    measured.density = meter.measure_density(*density, truth.density, precisions);
    if (flow == nullptr) return;
    const std::vector<TimeWeight> neighbours = time_derivative(
        frame.time, std::ssize(arrays.times), [&](Index time) { return arrays.times[time]; });
    FlowMeasurement found =
        meter.measure_continuity(frame.time, neighbours, std::ref(window), precisions);
    measured.flow = found.figures;
    measured.slow = std::move(found.slow);
  });
  return frames;
}

std::vector<MeasuredSample> by_sample(const std::vector<CheckedFrame>& frames, std::size_t times) {
  std::vector<MeasuredSample> samples;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    if (k % times == 0) samples.emplace_back();
    samples.back().push_back(frames[k].measured);
  }
  return samples;
}

/// One number from each item of a table by sample and time, as a flat list.
template <class Table, class Figure>
std::vector<double> each_frame(const Table& samples, const Figure& figure) {
  std::vector<double> values;
  for (const auto& frames : samples) {
    for (const auto& frame : frames) values.push_back(std::invoke(figure, frame));
  }
  return values;
}

nb::dict position_entries(FramePosition position) {
  nb::dict entries;
  entries["sample"] = position.sample;
  entries["frame"] = position.frame;
  return entries;
}

/// Adds a finding's value in each frame and, if it was judged, its worst frame.
void add_finding(const char* key, const MassFinding& finding, nb::dict& tables,
                 nb::dict& findings) {
  tables[key] = each_frame(finding.frames, &Measured::value);
  if (!finding.worst_frame) return;
  nb::dict entries = position_entries(*finding.worst_frame);
  entries["value"] = finding.worst.value;
  entries["floor"] = finding.worst.floor;
  entries["verdict"] = finding.verdict_text();
  entries["floors"] = each_frame(finding.frames, &Measured::floor);
  findings[key] = entries;
}

/// The attributes of a MassCheck. Those under "tables" have a number for each frame.
nb::dict check_entries(const ResolvedGeometry& geometry, const std::vector<MeasuredSample>& samples,
                       const MassCriteria& criteria, const MassJudgement& judgement) {
  nb::dict entries;
  nb::dict tables;
  nb::dict findings;
  const std::vector<double> unmeasured = each_frame(samples, [](const auto&) { return NAN; });
  for (const char* key :
       {"mass", "drift", "budget", "continuity", "net_flux", "residual", "divergence"})
    tables[key] = unmeasured;
  if (criteria.has_density) {
    tables["mass"] =
        each_frame(samples, [](const auto& frame) { return frame.density.totals.sum; });
    add_finding("drift", judgement.drift, tables, findings);
  }
  if (criteria.has_flow) {
    tables["net_flux"] = each_frame(samples, [](const auto& frame) { return frame.flow.outflow; });
    if (criteria.has_density) {
      add_finding("budget", judgement.budget, tables, findings);
    } else {
      tables["divergence"] =
          each_frame(samples, [](const auto& frame) { return frame.flow.divergence.value; });
    }
    add_finding(criteria.has_density ? "continuity" : "residual", judgement.residual, tables,
                findings);
    entries["unreached"] = static_cast<Index>(judgement.most_unreached);
  }
  if (const auto& nan = judgement.first_nan)
    entries["first_nan"] = std::pair(nan->sample, nan->frame);
  if (const NegativeValues& negatives = judgement.negatives; negatives.count > 0) {
    nb::dict negative = position_entries(negatives.frame);
    negative["count"] = negatives.count;
    negative["lowest"] = negatives.lowest;
    negative["place"] = nb::tuple(nb::cast(geometry.coordinates(negatives.place)));
    entries["negative"] = negative;
  }
  nb::list notes;
  for (const MassNote& note : judgement.notes) notes.append(note.text);
  entries["notes"] = nb::tuple(notes);
  entries["tables"] = tables;
  entries["findings"] = findings;
  entries["tolerance"] = judgement.tolerance;
  entries["verdict"] = name(judgement.verdict);
  return entries;
}

/// The figures that get no verdict, each under the levels of its key.
void add_figures(const MassArrays& arrays, const std::vector<CheckedFrame>& frames,
                 nb::dict& entries) {
  const ResolvedGeometry& geometry = arrays.geometry->resolved();
  std::vector<const CheckedFrame*> rows;
  rows.reserve(frames.size());
  for (const CheckedFrame& frame : frames) rows.push_back(&frame);
  const FigureTable table =
      tabulate(rows, geometry.letters(), arrays.flow_kind, arrays.density.has_value());
  entries["columns"] = table.columns;
  entries["spectra"] = table.spectra;
  nb::dict outlets;
  for (const Outlet& outlet : table.outlets)
    outlets[outlet.name.c_str()] = std::pair(geometry.coordinates(outlet.centre), outlet.area);
  entries["outlets"] = outlets;
}

/// `precisions` are those of the density, the flow and the reference.
nb::dict check_mass(const MassArrays& arrays, MassTarget target,
                    const std::optional<Input>& reference, const Inputs& reference_flow,
                    const std::optional<PerFrame<const double>>& totals,
                    const std::array<double, 3>& precisions, std::optional<double> tolerance) {
  const MassCriteria criteria{.has_density = arrays.density.has_value(),
                              .has_flow = !arrays.flow.empty(),
                              .target = target,
                              .precisions = {.density = precisions[0],
                                             .flow = precisions[1],
                                             .reference = precisions[2],
                                             .time_rounding = time_rounding(arrays.times)},
                              .tolerance = tolerance};
  const MassArrays truths{arrays.geometry, reference, reference_flow, arrays.flow_kind, {}};
  std::vector<CheckedFrame> frames;
  std::vector<MeasuredSample> samples;
  MassJudgement judgement;
  {
    const TurnWithoutGil turn;
    frames = measure_frames(arrays, truths, totals, criteria.precisions);
    samples = by_sample(frames, arrays.times.size());
    judgement = judge_mass(samples, criteria);
  }
  nb::dict entries = check_entries(arrays.geometry->resolved(), samples, criteria, judgement);
  add_figures(arrays, frames, entries);
  return entries;
}

/// Writes a target for each frame that the arrays have. Without a flow, only the first is read.
void write_targets(const MassArrays& arrays, const RepairSettings& settings,
                   const PerFrame<double>& targets) {
  const MassMeter meter(*arrays.geometry, arrays.flow_kind, MassMeter::Purpose::repair);
  FrameWindow window(arrays);
  const Index times = std::ssize(arrays.times);
  const Index times_read = arrays.flow.empty() ? 1 : times;
  for (Index sample = 0; times > 0 && sample < static_cast<Index>(arrays.first().shape(0));
       ++sample) {
    TargetSearch search(settings.goal, arrays.flow_kind);
    while (!search.is_settled()) {
      std::vector<BudgetEntry> entries(times);
      for (Index time = 0; time < times_read; ++time) {
        window.move_to({sample, time});
        entries[time] = search.measure(time, window(time), meter, arrays.geometry->volumes());
      }
      search.improve(arrays.times, entries);
    }
    for (Index time = 0; time < times; ++time) targets(sample, time) = search.targets()[time];
  }
}

void bind_requests(nb::module_& module) {
  nb::enum_<FlowKind>(module, "FlowKind")
      .value("none", FlowKind::none)
      .value("velocity", FlowKind::velocity)
      .value("momentum", FlowKind::momentum);
  nb::enum_<MassTarget>(module, "MassTarget")
      .value("first", MassTarget::first)
      .value("given", MassTarget::given)
      .value("budget", MassTarget::budget)
      .value("reference", MassTarget::reference);
  module.def("choose_flow", choose_flow);
  module.def("named_target", named_target);
  module.def("choose_check_target", choose_check_target, nb::arg().none(), nb::arg(), nb::arg());
  module.def("require_matching_references", require_matching_references);
  module.def("choose_repair_target", choose_repair_target, nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace

void bind_mass_check(nb::module_& module) {
  bind_requests(module);
  nb::class_<MassArrays>(module, "MassArrays")
      .def(
          "__init__",
          [](MassArrays* self, const Geometry& geometry, const std::optional<Input>& density,
             const Inputs& flow, FlowKind kind, const std::optional<std::vector<double>>& times) {
            const auto frames = static_cast<Index>((density ? *density : flow.at(0)).shape(1));
            if (density && !flow.empty()) require_times_for_budget(times.has_value(), frames);
            new (self) MassArrays{&geometry, density, flow, kind, times_or_numbers(frames, times)};
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
          nb::keep_alive<1, 2>())
      .def("add_source",
           [](MassArrays& self, const Input& source) {
             require_flow_for_source(self.flow_kind);
             self.source = source;
           })
      .def("check", check_mass, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg().none())
      .def("write_targets", write_targets, Turn());
}

}  // namespace divfree::python
