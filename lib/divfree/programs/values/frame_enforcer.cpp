#include "divfree/programs/values/frame_enforcer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/base/stopwatch.hpp"
#include "divfree/enforce/values/active_values.hpp"

namespace divfree::values {
namespace {

/// The arrays that are exported for each scalar or vector.
enum class ArrayKind { field, original, correction };
constexpr std::array<const char*, 3> array_names{"field", "field_original", "correction"};

/// `after` is NaN where a value does not count, and passes through.
double exported_value(ArrayKind kind, double before, double after) {
  if (kind == ArrayKind::correction) return std::isnan(after) ? 0 : after - before;
  return kind == ArrayKind::original || std::isnan(after) ? before : after;
}

/// The arrays for ParaView. They borrow all the arguments, which must outlive them.
std::vector<ExportArray> export_arrays(const ResolvedGeometry& geometry,
                                       const ValueConditions& conditions, const Field& input,
                                       const Field& result) {
  std::vector<ExportArray> arrays;
  for (const std::string& name : vtk_arrays(conditions)) {
    const auto kind = static_cast<ArrayKind>(arrays.size() % array_names.size());
    const int scalar = conditions.held_order()[arrays.size() / array_names.size()];
    const auto fill = [&, kind, scalar](int component, Slab& values) {
      const int c = conditions.is_vector() ? component : scalar;
      Slab own(values.comm(), input[c].shape());
      for (Index p = 0; p < own.size(); ++p)
        own.values()[p] = exported_value(kind, input[c].values()[p], result[c].values()[p]);
      component_at_points(geometry, c, own, values);
    };
    arrays.push_back({name, conditions.is_vector(), fill});
  }
  return arrays;
}

/// Names a value that is not finite, unless `marks` has NaN there. Collective.
std::optional<std::string> find_bad_value(const FrameReader& reader, Frame frame,
                                          const Field& marks) {
  return reader.find_bad_value(frame, [&](Index number, double value) {
    if (std::isfinite(value)) return false;
    std::size_t c = 0;
    while (number >= marks[c].size()) number -= marks[c++].size();
    return !std::isnan(marks[c].values()[number]);
  });
}

ResultType type_of(const ResultField& result) {
  ResultType type{.round = [&result](Field& field) { result.round(field); },
                  .precision = result.stored.precision()};
  for (std::size_t c = 0; c < result.stored.components.size(); ++c)
    type.offset = std::max(type.offset, std::abs(result.stored.scaling(c).offset));
  return type;
}

}  // namespace

std::vector<std::string> vtk_arrays(const ValueConditions& conditions) {
  const int fields = conditions.is_vector() ? 1 : conditions.components();
  std::vector<std::string> names;
  for (int k = 0; k < fields; ++k) {
    for (const char* name : array_names)
      names.push_back(fields == 1 ? name : fmt::format("{}_{}", name, k));
  }
  return names;
}

void FrameEnforcer::begin_input(const FrameContext& context) {
  current_ = &inputs_[context.input_index];
  first_samples_ = {};
  first_obstacles_.reset();
  first_geometry_.reset();
  if (!current_->conditions.has_initial()) return;
  const FieldSpec& first = *current_->first;
  first_.emplace(context.comm, first.field);
  if (!first.geometry.has_obstacles()) return;
  first_obstacles_.emplace(context.comm, first);
  first_geometry_.emplace(context.comm, first.geometry);
}

void FrameEnforcer::load(const Frames& batch) {
  if (!first_ || batch.samples == first_samples_) return;
  first_samples_ = batch.samples;
  const Frames first_frames{batch.samples, {0, 1}};
  first_->load(first_frames);
  if (first_obstacles_) first_obstacles_->load(first_frames);
}

void FrameEnforcer::prepare(const FrameContext& context) {
  enforcer_.emplace(context.geometry, current_->conditions);
}

std::optional<Field> FrameEnforcer::first_frame(Index sample) {
  const Frame frame{sample, 0};
  Field own_marks;
  if (first_obstacles_) {
    first_obstacles_->update(*first_geometry_, frame);
    own_marks = inactive_marks(*first_geometry_, current_->conditions.components());
  }
  const Field& marks = first_obstacles_ ? own_marks : enforcer_->marks();
  if (const auto bad = find_bad_value(*first_, frame, marks)) {
    if (skips_bad_frames_) return std::nullopt;
    refuse("{}, and --initial starts from that frame. Repair it, or pass --skip-bad-frames", *bad);
  }
  Field first = copy_of((*first_)[frame]);
  blank(first, marks);
  return first;
}

std::optional<ValueFigures> FrameEnforcer::process(const FrameContext& context, Frame frame) {
  Stopwatch clock;
  FrameWriter& writer = context.writers[0];
  if (const auto bad = find_bad_value(context.field, frame, enforcer_->marks())) {
    if (!skips_bad_frames_)
      refuse("{}. Repair it, or pass --skip-bad-frames to leave such frames as they are", *bad);
    writer.skip(frame);
    return std::nullopt;
  }
  const ValueConditions& conditions = current_->conditions;
  const Index last_time = current_->last->frames().times.end - 1;
  FrameSetting setting{.time = {.index = frame.time,
                                .now = context.input.spec.time(frame),
                                .first = current_->first->time({frame.sample, 0}),
                                .last = current_->last->time({frame.sample, last_time})},
                       .stands_for_first = frame.time == current_->first_selected};
  std::optional<Field> first;
  if (conditions.has_initial() && frame.time > 0 &&
      (setting.stands_for_first || conditions.initial_weight(setting.time) > 0))
    first = first_frame(frame.sample);
  if (first) setting.first = &*first;
  context.seconds.read += clock.lap();

  const Field& input = context.field[frame];
  const ValueFigures figures =
      enforcer_->apply_and_measure(input, writer[frame], setting, type_of(writer.field()));
  if (std::isinf(figures.largest_change))
    fail("the result is out of the range of the stored type. Pass --dtype f64, or scale the field");
  context.seconds.solve += clock.lap();
  context.export_frame(
      frame, export_arrays(context.input.spec.geometry, conditions, input, writer[frame]));
  return figures;
}

}  // namespace divfree::values
