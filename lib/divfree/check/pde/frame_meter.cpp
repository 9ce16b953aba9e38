#include "divfree/check/pde/frame_meter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/check/place_rounding.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/enforce/values/active_values.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree::pde {
namespace {

/// Noise adds less to the error of a SideValue than this multiple of what it adds to the value.
constexpr double noise_in_side_error = 6;

/// Those of the equations, and the gradient, which says what a rounded coordinate does to a value.
std::vector<Orders> derivatives_in_space(const Problem& problem, const ResolvedGeometry& geometry) {
  std::vector<Orders> wanted;
  for (int c = 0; c < geometry.dimension; ++c) wanted.push_back(once_along(geometry.direction(c)));
  for (const Unknown& unknown : problem.unknowns) {
    if (total(unknown.space) > 0 && std::ranges::count(wanted, unknown.space) == 0)
      wanted.push_back(unknown.space);
  }
  return wanted;
}

/// The volumes, less those of any points on an axis of symmetry, where equations divide by 0.
Slab volumes_off_axis(const Geometry& geometry, const Point& lengths) {
  Slab volumes(geometry.comm(), geometry.volumes().shape());
  volumes.assign(geometry.volumes());
  const int radial = geometry.resolved().metric().curved_direction;
  for (Index p = 0; p < volumes.size(); ++p) {
    if (geometry.resolved().in_space(geometry.position(p)).at(radial) < 1e-4 * lengths.at(radial))
      volumes.values()[p] = 0;
  }
  return volumes;
}

}  // namespace

FrameMeter::FrameMeter(const Problem& problem, const Geometry& geometry)
    : problem_(problem),
      geometry_(geometry),
      coordinate_rounding_(find_coordinate_rounding(geometry)) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const std::vector<Orders> derivatives = derivatives_in_space(problem, resolved);
  const bool is_on_faces = resolved.grid.location == Location::faces;
  samplings_.emplace_back(geometry, -1, derivatives, problem.neumann && !is_on_faces);
  if (!is_on_faces) return;
  for (const int axis : resolved.xyz_order())
    samplings_.emplace_back(geometry, axis, derivatives, problem.neumann.has_value());
}

double FrameMeter::values_per_point(const Problem& problem, const ResolvedGeometry& geometry) {
  const double frames = problem.time_order == 0 ? 1 : stencil_width(problem.time_order) + 1;
  const auto unknowns = static_cast<double>(problem.unknowns.size());
  const auto equations = static_cast<double>(problem.equations.size());
  // The overhead is the positions, the volumes, and the temporaries of a derivative.
  // On faces, each component has positions of its own.
  const double overhead = geometry.grid.location == Location::faces ? 20 : 10;
  // The frames round the current one are held as they were read, with a mask, and as histories.
  // A history has two more arrays, each unknown up to five, and each equation two.
  return 2 * (frames + 1) * (problem.components() + 1) + 5 * unknowns + 2 * equations + overhead +
         differences_values_per_point(geometry, unknowns + geometry.dimension);
}

const Sampling& FrameMeter::sampling(int component) const {
  return samplings_[component + 1 < std::ssize(samplings_) ? component + 1 : 0];
}

Slab FrameMeter::marks(const FrameValues& frame, int component) const {
  const ResolvedGeometry& resolved = geometry_.resolved();
  const bool has_own_obstacles = frame.mask != nullptr || frame.solid != nullptr;
  Slab result(geometry_.comm(), resolved.scalar_shape());
  for (Index p = 0; p < result.size(); ++p) {
    const bool is_active = has_own_obstacles
                               ? resolved.state_at(p, frame.mask, frame.solid) == CellState::fluid
                               : geometry_.is_active(p);
    if (!is_active) result.values()[p] = std::nan("");
  }
  if (const int axis = sampling(component).face_axis; axis >= 0)
    return marks_on_faces(resolved.grid, axis, result);
  return result;
}

Slab FrameMeter::counted_values(const FrameValues& frame, int component) const {
  const std::span<const double> stored = frame.components[component]->values();
  Slab result = marks(frame, component);
  for (Index p = 0; p < result.size(); ++p)
    result.values()[p] += std::isfinite(stored[p]) ? stored[p] : std::nan("");
  return result;
}

History FrameMeter::gather_history(const Series& series, Index time, int component,
                                   const Storage& storage, Extent& extent) const {
  const int order = component < problem_.components() ? problem_.time_order : 0;
  const Range used = history_range(time, std::ssize(series.times), order);
  History history{.times = {series.times.begin() + used.begin, series.times.begin() + used.end},
                  .now = time - used.begin,
                  .misplacement = Slab(geometry_.comm(), geometry_.resolved().scalar_shape())};
  Extent nearby;
  for (Index t = used.begin; t < used.end; ++t) {
    Extent own;
    history.values.push_back(counted_values(series.frame(t), component));
    for (const double value : history.values.back().values()) own.add({value, value});
    nearby.add(own);
    if (t == time) extent = own.over_all_ranks(geometry_.comm());
  }
  nearby = nearby.over_all_ranks(geometry_.comm());
  history.middle = extent.low + extent.width() / 2;
  history.rounding = storage.field[component].bound(nearby);
  const Extent times{history.times.front(), history.times.back()};
  history.time_rounding = std::max(time_rounding_, storage.time_precision * times.magnitude() / 2);
  history.jolt = find_jolt(history);
  try_unrounded_times(used, history);
  inspect_frame(sampling(component), storage, extent, history);
  return history;
}

