#include "divfree/programs/common/misreading.hpp"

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
  if (const std::optional<Misreading> misreading = diagnosis.find_misreading()) {
    note = describe(
        *misreading,
        {.axes = spec.field.arrays[0].axes,
         .select_components = [&](const auto& other) { return select_components(spec, other); },
         .has_scale_option = true});
  }

  using enum Inferred::Guess;
  const Inferred::Guess guess = spec.read.inferred.guess;
  if (guess == none || (guess == reading && !expects_solenoidal)) return note;
  if (note) {
    refuse("{}{}. The reading was only guessed: correct it, or pass --axes {} to insist on it",
           *note, hint_at_pressure(spec), fmt::join(*spec.read.axes, ","));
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
