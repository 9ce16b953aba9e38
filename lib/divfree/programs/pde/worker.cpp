#include "divfree/programs/pde/worker.hpp"

#include <cmath>

#include "divfree/geometry/vector3.hpp"
#include "divfree/programs/common/series.hpp"
#include "divfree/programs/values/mask_edge.hpp"

namespace divfree::pde {
namespace {

Extent shared(const Comm& comm, const Extent& own) {
  std::array ends{-own.low, own.high};
  comm.max_each(ends);
  return {-ends[0], ends[1]};
}

/// Half a unit in the last place of the largest stored value, in physical units.
double rounding(const StoredField& field, int component, const Extent& extent) {
  const Scaling scaling = field.scaling(component);
  const StoredArray& array = field.arrays[field.components[component].array];
  if (array.type == NumberType::integer) return std::abs(scaling.scale) / 2;
  const Extent stored{extent.low - scaling.offset, extent.high - scaling.offset};
  return (precision(array.type) * stored.magnitude() +
          precision(NumberType::float64) * extent.magnitude()) /
         2;
}

/// Sums the differences between values and their targets.
class Comparison {
public:
  void add(double value, double target, double weight, double error) {
    if (std::isnan(value)) return;
    is_finite_ = is_finite_ && std::isfinite(target);
    targets_.add({target, target});
    largest_ = std::max(largest_, std::abs(value - target));
    sums_[0] += weight;
    sums_[1] += weight * (value - target) * (value - target);
    sums_[2] += weight * error * error;
  }

  /// Collective.
  Misfit finish(const Comm& comm, std::string_view name, Extent& targets) {
    if (comm.any(!is_finite_))
      refuse("--{} is not finite at some points. Give values that are finite there", name);
    comm.sum_each(sums_);
    targets.add(shared(comm, targets_));
    if (sums_[0] == 0) return {};
    return {sums_[0], std::sqrt(sums_[1] / sums_[0]), comm.max(largest_),
            std::sqrt(sums_[2] / sums_[0])};
  }

private:
  std::array<double, 3> sums_{};
  double largest_ = 0;
  Extent targets_;
  bool is_finite_ = true;
};

}  // namespace

std::vector<std::string> vtk_arrays(const Problem& problem) {
  std::vector<std::string> names = problem.words.labels;
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    const std::string suffix = problem.equations.size() == 1 ? "" : fmt::format("_{}", e + 1);
    names.insert(names.end(), {"residual" + suffix, "floor" + suffix});
  }
  return names;
}

void Worker::begin_input(const FrameContext& context) {
  std::vector<StoredField> fields;
  std::vector<StoredField> masks;
  std::vector<StoredField> solids;
  for (const FieldSpec* spec : series_of(context.input)) {
    fields.push_back(spec->field);
    if (spec->mask) masks.push_back(*spec->mask);
    if (spec->solid) solids.push_back(*spec->solid);
  }
  field_.emplace(context.comm, fields, 0);
  if (!masks.empty()) mask_.emplace(context.comm, masks, 0);
  if (!solids.empty()) solid_.emplace(context.comm, solids, 0);
  if (!references_.empty()) reference_.emplace(context.comm, references_[context.input_index]);
  sample_ = 0;
  times_ = series_times(context.input, sample_);
}

void Worker::load(const Frames& batch) {
  const auto needs = [&](Index now) {
    return history_range(now, std::ssize(times_), problem_.time_order);
  };
  const Frames wide{batch.samples,
                    {needs(batch.times.begin).begin, needs(batch.times.end - 1).end}};
  for (auto* reader : {&field_, &mask_, &solid_}) {
    if (*reader) (*reader)->load(wide);
  }
  if (reference_) reference_->load(batch);
}

