#include "divfree/enforce/values/value_enforcer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/enforce/values/active_values.hpp"

namespace divfree {
namespace {

/// The blends add a few hundred roundings of float64, so a smaller relative error is no miss.
constexpr double blend_rounding = 1e-13;

/// Passes over NaN. Collective.
double largest_counted(const Field& field) {
  double largest = 0;
  for (const Slab& component : field) {
    for (const double value : component.values()) largest = std::max(largest, std::abs(value));
  }
  return field[0].comm().max(largest);
}

}  // namespace

ValueEnforcer::ValueEnforcer(const Geometry& geometry, ValueConditions conditions)
    : geometry_(geometry.resolved()),
      conditions_(std::move(conditions)),
      locations_(geometry, conditions_.components(), conditions_.is_vector()),
      marks_(inactive_marks(geometry, conditions_.components())) {
  const std::vector<Symmetry>& group = conditions_.group();
  const ImageMap image = group.size() > 1 ? make_image_map(geometry, locations_) : ImageMap();
  symmetriser_.emplace(locations_, group, image);
  const BlendOptions options{.has_boundary = conditions_.has_boundary(),
                             .width = conditions_.blend()};
  blend_ = make_side_blend(geometry, locations_, group, image, options);
  if (conditions_.has_neumann())
    slopes_ = make_slope_blend(geometry, locations_, marks_, group, options);
  const Formula zero = [](int /*component*/, const Point& /*point*/) { return 0.0; };
  lacks_side_ = conditions_.has_boundary() && blend_->measure(marks_, zero).prescribed_values == 0;
}

double ValueEnforcer::values_per_point(const ResolvedGeometry& geometry,
                                       const ValueConditions& conditions) {
  // Each component has its marks, its first frame and its means, and each image of it has a
  // position, a slot and a value.
  const double per_component = 3 + 3 * static_cast<double>(conditions.group().size() - 1);
  // The overhead is the volumes, the obstacles and the symmetriser's temporaries.
  constexpr double overhead = 6;
  // Shepard interpolation has 17 weights for a point, each with its row and its column.
  const double weights = geometry.mesh || geometry.mask_edge == Side::fixed ? 51 : 0;
  // The blends of a normal derivative have about twice as many in all.
  return conditions.components() * per_component + overhead +
         weights * (conditions.has_neumann() ? 3 : 1);
}

template <class Visit>
void ValueEnforcer::for_each_initial(const Field& field, const FrameTime& time,
                                     const Visit& visit) const {
  const Formula initial = conditions_.initial_at(time.first);
  locations_.comm().fail_together([&] {
    for (int c = 0; c < locations_.components(); ++c) {
      const Index begin = locations_.own(c).begin;
      for (Index p = 0; p < field[c].size(); ++p) {
        if (std::isfinite(field[c].values()[p]))
          visit(c, p, finite_value(initial, c, locations_.point(c, begin + p), "initial"));
      }
    }
  });
}

void ValueEnforcer::correct(Field& field, const FrameSetting& setting) const {
  if (lacks_side_) {
    refuse(
        "{} has no value to act on: no value counts on the sides that it is for. Drop it, or pass "
        "{} for the edge of a mask",
        Option{"boundary"}, Option{"bc", "mask=fixed"});
  }
  if (slopes_ && !slopes_->has_sites) {
    refuse("{} has no value to act on: too few count beside the sides that it is for. Drop it",
           Option{"neumann"});
  }
  const double weight = conditions_.initial_weight(setting.time);
  if (weight > 0 && setting.time.index == 0) {
    for_each_initial(field, setting.time,
                     [&](int c, Index p, double value) { field[c].values()[p] = value; });
    return;
  }
  if (weight > 0 && setting.first != nullptr) {
    const Field& first = *setting.first;
    for_each_initial(first, setting.time, [&](int c, Index p, double value) {
      field[c].values()[p] += weight * (value - first[c].values()[p]);
    });
  }
  // The blend makes the side values symmetric. The field's images then have the same side values,
  // and so has their mean.
  blend_->apply(field, conditions_.boundary_at(setting.time.now));
  if (slopes_) slopes_->apply(field, conditions_.neumann_at(setting.time.now));
  symmetriser_->apply(field);
}

void ValueEnforcer::apply(Field& field, const FrameSetting& setting) const {
  if (!geometry_.is_whole_box()) blank(field, marks_);
  correct(field, setting);
}

Departure ValueEnforcer::measure_initial(const Field& field, const FrameTime& time) const {
  std::vector<Departure> own(locations_.components());
  for_each_initial(field, time, [&](int c, Index p, double value) {
    own[c].include(value - field[c].values()[p],
                   [&] { return locations_.point(c, locations_.own(c).begin + p); });
  });
  Departure result;
  for (const Departure& of_component : own) result.merge(locations_.comm(), of_component);
  return result;
}

ByValueCondition<Departure> ValueEnforcer::measure(const Field& field,
                                                   const FrameTime& time) const {
  const SideDepartures sides = blend_->measure(field, conditions_.boundary_at(time.now));
  const bool is_initial = conditions_.has_initial() && time.index == 0;
  ByValueCondition<Departure> all{
      is_initial ? measure_initial(field, time) : Departure{}, symmetriser_->measure(field),
      sides.boundary, sides.periodic,
      slopes_ ? slopes_->measure(field, conditions_.neumann_at(time.now)) : Departure{}};
  for (Departure& departure : all) departure.place = geometry_.in_space(departure.place);
  return all;
}

void ValueEnforcer::measure_change(const Field& input, const Field& result, double scale,
                                   ValueFigures& figures) const {
  if (scale == 0) return;
  // Dividing by the scale keeps the squares from overflowing.
  std::array<double, 2> squares{};
  auto& [of_change, of_input] = squares;
  double largest = 0;
  for (std::size_t c = 0; c < input.size(); ++c) {
    for (Index p = 0; p < input[c].size(); ++p) {
      if (std::isnan(marks_[c].values()[p])) continue;
      const double given = input[c].values()[p];
      const double change = result[c].values()[p] - given;
      largest = std::isfinite(change) ? std::max(largest, std::abs(change)) : INFINITY;
      of_change += (change / scale) * (change / scale);
      of_input += (given / scale) * (given / scale);
    }
  }
  locations_.comm().sum_each(squares);
  figures.largest_change = locations_.comm().max(largest);
  figures.distance = scale * std::sqrt(of_change);
  figures.norm = of_input > 0 ? scale * std::sqrt(of_input) : figures.distance;
}

ValueFigures ValueEnforcer::apply_and_measure(const Field& input, Field& result,
                                              const FrameSetting& setting,
                                              const ResultType& type) const {
  const FrameTime& time = setting.time;
  assign(result, input);
  if (!geometry_.is_whole_box()) blank(result, marks_);
  ValueFigures figures{.before = measure(result, time),
                       .lacks_start = time.index > 0 && conditions_.initial_weight(time) > 0 &&
                                      setting.first == nullptr};
  if (setting.stands_for_first && setting.first != nullptr)
    figures.before[0] = measure_initial(*setting.first, time);
  const double input_scale = largest_counted(result);

  correct(result, setting);
  if (type.round) type.round(result);

  figures.after = measure(result, time);
  const double scale = std::max(input_scale, largest_counted(result));
  measure_change(input, result, scale, figures);
  figures.rounding = std::max(2 * type.precision, blend_rounding) * (scale + type.offset);
  if (slopes_) figures.slope_rounding = slopes_->gain * figures.rounding;
  return figures;
}

}  // namespace divfree
