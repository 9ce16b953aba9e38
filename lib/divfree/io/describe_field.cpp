#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/pairing.hpp"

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

/// A list of values on a mesh or on points needs no --axes if it can be read in only one way.
std::string obvious_axes(const StoredArray& array) {
  if (array.shape.size() == 1) return "p";
  return array.shape.size() == 2 && array.shape[0] > 3 && array.shape[1] <= 3 ? "pc" : "";
}

void require_valid_axes(const std::string& axes, const StoredArray& array, bool allows_line) {
  if (axes.empty()) {
    refuse(
        "nothing says which axis of {} is which. Pass --axes with a letter for each, from n "
        "(sample), t (time), c (component), x, y, z and p (point), as in --axes n,c,x,y",
        array.label());
  }
  const std::string text = fmt::format("{}", fmt::join(axes, ","));
  const auto repeats = [&](char axis) {
    return axis != '1' && axis != 'n' && std::ranges::count(axes, axis) > 1;
  };
  if (only(axes, "ntcxyzp1") != axes || std::ranges::any_of(axes, repeats)) {
    refuse(
        "--axes '{}' is not understood. Use each of t, c, x, y, z and p at most once, and n for "
        "every other axis",
        text);
  }
  const std::string space = only(axes, "xyzp");
  if (space != "p" &&
      (space.size() < (allows_line ? 1 : 2) || space.find('p') != std::string::npos)) {
    refuse("--axes '{}' names no space. Use {} of x, y and z for a grid, or else p for points",
           text, allows_line ? "some" : "two or three");
  }
}

/// The components of a field are written together, so their samples must count alike.
void require_same_samples(const StoredArray& array, const StoredArray& first) {
  if (array.sample_shape() == first.sample_shape() &&
      array.sample_strides() == first.sample_strides())
    return;
  refuse(
      "{} and {} differ in the axes of their samples, or in the order of those. Store them alike",
      first.label(), array.label());
}

std::vector<Index> selected_channels(const NamedArray& named) {
  const Index stored = named.array.extent('c');
  if (!named.channels.empty() && named.array.axes.find('c') == std::string::npos) {
    refuse("{} has no axis c to select from. Name one in --axes", named.array.label());
  }
  return parse_indices(named.channels, stored, named.array.path + ": the channel selection");
}

/// A scale or offset for every stored channel. The user gives one for each of those, or one for
/// all, or one for each component, which leaves the other channels NaN.
std::vector<double> per_channel(const StoredField& field, const std::vector<Index>& starts,
                                std::vector<double> given, std::string_view option) {
  if (std::ssize(given) == starts.back() || given.size() != field.components.size()) {
    if (given.size() == 1) given.resize(starts.back(), given[0]);
    if (std::ssize(given) == starts.back()) return given;
    refuse("{} '{}' has {} entries. Give one, or {}: one for each stored channel", option,
           fmt::join(given, ","), given.size(), starts.back());
  }
  std::vector<double> values(starts.back(), std::nan(""));
  for (std::size_t c = 0; c < given.size(); ++c)
    values[starts[field.components[c].array] + field.components[c].channel] = given[c];
  return values;
}

/// Where the channels of each dataset start among those of all, and where the last ends.
std::vector<Index> channel_starts(const StoredField& field) {
  std::vector<Index> starts{0};
  for (const StoredArray& array : field.arrays) starts.push_back(starts.back() + array.extent('c'));
  return starts;
}

void apply_scaling(FieldSpec& spec) {
  const ReadOptions& options = spec.read;
  StoredField& field = spec.field;
  if (!options.scale && !options.offset) return;
  spec.channel_scalings = scale_channels(field, options);
  const std::vector<Index> starts = channel_starts(field);
  std::vector<std::string> parts;
  for (StoredComponent& component : field.components) {
    component.scaling = spec.channel_scalings[starts[component.array] + component.channel];
    parts.push_back(
        fmt::format("stored * {} + {}", component.scaling.scale, component.scaling.offset));
  }
  spec.facts.push_back({"Units", fmt::format("physical = {}", fmt::join(parts, ", ")),
                        options.scale.credit("scale", options.offset.credit("offset"))});
}