void Worker::prepare(const FrameContext& context) {
  const Geometry& geometry = context.geometry;
  blank_region_.reset();
  positions_.resize(geometry.volumes().size());
  for (Index p = 0; p < std::ssize(positions_); ++p)
    positions_[p] = context.input.spec.geometry.in_space(geometry.position(p));
  if (geometry.domain() != nullptr) {
    differences_ = make_differences(*geometry.domain());
    if (problem_.holds_edge) edge_ = mask_edge(geometry);
    return;
  }
  std::vector<Orders> wanted;
  for (const Unknown& unknown : problem_.unknowns) {
    if (total(unknown.space) > 0 && std::ranges::count(wanted, unknown.space) == 0)
      wanted.push_back(unknown.space);
  }
  differences_ = make_differences(context.comm, *geometry.mesh(), wanted);
}

Slab Worker::counted(const FrameContext& context, Frame frame, int component) const {
  const FieldSpec& spec = context.input.spec;
  const auto read = [&](const SeriesReader& reader, int c) {
    return reader.holder(frame)[frame][c].values();
  };
  const auto stored = read(*field_, stored_component(spec, component));
  const Slab* mask = mask_ ? mask_->holder(frame)[frame].data() : nullptr;
  const Slab* solid = solid_ ? solid_->holder(frame)[frame].data() : nullptr;
  Slab result(context.comm, spec.geometry.scalar_shape());
  for (Index p = 0; p < result.size(); ++p) {
    const bool counts = spec.geometry.has_obstacles()
                            ? spec.geometry.state_at(p, mask, solid) == CellState::fluid
                            : context.geometry.is_active(p);
    result.values()[p] = counts && std::isfinite(stored[p]) ? stored[p] : std::nan("");
  }
  return result;
}

History Worker::history(const FrameContext& context, Frame frame, int component,
                        Extent& extent) const {
  const FieldSpec& spec = context.input.spec;
  const Range used = history_range(frame.time, std::ssize(times_), problem_.time_order);
  History result{.times = {times_.begin() + used.begin, times_.begin() + used.end},
                 .now = frame.time - used.begin};
  Extent nearby;
  for (Index t = used.begin; t < used.end; ++t) {
    Extent own;
    result.values.push_back(counted(context, {frame.sample, t}, component));
    for (const double value : result.values.back().values()) own.add({value, value});
    nearby.add(own);
    if (t == frame.time) extent = shared(context.comm, own);
  }
  nearby = shared(context.comm, nearby);
  // A rounded coordinate is as a value that is off by the slope times that rounding.
  result.noise = rounding(spec.field, stored_component(spec, component), nearby) +
                 coordinate_precision(spec) * differences_->reach * nearby.width();
  if (spec.time_array.type != NumberType::integer) {
    result.time_noise = precision(spec.time_array.type) *
                        Extent{result.times.front(), result.times.back()}.magnitude() / 2;
  }
  return result;
}

void Worker::compare(const FrameContext& context, Frame frame, int component,
                     const History& history, ComponentFigures& figures) const {
  using vector3::operator+;
  const Slab& now = history.values[history.now];
  const std::span<const double> volumes = context.geometry.volumes().values();
  const double time = times_[frame.time];
  std::array<Comparison, condition_names.size()> comparisons;
  auto& [initial, boundary, reference] = comparisons;
  if (!problem_.initial.empty() && frame.time == 0) {
    for (Index p = 0; p < now.size(); ++p) {
      initial.add(now.values()[p], problem_.initial[component](positions_[p], time), volumes[p],
                  history.noise);
    }
  }
  if (!problem_.boundary.empty()) {
    std::vector<SideValue> sides;
    if (!edge_ || has_fixed_side(context.input.spec.geometry.grid))
      sides = differences_->on_sides(now);
    for (Index p = 0; edge_ && p < now.size(); ++p) {
      if (edge_->values()[p] > 0) sides.push_back({p, {}, now.values()[p], 0, 1});
    }
    for (const SideValue& side : sides) {
      const double target =
          problem_.boundary[component](positions_[side.point] + side.offset, time);
      boundary.add(side.value, target, 1, side.error + side.gain * history.noise);
    }
  }
  if (reference_) {
    const int stored = stored_component(context.input.spec, component);
    const std::span<const double> data = (*reference_)[frame][stored].values();
    const double noise = history.noise + rounding(reference_->stored(), stored, figures.values);
    for (Index p = 0; p < now.size(); ++p) {
      if (!std::isnan(data[p])) reference.add(now.values()[p], data[p], volumes[p], noise);
    }
  }
  for (std::size_t k = 0; k < comparisons.size(); ++k) {
    figures.misfits.at(k) =
        comparisons.at(k).finish(context.comm, condition_names.at(k), figures.targets);
  }
}

