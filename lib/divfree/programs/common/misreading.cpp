#include "divfree/programs/common/misreading.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree {
namespace {

/// The option that names the field's datasets or channels in another order.
Option select_components(const FieldSpec& spec, const OtherComponents& other) {
  const StoredField& field = spec.field;
  const std::vector<std::string> given = split_list(spec.read.field);
  const std::vector<int> xyz = spec.geometry.xyz_order();
  std::vector<std::string> names;
  std::vector<Index> channels;
  for (const int place : other.order) {
    const StoredComponent& component = field.components[xyz[place]];
    const StoredArray& array = field.arrays[component.array];
    std::string name = given.size() == field.arrays.size() ? given[component.array] : array.path;
    if (array.extent('c') > 1) {
      name = name.substr(0, name.rfind("[c="));
      if (field.arrays.size() > 1) name += fmt::format("[c={}]", component.channel);
    }
    names.push_back(name);
    channels.push_back(component.channel);
  }
  return {spec.read.field_option.substr(std::string_view("--").size()),
          field.arrays.size() > 1 ? fmt::format("{}", fmt::join(names, ","))
                                  : fmt::format("{}[c={}]", names[0], fmt::join(channels, ","))};
}

/// The entries of --scale, one for each stored channel, that put factors on top of the field's
/// present scale. Offsets change with them, so --offset follows if there are any.
std::string scale_entries(const FieldSpec& spec, const OtherFactors& other) {
  const StoredField& field = spec.field;
  std::vector<Index> starts{0};
  for (const StoredArray& array : field.arrays) starts.push_back(starts.back() + array.extent('c'));
  std::vector<Scaling> scalings = spec.channel_scalings;
  scalings.resize(starts.back());
  const std::vector<int> xyz = spec.geometry.xyz_order();
  for (std::size_t k = 0; k < xyz.size(); ++k) {
    const StoredComponent& component = field.components[xyz[k]];
    scalings[starts[component.array] + component.channel] =
        Scaling{other.factors[k], 0}.after(component.scaling);
  }
  std::vector<double> scales;
  std::vector<double> offsets;
  for (const Scaling& scaling : scalings) {
    scales.push_back(std::isnan(scaling.scale) ? 1 : scaling.scale);
    offsets.push_back(std::isnan(scaling.offset) ? 0 : scaling.offset);
  }
  // A fitted factor is good to three digits, but a scale that the user gave may need more.
  const int digits = spec.channel_scalings.empty() ? 3 : 9;
  std::string entries = fmt::format("{:.{}g}", fmt::join(scales, ","), digits);
  if (std::ranges::count(offsets, 0.0) == std::ssize(offsets)) return entries;
  return fmt::format("{} --offset {:.9g}", entries, fmt::join(offsets, ","));
}

/// Three channels without coordinates may have been taken for a 3-D flow in error.
std::string hint_at_pressure(const FieldSpec& spec) {
  if (spec.geometry.dimension != 3 || spec.read.coords || spec.field.arrays.size() != 1) return "";
  return fmt::format(". If the flow is 2-D and the third channel a pressure, select '{}[c=0:2]'",
                     spec.field.arrays[0].path);
}

}  // namespace

std::optional<std::string> judge_reading(const FieldSpec& spec, const Survey& survey,
                                         bool expects_solenoidal) {
  const Diagnosis diagnosis = survey.diagnose(
      spec.geometry, placement_of(spec.read.geometry, spec.field.unflattened.has_value()));
  std::optional<std::string> note;
  const std::optional<Misreading> misreading = diagnosis.find_misreading();
  if (misreading) {
    note = describe(
        *misreading,
        {.axes = spec.field.arrays[0].axes,
         .select_components = [&](const auto& other) { return select_components(spec, other); },
         .scale_entries = [&](const auto& other) { return scale_entries(spec, other); }});
  }

  using enum Inferred::Guess;
  // A mesh has no axes whose order could have been guessed.
  const Inferred::Guess guess = spec.geometry.mesh ? none : spec.read.inferred.guess;
  const bool needs_force = expects_solenoidal && misreading && misreading->is_decisive;
  if (note && needs_force && guess == none) {
    refuse(
        "{}. If it is misread, a projection would destroy it. Correct the reading, or "
        "pass --force if it is right",
        *note);
  }
  if (guess == none || (guess == reading && !expects_solenoidal)) return note;
  if (note) {
    refuse("{}{}. The reading was only guessed: correct it, or pass --axes {}{} to insist on it",
           *note, hint_at_pressure(spec), fmt::join(*spec.read.axes, ","),
           needs_force ? " --force" : "");
  }
  if (guess == order && !diagnosis.confirms_order()) {
    refuse(
        "neither the shapes nor the values show which axis of {} is which{}. Pass --axes with a "
        "letter for each: --axes {} if x comes first",
        spec.field.arrays[0].label(), hint_at_pressure(spec), fmt::join(*spec.read.axes, ","));
  }
  return std::nullopt;
}

}  // namespace divfree
