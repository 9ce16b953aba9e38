#include "divfree/programs/mass/check_frames.hpp"

#include <span>

#include "divfree/check/place_rounding.hpp"
#include "divfree/programs/common/series.hpp"

namespace divfree::mass {

MassPrecisions precisions_of(const InputField& input, const MassInputs& beside) {
  const StoredField& field = input.spec.field;
  if (input.spec.is_vector) return {.flow = field.precision()};
  MassPrecisions precisions{.density = field.precision(),
                            .density_offset = field.scaling(0).offset};
  if (!beside.flow.empty()) precisions.flow = beside.flow[0].precision();
  if (beside.reference) precisions.reference = beside.reference->precision();
  return precisions;
}

void FrameChecker::begin_input(const FrameContext& context) {
  inputs_ = &all_inputs_[context.input_index];
  precisions_ = precisions_of(context.input, *inputs_);
  if (inputs_->reference) reference_.emplace(context.comm, *inputs_->reference);
  if (inputs_->reference_flow) reference_flow_.emplace(context.comm, *inputs_->reference_flow);
  if (inputs_->steady_density) steady_density_.emplace(context.comm, *inputs_->steady_density);
  if (!inputs_->source.empty())
    source_.emplace(context.comm, inputs_->source, time_derivative_reach);
  if (inputs_->flow.empty()) return;
  series_ = context.input.series.get();
  density_.emplace(context.comm, inputs_->density, time_derivative_reach);
  flow_.emplace(context.comm, inputs_->flow, time_derivative_reach);
}

void FrameChecker::load(const Frames& batch) {
  if (reference_) reference_->load(batch);
  if (reference_flow_) reference_flow_->load(batch);
  if (steady_density_) steady_density_->load(batch);
  if (source_) source_->load(batch);
  if (!flow_) return;
  density_->load(batch);
  flow_->load(batch);
}

void FrameChecker::prepare(const FrameContext& context) {
  figure_meter_.reset();
  using Purpose = MassMeter::Purpose;
  const MassMeter& meter = meter_.emplace(
      context.geometry, inputs_->flow_kind,
      context.input.spec.is_vector ? Purpose::flow_alone : Purpose::density, was_projected_);
  figure_meter_.emplace(context.geometry, meter, inputs_->flow_kind);
}

DensityFigures FrameChecker::measure_density(const FrameReader& field, Frame frame) const {
  const Slab* reference = reference_ ? (*reference_)[frame].data() : nullptr;
  // Summing float32 as it is stored lets the check keep up with the reading.
  if (const auto singles = field.singles(frame))
    return meter_->measure_density(*singles, reference, precisions_);
  return meter_->measure_density(field[frame][0], reference, precisions_);
}

const Slab* FrameChecker::source_in(Frame frame) const {
  return source_ ? source_->holder(frame)[frame].data() : nullptr;
}

FlowMeasurement FrameChecker::measure_divergence(const Field& flow, Frame frame) const {
  if (!steady_density_) return meter_->measure_divergence(flow, precisions_, source_in(frame));
  const Field flux = meter_->flux_meter()->projected_flux(flow, (*steady_density_)[frame][0]);
  return meter_->measure_divergence(flux, precisions_, source_in(frame));
}

FlowMeasurement FrameChecker::measure_continuity(Frame frame) {
  const std::span<const double> times = series_->times(frame.sample);
  const auto [rounding, is_new] = time_roundings_.try_emplace(times.data());
  if (is_new) rounding->second = time_rounding(times);
  precisions_.time_rounding = rounding->second;
  const auto values_in = [&](Index time) {
    const Frame at{frame.sample, time};
    return FlowFrame{.density = density_->holder(at)[at].data(),
                     .flow = &flow_->holder(at)[at],
                     .source = source_in(at)};
  };
  return meter_->measure_continuity(frame.time, time_derivative(*series_, frame), values_in,
                                    precisions_);
}

FrameFigures FrameChecker::measure_figures(const FrameContext& context, Frame frame) {
  const FlowFrame truth{.density = reference_ ? (*reference_)[frame].data() : nullptr,
                        .flow = reference_flow_ ? &(*reference_flow_)[frame] : nullptr};
  if (context.input.spec.is_vector)
    return figure_meter_->measure({.flow = &context.field[frame]}, truth);
  // A density alone has nothing to add, and asking for its values would widen them to float64.
  if (!flow_ && !reference_) return {};
  return figure_meter_->measure({.density = context.field[frame].data(),
                                 .flow = flow_ ? &flow_->holder(frame)[frame] : nullptr},
                                truth);
}

CheckedFrame FrameChecker::process(const FrameContext& context, Frame frame) {
  const Stopwatch clock;
  MeasuredFrame measured{.time = context.input.spec.time(frame)};
  if (inputs_->given_totals) measured.given_total = inputs_->given_totals->at(frame);
  std::optional<FlowMeasurement> flow;
  std::vector<ExportArray> arrays;
  if (context.input.spec.is_vector) {
    flow = measure_divergence(context.field[frame], frame);
    arrays.push_back({"velocity", true, [&](int c, Slab& values) {
                        meter_->point_view().component(context.field[frame], c, values);
                      }});
  } else {
    measured.density = measure_density(context.field, frame);
    if (flow_) flow = measure_continuity(frame);
    arrays.push_back({"density", false,
                      [&](int /*c*/, Slab& values) { values.assign(context.field[frame][0]); }});
  }
  if (flow) {
    measured.flow = flow->figures;
    measured.slow = std::move(flow->slow);
    arrays.push_back({"residual", false, [&](int /*c*/, Slab& values) {
                        meter_->point_view().divergence(flow->residual, values);
                      }});
  }
  CheckedFrame checked{std::move(measured), measure_figures(context, frame)};
  context.seconds.check += clock.seconds();
  context.export_frame(frame, arrays);
  return checked;
}

}  // namespace divfree::mass
