#include "divfree/programs/pde/frame_checker.hpp"

#include <span>
#include <utility>

#include "divfree/base/stopwatch.hpp"

namespace divfree::pde {
namespace {

/// The arrays for ParaView. They borrow `measures`, which must outlive them.
std::vector<ExportArray> export_arrays(const Problem& problem, const FrameMeasures& measures) {
  const std::vector<std::string> names = vtk_arrays(problem);
  std::vector<ExportArray> arrays;
  const auto add = [&](const Slab& source) {
    arrays.push_back({names[arrays.size()], false,
                      [&source](int /*component*/, Slab& values) { values.assign(source); }});
  };
  for (const Slab& component : measures.values) add(component);
  for (std::size_t e = 0; e < measures.residuals.size(); ++e) {
    add(measures.residuals[e]);
    add(measures.floors[e]);
  }
  return arrays;
}

}  // namespace

std::vector<std::string> vtk_arrays(const Problem& problem) {
  std::vector<std::string> names = problem.words.labels;
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    const std::string suffix = problem.equations.size() == 1 ? "" : fmt::format("_{}", e + 1);
    names.insert(names.end(), {"residual" + suffix, "floor" + suffix});
  }
  return names;
}

void FrameChecker::begin_input(const FrameContext& context) {
  const TimeSeries& series = *context.input.series;
  field_.emplace(context.comm, series.fields(), 0);
  if (!series.masks().empty()) mask_.emplace(context.comm, series.masks(), 0);
  if (!series.solids().empty()) solid_.emplace(context.comm, series.solids(), 0);
  const Companions& companions = companions_[context.input_index];
  if (companions.reference) reference_.emplace(context.comm, *companions.reference);
  forcings_.clear();
  for (const StoredField& forcing : companions.forcings)
    forcings_.emplace_back(context.comm, forcing);
  storage_ = storage_of(context.input.spec, companions);
  series_length_ = series.length();
}

void FrameChecker::load(const Frames& batch) {
  const auto needed = [&](Index time) {
    return history_range(time, series_length_, problem_.time_order);
  };
  const Frames with_neighbours{batch.samples,
                               {needed(batch.times.begin).begin, needed(batch.times.end - 1).end}};
  for (auto* reader : {&field_, &mask_, &solid_}) {
    if (*reader) (*reader)->load(with_neighbours);
  }
  if (reference_) reference_->load(batch);
  for (FrameReader& forcing : forcings_) forcing.load(batch);
}

void FrameChecker::prepare(const FrameContext& context) {
  meter_.emplace(problem_, context.geometry);
  meter_times_ = nullptr;
}

FrameFigures FrameChecker::process(const FrameContext& context, Frame frame) {
  const Stopwatch clock;
  const FieldSpec& spec = context.input.spec;
  const std::span<const double> times = context.input.series->times(frame.sample);
  const bool has_same_times = std::exchange(meter_times_, times.data()) == times.data();
  const auto values_at = [&](Index time) {
    const Frame other{frame.sample, time};
    FrameValues values{.components = in_given_order(spec, field_->holder(other)[other]),
                       .mask = mask_ ? mask_->holder(other)[other].data() : nullptr,
                       .solid = solid_ ? solid_->holder(other)[other].data() : nullptr};
    for (const FrameReader& forcing : forcings_) {
      if (time == frame.time) values.components.push_back(forcing[frame].data());
    }
    return values;
  };
  std::vector<const Slab*> reference;
  if (reference_) reference = in_given_order(spec, (*reference_)[frame]);
  FrameMeasures measures =
      meter_->measure({times, values_at, has_same_times}, frame.time, reference, storage_);
  context.seconds.check += clock.seconds();
  context.export_frame(frame, export_arrays(problem_, measures));
  return std::move(measures.figures);
}

}  // namespace divfree::pde