void FrameMeter::try_unrounded_times(Range used, History& history) const {
  if (!unrounded_times_ || !history.jolt) return;
  const std::vector<double> stored =
      std::exchange(history.times,
                    {unrounded_times_->begin() + used.begin, unrounded_times_->begin() + used.end});
  std::optional<Slab> jolt = find_jolt(history);
  if (!jolt || !(spread_of(*jolt).rms < spread_of(*history.jolt).rms / 2)) {
    history.times = stored;
    return;
  }
  history.jolt = std::move(jolt);
  // Only the length of the whole sample is then in doubt, and a step has its share of that.
  history.time_rounding /= static_cast<double>(times_.size() - 1);
}

void FrameMeter::inspect_frame(const Sampling& sampled, const Storage& storage,
                               const Extent& extent, History& history) const {
  const Slab& now = history.values[history.now];
  double harmless = harmless_roughness(history.rounding, extent.magnitude());
  Slab& misplacement = history.misplacement;
  Differences& differences = *sampled.differences;
  for (int c = 0; c < geometry_.resolved().dimension; ++c) {
    const int d = geometry_.resolved().direction(c);
    const double length = differences.lengths.at(d);
    const double rounding = std::max(
        coordinate_rounding_.at(d), storage.coordinate_precision * differences.remoteness * length);
    history.length_errors.at(d) = 4 * rounding / length;
    // Slopes are worth taking only if the coordinates are coarser than float64.
    std::optional<Slab> slopes;
    if (rounding > 1e-12 * length) {
      slopes.emplace(now.comm(), now.shape()).assign(now);
      differences.apply(once_along(d), Differences::Rule::fine, *slopes);
    }
    for (Index p = 0; p < misplacement.size(); ++p) {
      const double slope = slopes ? slopes->values()[p] : std::nan("");
      misplacement.values()[p] +=
          rounding * (std::isnan(slope) ? extent.width() / length : std::abs(slope));
    }
  }
  harmless += 2 * spread_of(misplacement).rms;
  history.roughness = sampled.noise_filter->roughness(now, harmless);
}

void FrameMeter::compare(const History& history, int component, bool is_first_frame,
                         const Slab* reference, double reference_noise,
                         ComponentFigures& figures) const {
  using vector3::operator+;
  const Slab& now = history.values[history.now];
  const double time = history.times[history.now];
  const Sampling& sampled = sampling(component);
  // Volumes and misplacements belong to the cells, so faces all weigh and err alike.
  const bool is_on_faces = sampled.face_axis >= 0;
  const std::span<const double> volumes = geometry_.volumes().values();
  const auto weight = [&](Index p) { return is_on_faces ? 1 : volumes[p]; };
  const double misplacement = is_on_faces ? 2 * spread_of(history.misplacement).rms : 0;
  std::array<MisfitSum, condition_names.size()> sums;
  auto& [initial_sum, boundary_sum, reference_sum, neumann_sum] = sums;
  const auto errors_at = [&](Index p, double gain = 1) {
    FloorParts errors;
    errors[Limit::values] = gain * history.rounding;
    errors[Limit::coordinates] =
        gain * (is_on_faces ? misplacement : history.misplacement.values()[p]);
    return errors;
  };
  if (!problem_.initial.empty() && is_first_frame) {
    for (Index p = 0; p < now.size(); ++p) {
      initial_sum.add(now.values()[p], problem_.initial[component](sampled.positions[p], time),
                      weight(p), errors_at(p));
    }
  }
  if (!problem_.boundary.empty()) {
    const Statement& condition = problem_.boundary[component];
    for (const SideValue& side : sampled.differences->on_sides(now)) {
      const Point place = sampled.positions[side.point] + side.offset;
      const double target = condition(place, time);
      FloorParts errors = errors_at(side.point, side.gain);
      errors[Limit::points] =
          std::fdim(side.error, noise_in_side_error * side.gain * history.roughness.noise);
      errors[Limit::times] = std::abs(condition(place, time + time_rounding_) - target);
      boundary_sum.add(side.value, target, 1, errors);
    }
  }
  for (Index p = 0; reference != nullptr && p < now.size(); ++p) {
    const double target = reference->values()[p];
    if (std::isnan(target)) continue;
    FloorParts errors;
    errors[Limit::values] = history.rounding + reference_noise;
    reference_sum.add(now.values()[p], target, weight(p), errors);
  }
  if (sampled.neumann) {
    const auto condition = [&](const Point& place, const Point& normal, double at) {
      return (*problem_.neumann)(component, place, normal, at);
    };
    sampled.neumann->compare(history, figures.values.magnitude(), condition, neumann_sum);
  }
  Extent slopes;  // They are no values, and so no part of the amplitude.
  for (std::size_t k = 0; k < sums.size(); ++k) {
    figures.misfits.at(k) = sums.at(k).finish(geometry_.comm(), {condition_names.at(k)},
                                              k == neumann_condition ? slopes : figures.targets);
  }
}

