// From files, groups and steps to series of inputs with their times.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/held_file.hpp"
#include "divfree/io/input_files.hpp"
#include "divfree/io/recall.hpp"
#include "divfree/programs/common/inputs.hpp"

namespace divfree {
namespace {

std::string place_of(const Scope& scope) {
  return fmt::format("'{}'{}", scope.file.string(),
                     scope.step.empty() ? "" : " at step " + scope.step);
}

bool follows(const FieldSpec& earlier, const FieldSpec& next) {
  return next.times.front() > earlier.time({0, earlier.frames().times.end - 1});
}

void require_same_units(const FieldSpec& earlier, const FieldSpec& next) {
  const std::string& before = earlier.read.inferred.field_units;
  const std::string& after = next.read.inferred.field_units;
  if (before.empty() || after.empty() || before == after ||
      Unit(after).factor_to(Unit(before)) == 1)
    return;
  refuse("the field is in '{}' in {} and in '{}' in {}. Save a time series in one unit", before,
         place_of(earlier.scope), after, place_of(next.scope));
}

/// Samples are paired by their numbers, so levels and the like must be the same in every file.
/// The frames of a flow alone do not depend on each other.
void require_same_labels(const FieldSpec& earlier, const FieldSpec& next) {
  if (next.read.quantity == Quantity::flow) return;
  const std::vector<FrameAxis>& before = earlier.frame_axes.all();
  for (const FrameAxis& axis : next.frame_axes.all()) {
    const auto same = std::ranges::find(before, axis.name, &FrameAxis::name);
    if (axis.is_time || same == before.end()) continue;
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-7 * std::abs(a); };
    const bool has_other_labels = !axis.unit.empty() && axis.unit == same->unit &&
                                  !std::ranges::equal(axis.numbers, same->numbers, is_near);
    if (axis.stride == same->stride && !has_other_labels) continue;
    refuse(
        "{} and {} disagree along the axis {}, or in the order of their axes, so they are not one "
        "time series. Run them one by one",
        place_of(earlier.scope), place_of(next.scope), axis.name);
  }
}

void require_same_grid(const FieldSpec& earlier, const FieldSpec& next) {
  require_same_units(earlier, next);
  require_same_labels(earlier, next);
  if (earlier.geometry.grid == next.geometry.grid &&
      earlier.geometry.dimension == next.geometry.dimension &&
      earlier.geometry.scalar_shape() == next.geometry.scalar_shape() &&
      earlier.field.samples() == next.field.samples())
    return;
  refuse(
      "{} and {} disagree in their grids, components or samples, so they are not one time series. "
      "{}",
      place_of(earlier.scope), place_of(next.scope),
      earlier.scope.file == next.scope.file ? "Take each step by itself with --each"
                                            : "Run them one by one");
}

/// Each file of a series may count its times in other units, and from another date.
void use_clock(FieldSpec& spec, const FieldSpec& first) {
  const Clock& own = spec.read.inferred.clock;
  const Clock& common = first.read.inferred.clock;
  if (!own.unit.is_stated() || !common.unit.is_stated() || own.description == common.description)
    return;
  const auto change = own.change_to(common);
  if (!change) {
    refuse(
        "the times of {} are in {} and those of {} in {}, which cannot be compared. Correct "
        "those attributes, or pass --dt",
        place_of(first.scope), common.description, place_of(spec.scope), own.description);
  }
  for (double& time : spec.times) time = change->factor * time + change->shift;
}

/// Says which units x and t have in formulas, as far as the file states any.
void state_units(FieldSpec& spec) {
  const Inferred& inferred = spec.read.inferred;
  // The coordinates on a sphere are angles, and its radius gives the lengths.
  const bool has_length = inferred.length.is_stated() && !spec.geometry.metric().is_sphere();
  std::string text = has_length ? "x in " + inferred.length.text() : "";
  if (spec.times_known && !spec.read.dt && inferred.clock.unit.is_stated())
    text += (text.empty() ? "t in " : ", t in ") + inferred.clock.unit.text();
  if (!text.empty()) spec.facts.push_back({"Measured", text, "the attribute units"});
}

void state_times(FieldSpec& spec, double first, double last) {
  if (!spec.times_known) return;
  spec.facts.push_back(
      {"Times",
       first == last ? fmt::format("{:.6g}", first) : fmt::format("{:.6g} to {:.6g}", first, last),
       spec.read.dt.credit("dt", spec.read.time.credit("time"))});
}

/// Times that only the file gave are dropped if they are of no use, rather than stop the run.
void settle_times(const std::vector<FieldSpec*>& series) {
  const ReadOptions& first = series[0]->read;
  const bool is_given = first.dt.is_given() || first.time.is_given();
  std::string fault;
  HeldFile held;
  for (FieldSpec* spec : series) {
    try {
      if (spec->read.time) held.hold(spec->scope.file);
      describe_times(*spec);
      if (spec->times_known != series[0]->times_known) fault = "only some of the files have them";
    } catch (const Error& error) {
      if (is_given) throw;
      fault = error.what();
    }
    use_clock(*spec, *series[0]);
  }
  for (std::size_t k = 1; k < series.size() && fault.empty(); ++k) {
    if (follows(*series[k - 1], *series[k])) continue;
    fault = fmt::format("the times in {} do not follow those in {}", place_of(series[k]->scope),
                        place_of(series[k - 1]->scope));
    if (is_given || first.time.source == record_source || first.quantity != Quantity::flow)
      refuse("{}. {}", fault,
             series[k]->times == series[k - 1]->times
                 ? "They are the same. If they are the start of a forecast, name its lead time "
                   "in --time, or pass --dt"
                 : "List the files in the order of time");
  }
  for (FieldSpec* spec : series) {
    if (fault.empty()) {
      state_times(*spec, series.front()->times.front(), series.back()->times.back());
    } else {
      spec->read.dt.reset();
      spec->read.time.reset();
      describe_times(*spec);
    }
    state_units(*spec);
  }
  if (!fault.empty()) series[0]->advice.push_back("the stored times are not used: " + fault);
}

/// A result keeps the axes of its input, so the selected samples must fill a box of them.
void require_box(const InputField& input, const std::string& text) {
  const StoredArray& array = input.spec.field.arrays[0];
  const Range samples = input.selected.samples;
  const std::vector<Index> strides = array.sample_strides();
  const std::vector<Index> extents = array.sample_shape();
  for (std::size_t k = 0; k < strides.size(); ++k) {
    const Index whole = strides[k] * extents[k];
    if (samples.begin % strides[k] == 0 && samples.end % strides[k] == 0 &&
        samples.begin / whole == (samples.end - 1) / whole)
      return;
  }
  if (strides.empty() || samples.empty()) return;
  refuse(
      "the samples of {0} count through axes of {1} entries, and --samples {2} fills no box of "
      "them. Select whole rows, as in --samples 0:{3}, or a part of one row",
      array.label(), fmt::join(extents, " x "), text, extents.back());
}

void require_written(InputField& input) {
  const ReadOptions& read = input.spec.read;
  const Index end =
      input.spec.field.first.time + read.inferred.written_times.value_or(input.spec.field.times());
  if (input.selected.size() == 0 || input.selected.times.end <= end) return;
  const std::string fact = fmt::format("the frames from {} on were never written", end);
  if (read.quantity != Quantity::flow) refuse("{}. Pass --frames 0:{}", fact, end);
  input.spec.advice.push_back(fact);
}

/// The inputs of each group.
using Groups = std::map<std::string, std::vector<std::size_t>>;

/// Lets every input see the others, as they are now.
void share_series(std::vector<InputField>& inputs, const Groups& groups) {
  const auto all_specs = std::make_shared<std::vector<FieldSpec>>();
  for (InputField& input : inputs) {
    all_specs->push_back(input.spec);
    input.all_specs = all_specs;
  }
  for (const auto& [group, indices] : groups) {
    std::vector<const FieldSpec*> parts;
    for (const std::size_t index : indices) parts.push_back(&(*all_specs)[index]);
    const auto series = std::make_shared<TimeSeries>(std::move(parts));
    for (const std::size_t index : indices) inputs[index].series = series;
  }
}

}  // namespace