std::vector<Residual> Worker::residuals(const FrameContext& context,
                                        const std::vector<History>& histories,
                                        const Figures& figures) const {
  std::vector<Estimate> estimates;
  for (const Unknown& unknown : problem_.unknowns) {
    estimates.push_back(estimate(unknown, histories[unknown.component], *differences_));
    const double magnitude = figures.components[unknown.component].values.magnitude();
    double& unit = estimates.back().unit;
    unit = (magnitude > 0 ? magnitude : 1) / std::pow(figures.step, unknown.time);
    for (int d = 0; d < 3; ++d) unit /= std::pow(figures.lengths.at(d), unknown.space.at(d));
  }
  const double time = histories[0].times[histories[0].now];
  std::vector<Residual> results;
  for (const Statement& equation : problem_.equations) {
    std::vector<const Estimate*> used;
    for (const Unknown& unknown : equation.unknowns())
      used.push_back(
          &estimates[std::ranges::find(problem_.unknowns, unknown) - problem_.unknowns.begin()]);
    results.push_back(measure_residual(
        [&](Index p, std::span<const double> at) { return equation(positions_[p], time, at); },
        equation.unknowns(), used, context.geometry.volumes()));
  }
  return results;
}

Figures Worker::process(const FrameContext& context, Frame frame) {
  const Stopwatch clock;
  if (std::exchange(sample_, frame.sample) != frame.sample)
    times_ = series_times(context.input, sample_);
  Figures figures(problem_);
  figures.lengths = differences_->lengths;
  const Index later = std::min(frame.time + 1, std::ssize(times_) - 1);
  if (later > 0) figures.step = times_[later] - times_[later - 1];
  std::vector<History> histories;
  for (int c = 0; c < problem_.components(); ++c) {
    const History& own =
        histories.emplace_back(history(context, frame, c, figures.components[c].values));
    for (Index p = 0; p < std::ssize(positions_); ++p) {
      if (std::isnan(own.values[own.now].values()[p]) && context.geometry.is_active(p))
        ++figures.bad_values;
    }
    compare(context, frame, c, own, figures.components[c]);
  }
  figures.bad_values = context.comm.sum(figures.bad_values);
  const std::vector<Residual> results = residuals(context, histories, figures);
  if (!blank_region_ && context.geometry.states() != nullptr) {
    // A sum is NaN where any equation has no residual.
    Slab sum(context.comm, context.input.spec.geometry.scalar_shape());
    for (const Residual& result : results) sum.add(1, result.values);
    blank_region_ = find_blank_region(context.geometry, sum);
  }
  figures.blank_region = blank_region_.value_or(Peak{});
  context.seconds.check += clock.seconds();

  const std::vector<std::string> names = vtk_arrays(problem_);
  std::vector<ExportArray> arrays;
  const auto show = [&](const Slab& source) {
    arrays.push_back({names[arrays.size()], false,
                      [&source](int /*component*/, Slab& values) { values.assign(source); }});
  };
  for (const History& own : histories) show(own.values[own.now]);
  for (std::size_t e = 0; e < results.size(); ++e) {
    figures.residuals[e] = results[e].sizes;
    figures.slopes[e] = results[e].slopes;
    show(results[e].values);
    show(results[e].floor);
  }
  context.export_frame(frame, arrays);
  return figures;
}

}  // namespace divfree::pde