void FrameMeter::measure_residuals(const std::vector<History>& histories,
                                   const std::vector<Extent>& extents,
                                   FrameMeasures& measures) const {
  FrameFigures& figures = measures.figures;
  std::vector<Estimate> estimates;
  for (const Unknown& unknown : problem_.unknowns) {
    estimates.push_back(
        estimate(unknown, histories[unknown.component], *sampling(unknown.component).differences));
    const double magnitude = extents[unknown.component].magnitude();
    double& unit = estimates.back().unit;
    unit = (magnitude > 0 ? magnitude : 1) / std::pow(figures.step, unknown.time);
    for (int d = 0; d < 3; ++d) unit /= std::pow(figures.lengths.at(d), unknown.space.at(d));
  }
  const double time = histories[0].times[histories[0].now];
  std::optional<Slab> off_axis;
  if (problem_.words.radius != 0) off_axis = volumes_off_axis(geometry_, figures.lengths);
  for (const Statement& equation : problem_.equations) {
    std::vector<const Estimate*> used;
    for (const Unknown& unknown : equation.unknowns()) {
      used.push_back(
          &estimates[std::ranges::find(problem_.unknowns, unknown) - problem_.unknowns.begin()]);
    }
    Residual residual = measure_residual(
        [&](Index p, std::span<const double> at) {
          return equation(samplings_[0].positions[p], time, at);
        },
        equation.unknowns(), used, off_axis ? *off_axis : geometry_.volumes());
    figures.residuals.push_back(std::move(residual.sizes));
    measures.residuals.push_back(std::move(residual.values));
    measures.floors.push_back(std::move(residual.floor));
  }
}

Peak FrameMeter::blank_region(const Field& residuals) {
  if (!blank_region_ && geometry_.states() != nullptr) {
    // The sum is NaN wherever any equation has no residual.
    Slab sum(geometry_.comm(), geometry_.resolved().scalar_shape());
    for (const Slab& residual : residuals) sum.add(1, residual);
    blank_region_ = find_blank_region(geometry_, sum);
  }
  return blank_region_.value_or(Peak{});
}

FrameMeasures FrameMeter::measure(const Series& series, Index time,
                                  const std::vector<const Slab*>& reference,
                                  const Storage& storage) {
  FrameMeasures measures;
  FrameFigures& figures = measures.figures;
  figures.lengths = samplings_[0].differences->lengths;
  if (!series.has_same_times && !std::ranges::equal(series.times, times_)) {
    times_.assign(series.times.begin(), series.times.end());
    time_rounding_ = time_rounding(times_);
    unrounded_times_ = unrounded_times(times_);
  }
  const Index later = std::min(time + 1, std::ssize(series.times) - 1);
  if (later > 0) figures.step = series.times[later] - series.times[later - 1];

  std::vector<History> histories;
  std::vector<Extent> extents(problem_.components() + problem_.words.forcings.size());
  for (int c = 0; c < std::ssize(extents); ++c) {
    const History& history =
        histories.emplace_back(gather_history(series, time, c, storage, extents[c]));
    const auto count_nan = [](const Slab& slab) {
      return std::ranges::count_if(slab.values(), [](double value) { return std::isnan(value); });
    };
    const double bad_values = geometry_.comm().sum(static_cast<double>(
        count_nan(history.values[history.now]) - count_nan(marks(series.frame(time), c))));
    if (c >= problem_.components()) {
      if (bad_values == 0) continue;
      refuse("{} '{}' is not finite at some points of frame {}. Repair it, or mask those points",
             Option{"forcing"}, problem_.words.forcings[c - problem_.components()], time);
    }
    figures.bad_values += bad_values;
    figures.components.push_back({.values = extents[c], .noise = history.roughness.noise});
    const Slab* data = reference.empty() ? nullptr : reference[c];
    const double data_noise = reference.empty() ? 0 : storage.reference[c].bound(extents[c]);
    compare(history, c, time == 0, data, data_noise, figures.components.back());
  }
  measure_residuals(histories, extents, measures);
  figures.blank_region = blank_region(measures.residuals);
  for (int c = 0; c < problem_.components(); ++c) {
    Slab& values = measures.values.emplace_back(std::move(histories[c].values[histories[c].now]));
    sampling(c).differences->apply({}, Differences::Rule::fine, values);
  }
  return measures;
}

}  // namespace divfree::pde