std::vector<InputField> walk_inputs(const CommonOptions& options, const InputReader& reader) {
  std::vector<InputField> inputs;
  Groups series;
  const std::vector<Scope> files = arrange_inputs(options.inputs, options.read.field);
  Recall recall;
  HeldFile held;
  for (std::size_t file_index = 0; file_index < files.size(); ++file_index) {
    Scope scope = files[file_index];
    held.hold(scope.file);
    // A file without a record is read like the one before it.
    Recall of_file(scope.file, options.read);
    const bool has_record = !of_file.is_empty();
    if (has_record) recall = std::move(of_file);
    for (const std::string& group : options.each.empty()
                                        ? std::vector<std::string>{"/"}
                                        : matching_groups(scope.file, options.each)) {
      scope.group = group;
      scope.step.clear();
      const ReadOptions read = reader.name(scope);
      std::vector<std::size_t>& own = series[group];
      for (const std::string& step : find_steps(scope, read.field)) {
        scope.step = step;
        const FieldSpec* earlier = own.empty() ? nullptr : &inputs[own.back()].spec;
        ReadOptions settings = read;
        recall.fill_in(scope, settings);
        if (!has_record || !step.empty()) settings.recalled.first_frame.reset();
        FieldSpec spec = reader.describe(scope, settings, earlier);
        if (earlier != nullptr) require_same_grid(*earlier, spec);
        own.push_back(inputs.size());
        inputs.push_back({std::move(spec), {}, file_index, {}});
      }
    }
  }
  for (const auto& [group, indices] : series) {
    std::vector<FieldSpec*> specs;
    for (const std::size_t index : indices) specs.push_back(&inputs[index].spec);
    settle_times(specs);
  }
  share_series(inputs, series);
  for (InputField& input : inputs) {
    input.selected = {parse_range(options.samples, input.spec.field.samples(), "--samples"),
                      parse_range(options.frames, input.series->length(), "--frames")
                          .intersect(input.spec.frames().times)};
    require_box(input, options.samples);
    require_written(input);
  }
  std::erase_if(inputs, [](const InputField& input) { return input.selected.size() == 0; });
  return inputs;
}

}  // namespace divfree
