#include "divfree/programs/values/worker.hpp"

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/programs/values/mask_edge.hpp"

namespace divfree::values {
namespace {

constexpr std::array<const char*, 3> array_names{"field", "field_original", "correction"};

/// The mean of each cell's two faces along a component's own axis, or of the one that is stored.
/// Its transpose shares a cell among its faces. Off faces, both are the identity.
TensorProduct face_means(const Comm& comm, const FieldSpec& spec, int c, bool transposed) {
  std::vector<Stencil> factors;
  for (const Index extent : spec.geometry.scalar_shape())
    factors.push_back(Stencil::identity(extent));
  if (spec.geometry.grid.location == Location::faces) {
    const Axis& axis = spec.geometry.grid.axes[c];
    const Index faces = spec.geometry.grid.component_shape(c).at(c);
    std::vector<Stencil::Entry> entries;
    for (Index i = 0; i < axis.size(); ++i) {
      for (const Index face : {i, axis.faces == Faces::high ? i - 1 : i + 1}) {
        entries.push_back(
            {i, axis.is_periodic() ? (face + faces) % faces : std::clamp<Index>(face, 0, faces - 1),
             0.5});
      }
    }
    const Stencil means(axis.size(), faces, entries);
    factors[c] = transposed ? means.transposed() : means;
  }
  return {comm, factors};
}

/// From the nodes or cells to each component's values. NaN spreads to a cell's faces.
Field spread(const Slab& scalar, const FieldSpec& spec) {
  Field field = spec.field.make_field(scalar.comm());
  for (int c = 0; c < std::ssize(field); ++c) {
    if (spec.geometry.grid.location == Location::faces) {
      face_means(scalar.comm(), spec, c, true).apply(scalar, field[c]);
    } else {
      field[c].assign(scalar);
    }
  }
  return field;
}

void blank(Field& field, const Field& marks) {
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) {
      if (std::isnan(marks[c].values()[p])) field[c].values()[p] = NAN;
    }
  }
}

/// Names a value that is not finite, unless `marks` has NaN there.
std::optional<std::string> find_bad_value(const FrameReader& reader, Frame frame,
                                          const Field& marks) {
  return reader.find_bad_value(frame, [&](Index number, double value) {
    if (std::isfinite(value)) return false;
    std::size_t c = 0;
    while (number >= marks[c].size()) number -= marks[c++].size();
    return !std::isnan(marks[c].values()[number]);
  });
}

double largest_counted(const Field& field) {
  double largest = 0;
  for (const Slab& component : field) {
    for (const double value : component.values()) largest = std::max(largest, std::abs(value));
  }
  return field[0].comm().max(largest);
}

std::array<Departure, 4> listed(const ValueDepartures& all) {
  return {all.initial, all.symmetry, all.sides.boundary, all.sides.periodic};
}

std::vector<ExportArray> export_arrays(const FieldSpec& spec, const Task& task, const Field& u,
                                       const Field& v) {
  std::vector<ExportArray> arrays;
  for (const std::string& name : vtk_arrays(spec, task)) {
    const std::size_t kind = arrays.size() % array_names.size();
    const int first = static_cast<int>(arrays.size() / array_names.size());
    const int scalar = spec.is_vector ? spec.geometry.xyz_order()[first] : first;
    arrays.push_back({name, task.is_vector, [&, kind, scalar](int component, Slab& values) {
                        const int c = task.is_vector ? component : scalar;
                        Slab own(values.comm(), u[c].shape());
                        for (Index p = 0; p < own.size(); ++p) {
                          const double before = u[c].values()[p];
                          const double after = v[c].values()[p];
                          own.values()[p] = std::isnan(after)
                                                ? (kind == 2 ? 0 : before)
                                                : std::array{after, before, after - before}[kind];
                        }
                        face_means(values.comm(), spec, c, false).apply(own, values);
                      }});
  }
  return arrays;
}

}  // namespace

std::vector<std::string> vtk_arrays(const FieldSpec& spec, const Task& task) {
  const std::size_t fields = task.is_vector ? 1 : spec.field.components.size();
  std::vector<std::string> names;
  for (std::size_t k = 0; k < fields; ++k) {
    for (const char* name : array_names)
      names.push_back(fields == 1 ? name : fmt::format("{}_{}", name, k));
  }
  return names;
}

void Worker::begin_input(const FrameContext& context) {
  task_ = &tasks_[context.input_index];
  spec_ = &context.input.spec;
  first_samples_ = {};
  if (!task_->initial) return;
  first_.emplace(context.comm, task_->first->field);
  first_obstacles_.emplace(context.comm, *task_->first);
}

void Worker::load(const Frames& batch) {
  if (!task_->initial || batch.samples == first_samples_) return;
  first_samples_ = batch.samples;
  first_->load({batch.samples, {0, 1}});
  first_obstacles_->load({batch.samples, {0, 1}});
}

void Worker::prepare(const FrameContext& context) {
  const Geometry& geometry = context.geometry;
  const int components = static_cast<int>(spec_->field.components.size());
  std::optional<Slab> edge;
  if (task_->holds_edge) edge = mask_edge(geometry);
  const bool holds_box = task_->boundary && (!edge || has_fixed_side(spec_->geometry.grid));
  enforcer_.emplace(
      geometry.domain() != nullptr
          ? ValueLocations(*geometry.domain(), components, task_->is_vector)
          : ValueLocations(context.comm, *geometry.mesh(), components, task_->is_vector),
      geometry.mesh(), task_->group,
      BlendOptions{holds_box, options_.blend, edge ? &*edge : nullptr});
  Slab volumes(context.comm, spec_->geometry.scalar_shape());
  volumes.assign(geometry.volumes());
  for (Index p = 0; p < volumes.size(); ++p) {
    if (!geometry.is_active(p)) volumes.values()[p] = NAN;
  }
  volumes_ = spread(volumes, *spec_);
}