void state_field(FieldSpec& spec) {
  const ReadOptions& options = spec.read;
  const StoredField& field = spec.field;
  // A trajectory has neither a grid nor a mesh.
  const std::string letters = spec.geometry.letters().empty() ? "xyz" : spec.geometry.letters();
  std::vector<std::string> components;
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    const StoredArray& array = field.arrays[field.components[c].array];
    const bool has_channels = array.axes.find('c') != std::string::npos;
    components.push_back(
        fmt::format("{}{}{}", spec.is_vector ? fmt::format("{} = ", letters[c]) : "", array.path,
                    has_channels ? fmt::format("[c={}]", field.components[c].channel) : ""));
  }
  const StoredArray& first = field.arrays[0];
  spec.facts.push_back(
      {"Field", fmt::format("{}; {}", fmt::join(components, ", "), name(first.type)),
       options.field_source.empty() ? options.field_option : options.field_source});
  spec.facts.push_back(
      {"Axes",
       fmt::format("({}) = ({})", fmt::join(first.axes, ", "), fmt::join(first.shape, ", ")),
       options.inferred.guess != Inferred::Guess::none
           ? "guessed from the shapes"
           : options.axes.credit("axes", "the shapes")});
}

}  // namespace

void assign_axes(StoredArray& array, const std::string& axes) {
  if (array.shape.size() != axes.size()) {
    refuse("{} has {} axes, but --axes names {}: {}. Give one letter for each stored axis",
           array.label(), array.shape.size(), axes.size(), fmt::join(axes, ","));
  }
  if (std::ranges::count(array.shape, 0) > 0) {
    refuse("{} is empty. Name a dataset that holds values", array.label());
  }
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (axes[a] == '1' && array.shape[a] != 1)
      refuse("--axes has 1 for an axis of {} that is longer. Give it a letter", array.label());
  }
  array.axes = axes;
  double samples = 1;
  for (const Index extent : array.sample_shape()) samples *= static_cast<double>(extent);
  if (samples > 1e18) refuse("{} has more than 1e18 samples. Check --axes", array.label());
  constexpr Index most_channels = Index{1} << 20;
  if (array.extent('c') > most_channels)
    refuse("{} has more than {} channels. Check --axes", array.label(), most_channels);
}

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
  return field;
}

void require_components(const StoredField& field, int wanted, std::string_view option) {
  const Index count = std::ssize(field.components);
  if (count == wanted) return;
  refuse("{} gives {} component{} from {}, where {} needed. {}", option, count,
         count == 1 ? "" : "s", field.arrays[0].label(),
         wanted == 1 ? "1 is" : fmt::format("{} are", wanted),
         count > wanted && field.arrays.size() == 1
             ? fmt::format("Select channels, as in '{}[c=0:{}]', or check that --axes has a c for "
                           "the components",
                           field.arrays[0].path, wanted)
             : "Name one dataset for each, as in u,v, or mark the component axis as c in --axes");
}

StoredField take_component(StoredField& field, std::size_t place) {
  const StoredComponent taken = field.components[place];
  field.components.erase(field.components.begin() + static_cast<Index>(place));
  StoredField alone = field;
  alone.arrays = {field.arrays[taken.array]};
  alone.components = {{0, taken.channel, {}}};
  if (std::ranges::count(field.components, taken.array, &StoredComponent::array) > 0) return alone;
  field.arrays.erase(field.arrays.begin() + static_cast<Index>(taken.array));
  for (StoredComponent& component : field.components)
    component.array -= component.array > taken.array ? 1 : 0;
  return alone;
}

void set_aside_third(FieldSpec& spec, StoredField& vector, int place) {
  StoredField third = take_component(vector, place);
  // Nothing varies across a mesh that is one cell thick, or round an axis of symmetry. So there
  // this component adds no divergence, whatever it holds.
  if (!spec.geometry.keeps_third_component())
    spec.unsurveyed_thirds.push_back({std::move(third), vector});
}

