#include "divfree/enforce/values/value_conditions.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"
#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {
namespace {

std::optional<Expression> parse_values(const std::string& text, const Option& option,
                                       const ResolvedGeometry& geometry,
                                       const ValueFieldOutline& field) {
  if (text.empty()) return std::nullopt;
  Expression expression(text, option.spelt(), Expression::Variables::xyzt);
  const Index entries = std::ssize(expression.evaluate());
  if (entries != 1 && entries != field.components) {
    refuse("{} '{}' has {} entries, and the field has {}. Give one, or one for each component",
           option, text, entries, field.components);
  }
  for (const char letter : {'x', 'y', 'z'}) {
    if (!expression.uses(letter) || geometry.letters().find(letter) != std::string::npos) continue;
    refuse("{} '{}' uses {}, and the field has no such axis. Check {}", option, text, letter,
           Option{"axes"});
  }
  if (expression.uses('t') && !field.times_known) {
    refuse("{} '{}' uses t, and the times are unknown. Pass {} or {}", option, text, Option{"dt"},
           Option{"time"});
  }
  return expression;
}

std::vector<Symmetry> parse_group(const std::string& text, const ResolvedGeometry& geometry) {
  std::vector<Symmetry> generators;
  for (const std::string& entry : text.empty() ? std::vector<std::string>() : split_list(text)) {
    const std::size_t equals = entry.find('=');
    const Symmetry in_space = parse_symmetry(
        entry.substr(0, equals), equals == std::string::npos ? "even" : entry.substr(equals + 1),
        geometry.letters());
    // A sphere has a mirror in its equator, but a radius has none.
    const Metric& metric = geometry.metric();
    if (const int s = metric.curved_direction;
        s >= 0 &&
        (in_space.from.at(s) != s || (metric.is_axisymmetric() && in_space.flip.at(s) < 0))) {
      refuse("{} names '{}', which is no symmetry of these curved coordinates. Drop it",
             Option{"symmetry"}, entry);
    }
    generators.push_back(geometry.mesh ? in_space.in_axes(geometry.mesh->directions) : in_space);
  }
  return generate_group(generators);
}

double part_of_whole(double part, const Option& option) {
  if (!(part > 0 && part <= 1))
    refuse("{} {} is no part of the whole. Give a number above 0 and at most 1", option, part);
  return part;
}

}  // namespace

ValueConditions::ValueConditions(const ValueSpec& spec, ResolvedGeometry geometry,
                                 const ValueFieldOutline& field)
    : geometry_(std::move(geometry)),
      boundary_(parse_values(spec.boundary, {"boundary"}, geometry_, field)),
      initial_(parse_values(spec.initial, {"initial"}, geometry_, field)),
      group_(parse_group(spec.symmetry, geometry_)),
      held_order_(field.components),
      blend_(part_of_whole(spec.blend, {"blend"})),
      blend_time_(part_of_whole(spec.blend_time, {"blend-time"})) {
  std::iota(held_order_.begin(), held_order_.end(), 0);
  if (field.components == geometry_.dimension && field.components > 1) {
    held_order_ = geometry_.xyz_order();
    is_vector_ = !spec.scalars;
  }
  if (!spec.neumann.empty()) neumann_.emplace(spec.neumann, geometry_, field.components);
  require_meaning(spec, field);
}

void ValueConditions::require_meaning(const ValueSpec& spec, const ValueFieldOutline& field) const {
  const bool is_on_faces = geometry_.grid.location == Location::faces;
  const Option boundary{"boundary"};
  if (is_on_faces && !is_vector_) {
    refuse("values on faces are the components of a vector, and these are scalars. Use {} or nodes",
           Option{"location", "centres"});
  }
  if (geometry_.mask_edge == Side::fixed && (!boundary_ || is_on_faces)) {
    refuse("{} needs {}, and values on a grid's nodes or centres. Give those, or drop it",
           Option{"bc", "mask=fixed"}, boundary);
  }
  if (boundary_ && !has_side_for_values(geometry_)) {
    refuse("{} has no side to act on, since all are periodic. Drop it, or change {}", boundary,
           Option{"bc"});
  }
  if (neumann_) require_neumann_sides(geometry_, has_boundary());
  if (neumann_ && neumann_->uses("t") && !field.times_known) {
    refuse("{} '{}' uses t, and the times are unknown. Pass {} or {}", Option{"neumann"},
           spec.neumann, Option{"dt"}, Option{"time"});
  }
  if (initial_ && !field.has_time_axis) {
    refuse(
        "{} would replace the whole field, which has no time axis. Name one t in {}, or give a "
        "series of frames",
        Option{"initial"}, Option{"axes"});
  }
  if (group_.size() > 1 && !spec.scalars && geometry_.dimension > 1 &&
      field.components > geometry_.dimension) {
    refuse(
        "there are more components than axes, and nothing says which of them form a vector. Give "
        "those in a run of their own, or pass {} if none do",
        Option{"scalars", "true"});
  }
  if (std::ranges::count(asked(), true) > 0) return;
  if (!geometry_.mesh && geometry_.has_side(Side::periodic)) {
    refuse(
        "the ends of the periodic axes are taken as distinct points, so there is nothing to "
        "enforce. If the last repeats the first, pass {}",
        Option{"endpoint", "repeated"});
  }
  refuse("there is nothing to enforce. Pass {}, {}, {}, {} or {}", boundary, Option{"neumann"},
         Option{"initial"}, Option{"symmetry"}, Option{"bc", "x=periodic"});
}

ByValueCondition<bool> ValueConditions::asked() const {
  bool joins_ends = geometry_.mesh && geometry_.has_side(Side::periodic) &&
                    geometry_.grid.location == Location::nodes;
  for (int a = 0; a < geometry_.grid.dimension(); ++a)
    joins_ends = joins_ends || repeats_end(geometry_.grid, a, a);
  return {has_initial(), group_.size() > 1, has_boundary(), joins_ends, has_neumann()};
}

double ValueConditions::initial_weight(const FrameTime& time) const {
  if (!initial_) return 0;
  if (time.index == 0) return 1;
  return fade((time.now - time.first) / (blend_time_ * (time.last - time.first)));
}

Stencil ValueConditions::initial_factor(const std::vector<double>& times) const {
  std::vector<Stencil::Entry> entries;
  for (Index t = 0; t < std::ssize(times); ++t) {
    const double weight = initial_weight({t, times[t], times.front(), times.back()});
    entries.insert(entries.end(), {{t, t, 1}, {t, 0, -weight}});
  }
  return {std::ssize(times), std::ssize(times), std::move(entries)};
}

SlopeFormula ValueConditions::neumann_at(double time) const {
  return [this, time](int component, const Point& place, const Point& normal) {
    const auto given = std::ranges::find(held_order_, component) - held_order_.begin();
    return (*neumann_)(static_cast<int>(given), geometry_.in_space(place),
                       geometry_.in_space(normal), time);
  };
}

Formula ValueConditions::formula_at(const std::optional<Expression>& values, double time) const {
  if (!values) return {};
  return [this, &values, time](int component, const Point& point) {
    const std::span<const double> entries = values->evaluate(geometry_.in_space(point), time);
    if (entries.size() == 1) return entries[0];
    return entries[std::ranges::find(held_order_, component) - held_order_.begin()];
  };
}

}  // namespace divfree
