#include <cmath>

#include <fmt/format.h>

#include "divfree/base/error.hpp"
#include "divfree/io/describe.hpp"

namespace divfree {
namespace {

/// A companion has the field's axes, less any of n, t and c that it does without. If the field has
/// no axis c, a companion's comes last.
std::string companion_axes(const StoredArray& array, const StoredArray& model, bool has_channels,
                           std::string_view option) {
  const std::string full =
      model.axes.find('c') == std::string::npos ? model.axes + 'c' : model.axes;
  std::vector<std::string> fitting;
  for (const std::string_view dropped : {"", "c", "n", "t", "nt", "cn", "ct", "cnt"}) {
    StoredArray trial = array;
    trial.axes = full;
    std::erase_if(trial.axes,
                  [&](char axis) { return dropped.find(axis) != std::string_view::npos; });
    if (trial.axes.size() != array.shape.size() ||
        (has_channels && trial.axes.find('c') == std::string::npos))
      continue;
    const auto fits = [&](char axis) {
      return trial.extent(axis) == 1 || trial.extent(axis) == model.extent(axis);
    };
    const bool is_whole = dropped.empty() || dropped == "c";
    if (!fits('n') || !fits('t') || (!has_channels && trial.extent('c') != 1)) continue;
    if (is_whole && trial.extent('n') == model.extent('n') &&
        trial.extent('t') == model.extent('t'))
      return trial.axes;
    fitting.push_back(trial.axes);
  }
  // Axes of extent 1 read the same under any name.
  const auto reads_same = [&](const std::string& axes) {
    for (std::size_t a = 0; a < axes.size(); ++a) {
      if (axes[a] != fitting[0][a] && array.shape[a] != 1) return false;
    }
    return true;
  };
  if (fitting.empty() || !std::ranges::all_of(fitting, reads_same)) {
    refuse(
        "{}: the shape of {} {} that of {}. Store it with the same axes ({}), where n and t may "
        "have extent 1",
        option, array.label(),
        fitting.empty() ? "disagrees with" : "can be read in two ways against", model.label(),
        fmt::join(model.axes, ","));
  }
  return fitting[0];
}

StoredField place_like(const FieldSpec& spec, const std::vector<NamedArray>& named, int components,
                       std::string_view option) {
  StoredField companion = gather_components(named, spec.field.space, option);
  require_components(companion, components, option);
  companion.unflattened = spec.field.unflattened;
  companion.reversed = spec.field.reversed;
  companion.first = spec.field.first;
  return companion;
}

void require_shape(const StoredField& companion, std::size_t c, const Shape& shape,
                   const StoredField& field, std::string_view option) {
  const StoredArray& array = companion.arrays[companion.components[c].array];
  const StoredArray& model = field.arrays[field.components[c].array];
  if (companion.shape(c) == shape && array.extent('p') == model.extent('p')) return;
  refuse(
      "{}: the shape of {} disagrees with that of {}. Give values on the same points, or for a "
      "scalar beside faces, on the cells",
      option, array.label(), model.label());
}

}  // namespace

StoredField describe_companion(const FieldSpec& spec, const std::string& names,
                               std::string_view option, bool scaled) {
  const StoredField& field = spec.field;
  std::vector<NamedArray> named = find_arrays(spec.scope, names, option);
  for (NamedArray& entry : named) {
    assign_axes(entry.array, companion_axes(entry.array, field.arrays[0],
                                            named.size() == 1 || !entry.channels.empty(), option));
  }
  // A dataset with the field's channels is taken to hold the components in the same ones.
  if (named.size() == 1 && named[0].channels.empty() && field.arrays.size() == 1 &&
      named[0].array.extent('c') == field.arrays[0].extent('c')) {
    std::vector<Index> channels;
    for (const int a : spec.xyz_order()) channels.push_back(field.components[a].channel);
    named[0].channels = fmt::format("{}", fmt::join(channels, ","));
  }
  StoredField companion = place_like(spec, named, spec.dimension(), option);
  if (!spec.mesh) align_components(companion);
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    require_shape(companion, c, field.shape(c), field, option);
    if (scaled) companion.components[c].scaling = field.components[c].scaling;
  }
  return companion;
}

StoredField describe_scalar(const FieldSpec& spec, const std::string& name,
                            std::string_view option) {
  std::vector<NamedArray> named = find_arrays(spec.scope, name, option);
  for (NamedArray& entry : named) {
    const StoredArray& model = spec.field.arrays[0];
    const bool has_channels =
        !entry.channels.empty() || (entry.array.shape == model.shape && model.extent('c') > 1);
    assign_axes(entry.array, companion_axes(entry.array, model, has_channels, option));
  }
  StoredField scalar = place_like(spec, named, 1, option);
  require_shape(scalar, 0, spec.scalar_shape(), spec.field, option);
  Index channel = scalar.components[0].channel;
  for (const StoredArray& array : spec.field.arrays) {
    if (array.file != scalar.arrays[0].file || array.path != scalar.arrays[0].path) {
      channel += array.extent('c');
      continue;
    }
    if (!spec.channel_scalings.empty())
      scalar.components[0].scaling = spec.channel_scalings[channel];
    break;
  }
  if (std::isnan(scalar.components[0].scaling.apply(1))) {
    refuse(
        "{} names a channel of the field's own dataset, which --scale or --offset leaves out. Give "
        "an entry for each stored channel",
        option);
  }
  return scalar;
}

}  // namespace divfree