std::vector<Scaling> scale_channels(const StoredField& field, const ReadOptions& read) {
  const std::vector<Index> starts = channel_starts(field);
  const auto scales = per_channel(field, starts, read.scale.value_or({1}), "--scale");
  const auto offsets = per_channel(field, starts, read.offset.value_or({0}), "--offset");
  if (std::ranges::count(scales, 0) > 0) {
    refuse(
        "--scale '{}' has a 0, which cannot be undone. Give the factors from stored to physical "
        "values",
        fmt::join(*read.scale, ","));
  }
  std::vector<Scaling> scalings;
  for (std::size_t k = 0; k < scales.size(); ++k) scalings.push_back({scales[k], offsets[k]});
  return scalings;
}

void settle_components(FieldSpec& spec, std::optional<int> third_component) {
  if (third_component) set_aside_third(spec, spec.field, *third_component);
  if (third_component && spec.geometry.keeps_third_component()) {
    spec.facts.push_back({"Third",
                          fmt::format("the {} component is left as it is", "xyz"[*third_component]),
                          spec.geometry.metric().is_curved() ? "the symmetry" : "the mesh"});
  } else if (third_component) {
    spec.spare_component = spec.unsurveyed_thirds.back().values;
  }
  state_field(spec);
  apply_scaling(spec);
}

void align_components(StoredField& field) {
  const std::vector<StoredComponent> xyz = field.components;
  for (std::size_t a = 0; a < field.space.size(); ++a) {
    field.components[a] =
        xyz[std::ranges::count_if(field.space, [&](char c) { return c < field.space[a]; })];
  }
}

Frames FieldSpec::frames() const {
  return {{0, field.samples()}, {field.first.time, field.first.time + field.times()}};
}

FieldSpec describe_field(const Scope& scope, const ReadOptions& options, Index first_time) {
  if (options.field.empty()) {
    refuse("nothing says which dataset of '{}' is the field. Pass {} NAME{}. {}",
           scope.file.string(), options.field_option,
           options.kind == FieldKind::scalar
               ? ""
               : ", or names such as u,v for one dataset per component",
           describe_contents(scope.file));
  }
  std::vector<NamedArray> named = find_arrays(scope, options.field, options.field_option);
  const bool may_be_list = options.mesh || options.points || options.coords;
  const std::string axes = options.axes.value_or(may_be_list ? obvious_axes(named[0].array) : "");
  require_valid_axes(axes, named[0].array, options.allows_line);
  for (NamedArray& entry : named) {
    // The same --axes may serve a scalar and a vector, so a scalar need not have the axis c.
    const bool lacks_channels = options.kind != FieldKind::vector &&
                                entry.array.shape.size() + 1 == axes.size() &&
                                axes.find('c') != std::string::npos;
    const StoredArray labelled = &entry == named.data()
                                     ? StoredArray()
                                     : with_labelled_axes(entry.array, named[0].array, true);
    const std::string& own = labelled.axes;
    assign_axes(entry.array, !own.empty() ? own : lacks_channels ? without(axes, "c") : axes);
    if (std::ranges::count(axes, 'n') > 1)
      require_same_samples(own.empty() ? entry.array : labelled, named[0].array);
  }
  FieldSpec spec{.scope = scope,
                 .field = gather_components(named, only(axes, "xyzp"), options.field_option)};
  spec.read = options;
  spec.field.first.time = first_time;
  spec.axes = axes.find('c') == std::string::npos ? axes + 'c' : axes;
  spec.frame_axes = FrameAxes(spec.field.arrays[0]);
  for (const StoredArray& array : spec.field.arrays) {
    if (array.file == spec.field.arrays[0].file) continue;
    require_same_times(spec, array, !scope.step.empty(), options.field_option);
    require_same_positions(spec, array, options.field_option);
  }
  return spec;
}

}  // namespace divfree