double Worker::initial_weight(Frame frame) const {
  if (frame.time == 0) return 1;
  const double start = task_->first->time({frame.sample, 0});
  const double end = task_->last->time({frame.sample, task_->last->frames().times.end - 1});
  return fade((spec_->time(frame) - start) / (options_.blend_time * (end - start)));
}

std::optional<Field> Worker::first_frame(Index sample) {
  Field first = copy_of((*first_)[{sample, 0}]);
  Slab marks(first[0].comm(), spec_->geometry.scalar_shape());
  std::optional<Geometry> geometry;
  if (spec_->geometry.has_obstacles())
    first_obstacles_->update(geometry.emplace(marks.comm(), spec_->geometry), {sample, 0});
  const Slab* states = geometry ? geometry->states() : nullptr;
  for (Index p = 0; states != nullptr && p < marks.size(); ++p) {
    if (states->values()[p] != static_cast<double>(CellState::fluid)) marks.values()[p] = NAN;
  }
  const Field counted = spec_->geometry.mesh ? copy_of(volumes_) : spread(marks, *spec_);
  if (const auto bad = find_bad_value(*first_, {sample, 0}, counted)) {
    if (options_.skip_bad_frames) return std::nullopt;
    refuse("{}, and --initial starts from that frame. Repair it, or pass --skip-bad-frames", *bad);
  }
  blank(first, counted);
  return first;
}

void Worker::measure_change(const Field& u, const Field& v, double scale, Figures& figures) const {
  if (scale == 0) return;
  std::array<double, 2> sums{};
  double largest = 0;
  for (std::size_t c = 0; c < u.size(); ++c) {
    for (Index p = 0; p < u[c].size(); ++p) {
      if (std::isnan(volumes_[c].values()[p])) continue;
      const double change = v[c].values()[p] - u[c].values()[p];
      largest = std::isfinite(change) ? std::max(largest, std::abs(change)) : INFINITY;
      sums[0] += (change / scale) * (change / scale);
      sums[1] += (u[c].values()[p] / scale) * (u[c].values()[p] / scale);
    }
  }
  u[0].comm().sum_each(sums);
  figures.largest_change = u[0].comm().max(largest);
  figures.distance = scale * std::sqrt(sums[0]);
  figures.norm = sums[1] > 0 ? scale * std::sqrt(sums[1]) : figures.distance;
}

std::optional<Figures> Worker::process(const FrameContext& context, Frame frame) {
  Stopwatch clock;
  if (const std::optional<std::string> bad = find_bad_value(context.field, frame, volumes_)) {
    if (!options_.skip_bad_frames)
      refuse("{}. Repair it, or pass --skip-bad-frames to leave such frames as they are", *bad);
    context.writers[0].skip(frame);
    return std::nullopt;
  }
  const Field& u = context.field[frame];
  Field& v = context.writers[0][frame];
  assign(v, u);
  blank(v, volumes_);
  PrescribedValues values;
  std::optional<Field> first;
  if (task_->boundary) values.boundary = formula_at(*task_->boundary, *spec_, spec_->time(frame));
  if (task_->initial) values.weight = initial_weight(frame);
  if (values.weight > 0 && frame.time > 0) first = first_frame(frame.sample);
  const bool lacks_start = values.weight > 0 && frame.time > 0 && !first;
  const auto initial = [&] {
    return formula_at(*task_->initial, *spec_, task_->first->time({frame.sample, 0}));
  };
  if (values.weight > 0 && !lacks_start) values.initial = initial();
  if (first) values.first = &*first;
  context.seconds.read += clock.lap();

  ValueDepartures before = enforcer_->measure(v, values);
  // The initial error is that of the first frame, whether or not it is selected.
  if (task_->initial && frame.time > 0 && frame.time == task_->first_selected) {
    if (const std::optional<Field> given = first_frame(frame.sample))
      before.initial = enforcer_->measure_initial(*given, initial());
  }
  if (task_->boundary && before.sides.held == 0) {
    refuse(
        "--boundary has no value to act on: no value counts on the sides that it is for. Drop it, "
        "or "
        "pass --bc mask=fixed for the edge of a mask");
  }
  double scale = largest_counted(v);
  context.seconds.check += clock.lap();
  enforcer_->apply(v, values);
  const ResultField& result = context.writers[0].field();
  result.round(v);
  context.seconds.solve += clock.lap();

  Figures figures{.before = listed(before),
                  .after = listed(enforcer_->measure(v, values)),
                  .lacks_start = lacks_start};
  scale = std::max(scale, largest_counted(v));
  measure_change(u, v, scale, figures);
  if (std::isinf(figures.largest_change))
    fail("the result is out of the range of the stored type. Pass --dtype f64, or scale the field");
  for (std::size_t c = 0; c < v.size(); ++c) {
    figures.rounding =
        std::max(figures.rounding, std::max(2 * result.stored.precision(), 1e-13) *
                                       (scale + std::abs(result.stored.scaling(c).offset)));
  }
  context.seconds.check += clock.lap();
  context.export_frame(frame, export_arrays(*spec_, *task_, u, v));
  return figures;
}

}  // namespace divfree::values
