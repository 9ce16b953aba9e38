#include <fmt/format.h>

#include "divfree/base/error.hpp"
#include "divfree/io/field_spec.hpp"
#include "divfree/io/option_text.hpp"

namespace divfree {
namespace {

std::string only(std::string letters, std::string_view kept) {
  std::erase_if(letters, [&](char c) { return kept.find(c) == std::string_view::npos; });
  return letters;
}

std::string without(std::string letters, std::string_view dropped) {
  std::erase_if(letters, [&](char c) { return dropped.find(c) != std::string_view::npos; });
  return letters;
}

std::string parse_axes(const std::string& text, const StoredArray& array) {
  if (text.empty()) {
    refuse(
        "nothing says which axis of {} is which. Pass --axes with a letter for each, from n "
        "(sample), t (time), c (component), x, y and z, as in --axes n,c,x,y",
        array.label());
  }
  std::string axes = without(text, ", ");
  std::ranges::transform(axes, axes.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto repeats = [&](char axis) { return std::ranges::count(axes, axis) > 1; };
  if (only(axes, "ntcxyz") != axes || std::ranges::any_of(axes, repeats)) {
    refuse("--axes '{}' is not understood. Use each of n, t, c, x, y and z at most once", text);
  }
  if (only(axes, "xyz").size() < 2) {
    refuse("--axes '{}' has fewer than two of x, y and z. Name the axes of a 2-D or 3-D grid",
           text);
  }
  return axes;
}

void assign_axes(StoredArray& array, const std::string& axes) {
  if (array.shape.size() != axes.size()) {
    refuse("{} has {} axes, but --axes names {}: {}. Give one letter for each stored axis",
           array.label(), array.shape.size(), axes.size(), fmt::join(axes, ","));
  }
  if (std::ranges::count(array.shape, 0) > 0) {
    refuse("{} is empty. Name a dataset that holds values", array.label());
  }
  array.axes = axes;
}

std::vector<Index> selected_channels(const NamedArray& named) {
  const Index stored = named.array.extent('c');
  if (!named.channels.empty() && named.array.axes.find('c') == std::string::npos) {
    refuse("{} has no axis c to select from. Name one in --axes", named.array.label());
  }
  constexpr Index enough_to_refuse = 4096;
  std::vector<Index> channels;
  for (const std::string& part : split_list(named.channels)) {
    const Slice slice = parse_slice(part, stored, named.array.path + ": the channel selection");
    for (Index c = slice.range.begin;
         c < slice.range.end && std::ssize(channels) < enough_to_refuse;
         c += std::min(slice.step, stored)) {
      channels.push_back(c);
    }
  }
  return channels;
}

/// The components come out in x, y, z order.
StoredField gather_components(const std::vector<NamedArray>& named, const std::string& space,
                              std::string_view option) {
  StoredField field{.space = space};
  for (const NamedArray& entry : named) {
    const auto same = std::ranges::find_if(field.arrays, [&](const StoredArray& array) {
      return array.file == entry.array.file && array.path == entry.array.path;
    });
    const std::size_t index = same - field.arrays.begin();
    if (same == field.arrays.end()) field.arrays.push_back(entry.array);
    for (const Index channel : selected_channels(entry)) {
      if (std::ranges::any_of(field.components, [&](const StoredComponent& c) {
            return c.array == index && c.channel == channel;
          })) {
        refuse("{} names a component of {} twice. Name each once", option, entry.array.path);
      }
      field.components.push_back({index, channel, {}});
    }
    if (entry.array.extent('n') != field.samples() || entry.array.extent('t') != field.times()) {
      refuse("the shapes of {} and {} disagree in their samples or times. Check {} and --axes",
             field.arrays[0].label(), entry.array.label(), option);
    }
  }
  const std::size_t count = field.components.size();
  if (count == space.size()) return field;
  refuse("{} gives {} component{} from {}, and a {}-D grid needs {}. {}", option, count,
         count == 1 ? "" : "s", field.arrays[0].label(), space.size(), space.size(),
         count > space.size() && named.size() == 1
             ? fmt::format("Select channels, as in '{}[c=0:{}]', or check --axes",
                           field.arrays[0].path, space.size())
             : "Name one dataset for each, as in u,v, or mark the component axis as c in --axes");
}

/// From x, y, z order to the order of the stored axes.
void align_components(StoredField& field) {
  const std::vector<StoredComponent> xyz = field.components;
  for (std::size_t a = 0; a < field.space.size(); ++a) {
    field.components[a] =
        xyz[std::ranges::count_if(field.space, [&](char c) { return c < field.space[a]; })];
  }
}

/// One entry for each stored channel, or for each component, or one for all.
std::vector<double> per_component(const StoredField& field, const std::string& text,
                                  std::string_view option) {
  std::vector<Index> starts{0};
  for (const StoredArray& array : field.arrays) starts.push_back(starts.back() + array.extent('c'));
  std::vector<double> given = parse_numbers(text, option);
  if (std::ssize(given) != starts.back() && given.size() == field.components.size()) return given;
  given = parse_numbers(text, option, starts.back(), "stored channel");
  std::vector<double> values(field.components.size());
  std::ranges::transform(field.components, values.begin(),
                         [&](const auto& c) { return given[starts[c.array] + c.channel]; });
  return values;
}

void apply_scaling(FieldSpec& spec, const ReadOptions& options) {
  if (options.scale.empty() && options.offset.empty()) return;
  const auto scales =
      per_component(spec.field, options.scale.empty() ? "1" : options.scale, "--scale");
  const auto offsets =
      per_component(spec.field, options.offset.empty() ? "0" : options.offset, "--offset");
  if (std::ranges::count(scales, 0) > 0) {
    refuse(
        "--scale '{}' has a 0, which cannot be undone. Give the factors from stored to physical "
        "values",
        options.scale);
  }
  for (std::size_t c = 0; c < scales.size(); ++c)
    spec.field.components[c].scaling = {scales[c], offsets[c]};
  spec.facts.push_back({"Units",
                        fmt::format("physical = stored * ({}) + ({})", fmt::join(scales, ", "),
                                    fmt::join(offsets, ", ")),
                        options.scale.empty() ? "--offset" : "--scale"});
}

void state_field(FieldSpec& spec) {
  const StoredField& field = spec.field;
  std::string letters = field.space;
  std::ranges::sort(letters);
  std::vector<std::string> components;
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    const StoredArray& array = field.arrays[field.components[c].array];
    const bool has_channels = array.axes.find('c') != std::string::npos;
    components.push_back(
        fmt::format("{} = {}{}", letters[c], array.path,
                    has_channels ? fmt::format("[c={}]", field.components[c].channel) : ""));
  }
  const StoredArray& first = field.arrays[0];
  spec.facts.push_back(
      {"Field", fmt::format("{}; {}", fmt::join(components, ", "), name(first.type)), "--field"});
  spec.facts.push_back(
      {"Axes",
       fmt::format("({}) = ({})", fmt::join(first.axes, ", "), fmt::join(first.shape, ", ")),
       "--axes"});
}

/// A companion has the field's axes, less any of n, t and c that it does without.
std::string companion_axes(const StoredArray& array, const StoredField& field, bool alone,
                           std::string_view option) {
  const StoredArray& model = field.arrays[0];
  std::vector<std::string> fitting;
  for (const char* dropped : {"", "c", "n", "t", "nt", "cn", "ct", "cnt"}) {
    StoredArray trial = array;
    trial.axes = without(model.axes, dropped);
    if (trial.axes.size() != array.shape.size() || std::ranges::count(fitting, trial.axes) > 0)
      continue;
    if (alone && trial.axes.find('c') == std::string::npos) continue;
    if (trial.axes == model.axes) return trial.axes;
    const auto fits = [&](char axis) {
      return trial.extent(axis) == 1 || trial.extent(axis) == model.extent(axis);
    };
    if (fits('n') && fits('t') && (alone || trial.extent('c') == 1)) fitting.push_back(trial.axes);
  }
  // Axes of extent 1 read the same under any name.
  const auto reads_same = [&](const std::string& axes) {
    for (std::size_t a = 0; a < axes.size(); ++a) {
      if (axes[a] != fitting[0][a] && array.shape[a] != 1) return false;
    }
    return true;
  };
  if (fitting.empty() || !std::ranges::all_of(fitting, reads_same)) {
    refuse("{}: the shape of {} {} that of {}. Store it with the same axes ({})", option,
           array.label(), fitting.empty() ? "disagrees with" : "can be read in two ways against",
           model.label(), fmt::join(model.axes, ","));
  }
  return fitting[0];
}

}  // namespace

Frames FieldSpec::frames() const {
  return {{0, field.samples()}, {field.first.time, field.first.time + field.times()}};
}

FieldSpec describe_field(const Scope& scope, const ReadOptions& options, Index first_time) {
  if (options.field.empty()) {
    refuse(
        "nothing says which dataset of '{}' is the field. Pass --field NAME, or --field u,v for "
        "one dataset per component. {}",
        scope.file.string(), describe_contents(scope.file));
  }
  std::vector<NamedArray> named = find_arrays(scope, options.field, "--field");
  const std::string axes = parse_axes(options.axes, named[0].array);
  for (NamedArray& entry : named) {
    if (!std::filesystem::equivalent(entry.array.file, scope.file)) {
      refuse(
          "--field names '{}', but the result replaces the field in a copy of '{}'. Give the file "
          "that holds the field as the input",
          entry.array.file.string(), scope.file.string());
    }
    assign_axes(entry.array, axes);
  }
  FieldSpec spec{.scope = scope, .field = gather_components(named, only(axes, "xyz"), "--field")};
  spec.field.first.time = first_time;
  state_field(spec);
  apply_scaling(spec, options);
  align_components(spec.field);
  return spec;
}

StoredField describe_companion(const FieldSpec& spec, const std::string& names,
                               std::string_view option, bool scaled) {
  const StoredField& field = spec.field;
  std::vector<NamedArray> named = find_arrays(spec.scope, names, option);
  for (NamedArray& entry : named) {
    assign_axes(entry.array, companion_axes(entry.array, field, named.size() == 1, option));
  }
  // A dataset with the field's channels is taken to hold the components in the same ones.
  if (named.size() == 1 && named[0].channels.empty() && field.arrays.size() == 1 &&
      named[0].array.extent('c') == field.arrays[0].extent('c')) {
    std::vector<Index> channels;
    for (const int a : spec.grid.xyz_order()) channels.push_back(field.components[a].channel);
    named[0].channels = fmt::format("{}", fmt::join(channels, ","));
  }
  StoredField companion = gather_components(named, field.space, option);
  align_components(companion);
  companion.reversed = field.reversed;
  companion.first = field.first;
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    if (companion.shape(c) != field.shape(c) ||
        (companion.samples() != 1 && companion.samples() != field.samples()) ||
        (companion.times() != 1 && companion.times() != field.times())) {
      refuse(
          "{}: the shape of {} disagrees with that of {}. Give values on the same points and "
          "frames",
          option, companion.arrays[companion.components[c].array].label(),
          field.arrays[field.components[c].array].label());
    }
    if (scaled) companion.components[c].scaling = field.components[c].scaling;
  }
  return companion;
}

}  // namespace divfree
