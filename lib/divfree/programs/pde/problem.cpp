#include "divfree/programs/pde/problem.hpp"

#include <fmt/ranges.h>

#include "divfree/base/option_text.hpp"
#include "divfree/programs/common/series.hpp"
#include "divfree/programs/pde/presets.hpp"

namespace divfree::pde {
namespace {

constexpr std::string_view preset_names = "heat, advection, burgers, continuity or navier-stokes";

std::string as_difference(const std::string& text) {
  const std::size_t equals = OpenExpression::find_equals(text);
  if (equals == std::string::npos) return text;
  return fmt::format("{}-({})", text.substr(0, equals), text.substr(equals + 1));
}

Index series_length(const InputField& input) { return series_of(input).back()->frames().times.end; }

std::vector<Statement> per_component(const std::string& text, std::string_view option,
                                     const Vocabulary& words) {
  std::vector<Statement> statements;
  if (text.empty()) return statements;
  const std::vector<std::string> entries = split_list(text);
  if (entries.size() != 1 && entries.size() != words.labels.size()) {
    refuse("{} '{}' has {} entries. Give one, or one for each of: {}", option, text, entries.size(),
           fmt::join(words.labels, ", "));
  }
  for (std::size_t c = 0; c < words.labels.size(); ++c)
    statements.emplace_back(entries[c % entries.size()], option, words, false);
  return statements;
}

void require_derivative(const Unknown& unknown, const InputField& input,
                        const std::string& letters) {
  const FieldSpec& spec = input.spec;
  for (int d = 0; d < 3; ++d) {
    const char letter = static_cast<char>('x' + d);
    if (unknown.space.at(d) > 0 && letters.find(letter) == std::string::npos) {
      refuse("--equation differentiates along {}, which the field lacks. Check it and --axes",
             letter);
    }
  }
  if (spec.geometry.mesh && total(unknown.space) > 2) {
    refuse(
        "--equation has a derivative of order {} in space, and meshes give at most 2. Store a "
        "lower derivative as a further component",
        total(unknown.space));
  }
  if (std::max(std::ranges::max(unknown.space), unknown.time) > 4) {
    refuse(
        "--equation differentiates more than 4 times along one axis. Store a lower derivative as a "
        "further component");
  }
  for (const Axis& axis : spec.geometry.grid.axes) {
    if (axis.size() > unknown.space.at(axis.direction())) continue;
    refuse("axis {} has {} points, too few for a derivative of order {}. Store more", axis.letter(),
           axis.size(), unknown.space.at(axis.direction()));
  }
  if (series_length(input) <= unknown.time) {
    refuse(
        "--equation has a derivative in time, which needs at least {} frames. Mark the time axis "
        "as t in --axes, or give the files of a series",
        unknown.time + 1);
  }
}

}  // namespace

Statement::Statement(const std::string& text, std::string_view option, const Vocabulary& words,
                     bool is_equation)
    : text_(text), expression_(is_equation ? as_difference(text) : text, option) {
  for (std::size_t place = 0; place < expression_.names().size(); ++place) {
    const std::string& name = expression_.names()[place];
    const std::optional<Unknown> unknown = words.unknown(name);
    if (name.size() == 1 && name.find_first_of("xyzt") == 0) {
      coordinate_places_.emplace_back(place, name == "t" ? 3 : name[0] - 'x');
    } else if (words.parameters.contains(name)) {
      expression_.values()[place] = words.parameters.at(name);
    } else if (unknown && is_equation) {
      unknowns_.push_back(*unknown);
      unknown_places_.push_back(place);
    } else if (unknown) {
      refuse("{} '{}' uses the field itself. Write the values in x, y, z and t", option, text);
    } else if (is_equation && name == text) {
      refuse("--equation '{}' is no preset. Use {}, or an expression such as u_t-alpha*u_xx", text,
             preset_names);
    } else {
      refuse("{0} '{1}' uses '{2}', which has no value. Pass --param {2}=VALUE; the field is {3}",
             option, text, name, fmt::join(words.labels, ", "));
    }
  }
  if (is_equation && unknowns_.empty()) {
    refuse(
        "--equation '{}' does not involve the field. Write it in {} and derivatives such as {}_{}",
        text, fmt::join(words.labels, ", "), words.labels[0], words.letters[0]);
  }
}

bool Statement::uses(const std::string& name) const {
  return std::ranges::count(expression_.names(), name) > 0;
}

double Statement::operator()(const Point& point, double time,
                             std::span<const double> unknowns) const {
  const std::span<double> values = expression_.values();
  for (const auto& [place, d] : coordinate_places_) values[place] = d == 3 ? time : point.at(d);
  for (std::size_t s = 0; s < unknowns.size(); ++s) values[unknown_places_[s]] = unknowns[s];
  return expression_.evaluate();
}

Problem::Problem(const InputField& input, const PdeOptions& options, bool has_fixed_edge)
    : words(input.spec, options.parameters),
      initial(per_component(options.initial, "--initial", words)),
      boundary(per_component(options.boundary, "--boundary", words)),
      holds_edge(has_fixed_edge) {
  if (options.equation.empty()) {
    refuse("nothing says what the field should obey. Pass --equation with an expression, or {}",
           preset_names);
  }
  const bool is_steady = series_length(input) == 1;
  for (const std::string& entry : split_list(options.equation)) {
    std::string name = entry;
    for (char& c : name)
      c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    std::vector<std::string> texts = preset(name, words, is_steady);
    is_steady_preset = is_steady_preset || (is_steady && !texts.empty());
    if (texts.empty()) texts = {entry};
    for (const std::string& text : texts) equations.emplace_back(text, "--equation", words, true);
  }
  for (const Statement& equation : equations) {
    for (const Unknown& unknown : equation.unknowns()) {
      if (std::ranges::count(unknowns, unknown) == 0) unknowns.push_back(unknown);
      time_order = std::max(time_order, unknown.time);
    }
  }
}

bool Problem::uses(const std::string& name) const {
  const auto has_name = [&](const Statement& statement) { return statement.uses(name); };
  return std::ranges::any_of(equations, has_name) || std::ranges::any_of(initial, has_name) ||
         std::ranges::any_of(boundary, has_name);
}

void Problem::require_meaning(const InputField& input) const {
  const FieldSpec& spec = input.spec;
  const Vocabulary own(spec, {});
  if (own.letters != words.letters || own.labels.size() != words.labels.size() ||
      (is_steady_preset && series_length(input) > 1)) {
    refuse("'{}' in '{}' differs from the first field in its axes or components. Check it alone",
           spec.scope.group, spec.scope.file.string());
  }
  if (spec.geometry.grid.location == Location::faces) {
    refuse(
        "values on faces give the terms of an equation at different places. Interpolate them to "
        "the centres");
  }
  for (const Unknown& unknown : unknowns) require_derivative(unknown, input, words.letters);
  if (!spec.times_known && series_length(input) > 1 && (time_order > 0 || uses("t")))
    refuse("the check depends on time, and nothing gives the times. Pass --dt STEP or --time NAME");
  if (!boundary.empty() && !spec.geometry.mesh && !holds_edge &&
      std::ranges::all_of(spec.geometry.grid.axes, &Axis::is_periodic))
    refuse("--boundary has no side to apply to, since every axis is periodic. Drop it");
}

std::vector<double> series_times(const InputField& input, Index sample) {
  std::vector<double> times;
  for (const FieldSpec* spec : series_of(input)) {
    const Range own = spec->frames().times;
    for (Index t = own.begin; t < own.end; ++t) times.push_back(spec->time({sample, t}));
  }
  return times;
}

double coordinate_precision(const FieldSpec& spec) {
  double worst = precision(NumberType::float64);
  for (const SmallArray& array : spec.coordinate_arrays) {
    if (array.type != NumberType::integer) worst = std::max(worst, precision(array.type));
  }
  return worst;
}

}  // namespace divfree::pde
