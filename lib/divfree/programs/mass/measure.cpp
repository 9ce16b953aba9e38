#include "divfree/programs/mass/measure.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "divfree/programs/common/series.hpp"

namespace divfree::mass {
namespace {

double total(const Slab& values) {
  return values.comm().sum(std::reduce(values.values().begin(), values.values().end()));
}

/// A sum of whole numbers, which is exact and so the same on any number of ranks.
double checksum(const Slab& states) {
  constexpr Index prime = 1'000'003;
  const Index first = states.planes().begin * states.plane_size();
  double sum = 0;
  for (Index p = 0; p < states.size(); ++p) {
    const Index k = (first + p) % prime + 1;
    sum += states.values()[p] * static_cast<double>(k * k * k % prime);
  }
  return states.comm().sum(sum);
}

double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

}  // namespace

std::vector<std::vector<const Row*>> by_sample(const Job& job, const std::vector<Row>& rows) {
  std::map<std::pair<std::string, Index>, std::size_t> places;
  std::vector<std::vector<const Row*>> samples;
  for (const Row& row : rows) {
    const auto [place, is_new] =
        places.emplace(std::pair(job.inputs()[row.input_index].spec.scope.group, row.frame.sample),
                       samples.size());
    if (is_new) samples.emplace_back();
    samples[place->second].push_back(&row);
  }
  return samples;
}

bool region_moves(const std::vector<const Row*>& sample) {
  return std::ranges::any_of(
      sample, [&](const Row* row) { return row->figures.region != sample[0]->figures.region; });
}

void Measure::begin_input(const FrameContext& context) {
  task_ = &tasks_[context.input_index];
  series_ = series_of(context.input);
  if (task_->reference) reference_.emplace(context.comm, *task_->reference);
  if (task_->flow.empty()) return;
  density_.emplace(context.comm, task_->density, is_local_ ? 2 : 0);
  flow_.emplace(context.comm, task_->flow, is_local_ ? 2 : 0);
}

void Measure::load(const Frames& batch) {
  if (reference_) reference_->load(batch);
  if (!flow_) return;
  density_->load(batch);
  flow_->load(batch);
}

void Measure::prepare(const FrameContext& context) {
  volume_ = total(context.geometry.volumes());
  integrate_.emplace(context.geometry.volumes());
  if (flow_ && context.geometry.states() != nullptr) region_ = checksum(*context.geometry.states());
  if (!flow_ && !context.input.spec.is_vector) return;
  meter_ = make_meter(context, *task_);
  reach_ = find_reach(context.geometry, meter_->constraint());
  // A check can say that it cannot judge, but a target taken from the budget would be wrong.
  if (!is_local_) reach_.require_enough();
}

void Measure::measure_density(const FrameContext& context, Frame frame, Figures& figures) const {
  const auto singles = context.field.singles(frame);
  figures.density = singles ? (*integrate_)(*singles) : (*integrate_)(context.field[frame][0]);
  const StoredField& stored = context.field.stored();
  figures.rounding = stored.precision() / 2 *
                     (figures.density.magnitude + std::abs(stored.scaling(0).offset) * volume_);
  if (reference_) {
    figures.reference = (*integrate_)((*reference_)[frame][0]);
    figures.rounding += reference_->stored().precision() / 2 * figures.reference.magnitude;
  }
  if (!is_local_ || figures.density.lowest >= 0) return;
  const Slab& values = context.field[frame][0];
  const Slab& volumes = context.geometry.volumes();
  Index worst = 0;
  for (Index p = 0; p < values.size(); ++p) {
    const double value = volumes.values()[p] > 0 ? values.values()[p] : 0;
    figures.negatives += value < 0 ? 1 : 0;
    if (-value > figures.most_negative.value)
      std::tie(figures.most_negative.value, worst) = std::pair(-value, p);
  }
  if (figures.negatives > 0) figures.most_negative.place = context.geometry.position(worst);
  figures.negatives = context.comm.sum(figures.negatives);
  figures.most_negative = highest(context.comm, figures.most_negative);
}

Field Measure::flux(Frame frame) const {
  const Field& flow = flow_->holder(frame)[frame];
  return task_->is_momentum ? copy_of(flow) : meter_->times(flow, density(frame));
}

Slab Measure::measure_divergence(const Field& velocity, double precision, Figures& figures) const {
  Slab balance = meter_->balance(velocity);
  const FluxMeter::Terms terms = meter_->terms(velocity);
  const std::vector<double> component_scales =
      meter_->constraint().divergence().component_scales(velocity);
  figures.outflow = meter_->outflow(velocity);
  figures.divergence =
      meter_->constraint().divergence().relative_divergence(balance, component_scales);
  figures.residual = {
      ratio(meter_->norm(balance), terms.size),
      ratio(terms.truncation + terms.closure + 2 * precision * terms.rounding, terms.size)};
  figures.size = terms.size;
  if (std::isinf(std::ranges::max(component_scales)))
    figures.residual.value = figures.divergence.value = NAN;
  figures.has_residual = 1;
  return balance;
}

/// Over the span of three frames, the mass of each control volume must change by the time integral
/// of its outflow. Simpson's rule takes that; its difference from the trapezoid rule bounds its
/// error.
Slab Measure::measure_continuity(const FrameContext& context, Frame frame,
                                 const FluxMeter::Terms& terms, Figures& figures) const {
  const SparseConstraint& constraint = meter_->constraint();
  const std::vector<TimeWeight> near = time_derivative(series_, frame);
  Slab residual = constraint.make_balance();
  if (near.empty()) return residual;
  const double span = near.back().lapse - near.front().lapse;
  const double a = (near[1].lapse - near[0].lapse) / span;
  const double b = 1 - a;
  const std::vector simpson = near.size() == 2
                                  ? std::vector{0.5, 0.5}
                                  : std::vector{(2 - b / a) / 6, 1 / (6 * a * b), (2 - a / b) / 6};
  const std::vector coarser =
      near.size() == 2 ? std::vector{1.0, 0.0} : std::vector{a / 2, 0.5, b / 2};

  const Slab first_mass =
      constraint.divergence().integrate(density({frame.sample, near.front().frame}));
  residual.add(1 / span,
               constraint.divergence().integrate(density({frame.sample, near.back().frame})));
  residual.add(-1 / span, first_mass);
  const double change = meter_->norm(residual);
  const double size = change + terms.size;
  // The points say little of the mass near a front that lies between two of them.
  const double unresolved = change * std::pow(2 * meter_->steepness(density(frame)), 4);
  Slab time_error = constraint.make_balance();
  for (std::size_t k = 0; k < near.size(); ++k) {
    const Slab outflow = meter_->balance(flux({frame.sample, near[k].frame}));
    residual.add(simpson[k], outflow);
    time_error.add(simpson[k] - coarser[k], outflow);
    if (near[k].lapse != 0) continue;
    const Field& flow = flow_->holder(frame)[frame];
    const Field velocity =
        task_->is_momentum ? meter_->times(flow, density(frame), true) : copy_of(flow);
    figures.travel =
        std::max(a, b) * span * meter_->transport_rate(density(frame), velocity, outflow);
  }
  const double precision = std::max(context.field.stored().precision(), task_->flow[0].precision());
  const double rounding = 2 * precision * (terms.rounding + meter_->norm(first_mass) / span);
  figures.residual = {
      ratio(meter_->norm(residual), size),
      ratio(meter_->norm(time_error) + terms.truncation + terms.closure + unresolved + rounding,
            size)};
  figures.size = size;
  figures.has_residual = 1;
  return residual;
}

Figures Measure::process(const FrameContext& context, Frame frame) {
  const Stopwatch clock;
  Figures figures{.volume = volume_, .region = region_, .reach = reach_};
  std::optional<Slab> residual;
  std::vector<ExportArray> arrays;
  if (context.input.spec.is_vector) {
    residual =
        measure_divergence(context.field[frame], context.field.stored().precision(), figures);
    arrays.push_back({"velocity", true, [&](int c, Slab& values) {
                        meter_->constraint().point_view()->component(context.field[frame], c,
                                                                     values);
                      }});
  } else {
    measure_density(context, frame, figures);
    arrays.push_back({"density", false,
                      [&](int /*c*/, Slab& values) { values.assign(context.field[frame][0]); }});
  }
  if (flow_) {
    const Field own = flux(frame);
    figures.balanced_mass =
        total(meter_->constraint().divergence().integrate(context.field[frame][0]));
    figures.outflow = meter_->outflow(own);
    if (is_local_) {
      const FluxMeter::Terms terms = meter_->terms(own);
      figures.gross_outflow = terms.gross;
      if (meter_->is_open()) {
        figures.outflow_error = terms.outflow + task_->flow[0].precision() * terms.gross;
        figures.quadrature_error = meter_->quadrature_error(context.field[frame][0]);
      }
      residual = measure_continuity(context, frame, terms, figures);
    }
  }
  for (double* amount : {&figures.balanced_mass, &figures.outflow, &figures.outflow_error,
                         &figures.gross_outflow, &figures.quadrature_error})
    *amount *= context.input.spec.geometry.thickness();
  if (residual) {
    arrays.push_back({"residual", false, [&](int /*c*/, Slab& values) {
                        meter_->constraint().point_view()->divergence(*residual, values);
                      }});
  }
  context.seconds.check += clock.seconds();
  context.export_frame(frame, arrays);
  return figures;
}

}  // namespace divfree::mass
