#include "divfree/check/pde/problem.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/check/pde/presets.hpp"
#include "divfree/enforce/values/prescribed_sides.hpp"

namespace divfree::pde {
namespace {

/// Past these orders, the stencils of a grid and the fits of a mesh give mostly noise.
constexpr int highest_order_along_axis = 4;
constexpr int highest_order_on_mesh = 2;

std::vector<Statement> values_for_each_component(const std::string& text, const Option& option,
                                                 const Vocabulary& words) {
  std::vector<Statement> statements;
  if (text.empty()) return statements;
  const std::vector<std::string> entries = split_list(text);
  if (entries.size() != 1 && entries.size() != words.labels.size()) {
    refuse("{} '{}' has {} entries. Give one, or one for each of: {}", option, text, entries.size(),
           fmt::join(words.labels, ", "));
  }
  for (std::size_t c = 0; c < words.labels.size(); ++c)
    statements.push_back(Statement::values(entries[c % entries.size()], option, words));
  return statements;
}

/// Refuses a forcing that the check would pass over, or differentiate in time.
void require_used_forcings(const Problem& problem) {
  int number = problem.components();
  for (const std::string& name : problem.words.forcings) {
    if (std::ranges::count(problem.unknowns, number, &Unknown::component) == 0) {
      refuse(
          "no equation uses {} '{}'. Write it into {}. Presets take f, or fx, fy and fz for a "
          "velocity",
          Option{"forcing"}, name, Option{"equation"});
    }
    for (const Unknown& unknown : problem.unknowns) {
      if (unknown.component != number || unknown.time == 0) continue;
      refuse("{} differentiates the forcing '{}' in time. Give that derivative as a forcing",
             Option{"equation"}, name);
    }
    ++number;
  }
}

void require_staggered_vector(const ResolvedGeometry& geometry, int components) {
  if (components != geometry.dimension || components == 1) {
    refuse(
        "values on faces are the components of a vector in 2-D or 3-D, and the field has {}. "
        "Use {} or nodes, or give a pressure as {}",
        components, Option{"location", "centres"}, Option{"forcing", "p=NAME"});
  }
  if (geometry.mask_edge == Side::fixed)
    refuse("{} needs values on nodes or centres, not on faces. Drop it",
           Option{"bc", "mask=fixed"});
}

}  // namespace

void require_derivative(const Unknown& unknown, const ResolvedGeometry& geometry,
                        Index time_count) {
  const Option equation{"equation"};
  for (const char letter : {'x', 'y', 'z'}) {
    if (unknown.space.at(letter - 'x') > 0 &&
        geometry.letters().find(letter) == std::string::npos) {
      refuse("{} differentiates along {}, which the field lacks. Check it and {}", equation, letter,
             Option{"axes"});
    }
  }
  if (geometry.mesh && total(unknown.space) > highest_order_on_mesh) {
    refuse(
        "{} has a derivative of order {} in space, and meshes give at most {}. Store a lower "
        "derivative as a further component",
        equation, total(unknown.space), highest_order_on_mesh);
  }
  if (std::max(std::ranges::max(unknown.space), unknown.time) > highest_order_along_axis) {
    refuse(
        "{} differentiates more than {} times along one axis. Store a lower derivative as a "
        "further component",
        equation, highest_order_along_axis);
  }
  for (const Axis& axis : geometry.grid.axes) {
    if (axis.size() > unknown.space.at(axis.direction())) continue;
    refuse("axis {} has {} points, too few for a derivative of order {}. Store more", axis.letter(),
           axis.size(), unknown.space.at(axis.direction()));
  }
  if (time_count <= unknown.time) {
    refuse(
        "{} has a derivative in time, which needs at least {} frames. Mark the time axis as t in "
        "{}, or give a longer series",
        equation, unknown.time + 1, Option{"axes"});
  }
}

Problem::Problem(const ProblemSpec& spec, const ResolvedGeometry& geometry,
                 const FieldOutline& field)
    : words(geometry, field.component_names, spec.parameters, spec.forcings),
      initial(values_for_each_component(spec.initial, {"initial"}, words)),
      boundary(values_for_each_component(spec.boundary, {"boundary"}, words)),
      has_reference(spec.has_reference),
      tolerance(spec.tolerance) {
  if (tolerance && !(std::isfinite(*tolerance) && *tolerance >= 0))
    refuse("{} {} is no tolerance. Give a finite number, at least 0", Option{"tol"}, *tolerance);
  if (geometry.metric().is_sphere()) {
    refuse(
        "the field lies on a sphere, and equations are checked only in Cartesian and axisymmetric "
        "coordinates. To write the sphere's terms out yourself, in degrees, pass {}",
        Option{"geometry", "cartesian"});
  }
  const bool has_condition =
      !initial.empty() || !boundary.empty() || has_reference || !spec.neumann.empty();
  if (spec.equation.empty() && !has_condition) {
    refuse("nothing says what the field should obey. Pass {} with an expression, or {}",
           Option{"equation"}, preset_names);
  }
  const bool is_steady = field.time_count == 1;
  const std::vector<std::string> entries =
      spec.equation.empty() ? std::vector<std::string>() : split_list(spec.equation);
  for (const std::string& entry : entries) {
    std::vector<std::string> texts = expand_preset(entry, words, is_steady);
    is_steady_preset = is_steady_preset || (is_steady && !texts.empty());
    if (texts.empty()) texts = {entry};
    for (const std::string& text : texts) equations.push_back(Statement::equation(text, words));
  }
  for (const Statement& equation : equations) {
    for (const Unknown& unknown : equation.unknowns()) {
      if (std::ranges::count(unknowns, unknown) == 0) unknowns.push_back(unknown);
      time_order = std::max(time_order, unknown.time);
    }
  }
  require_used_forcings(*this);
  if (!spec.neumann.empty()) neumann.emplace(spec.neumann, geometry, components(), spec.parameters);
}

bool Problem::fits(const ResolvedGeometry& geometry, const FieldOutline& field) const {
  return geometry.letters() == words.letters &&
         field.component_names.size() == words.labels.size() &&
         !(is_steady_preset && field.time_count > 1);
}

void Problem::require_checkable(const ResolvedGeometry& geometry, const FieldOutline& field) const {
  if (geometry.grid.location == Location::faces) require_staggered_vector(geometry, components());
  if (neumann) require_neumann_sides(geometry, !boundary.empty());
  for (const Unknown& unknown : unknowns) require_derivative(unknown, geometry, field.time_count);
  if (!field.times_known && field.time_count > 1 && (time_order > 0 || uses("t"))) {
    refuse("the check depends on time, and nothing gives the times. Pass {} or {}", Option{"dt"},
           Option{"time"});
  }
  if (!boundary.empty() && !has_side_for_values(geometry)) {
    refuse("{} has no side to apply to, since every axis is periodic. Drop it", Option{"boundary"});
  }
}

void Problem::require_start(Index first_time) const {
  if (initial.empty() || first_time == 0) return;
  refuse("{} applies to frame 0, which {} leaves out. Drop one of the two", Option{"initial"},
         Option{"frames"});
}

bool Problem::uses(const std::string& name) const {
  const auto has_name = [&](const Statement& statement) { return statement.uses(name); };
  return std::ranges::any_of(equations, has_name) || std::ranges::any_of(initial, has_name) ||
         std::ranges::any_of(boundary, has_name) || (neumann && neumann->uses(name));
}

std::vector<std::string> Problem::notes() const {
  if (!is_steady_preset) return {};
  return {"there is one time, so the field is taken as steady"};
}

}  // namespace divfree::pde
