#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/companion_units.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/layouts/node.hpp"
#include "divfree/io/pairing.hpp"

namespace divfree {
namespace {

/// Whether a companion has no axis n, or else each of the field's, with its extent or with 1.
bool has_fitting_samples(const StoredArray& array, const StoredArray& model) {
  const std::vector<Index> own = array.sample_shape();
  return own.empty() || std::ranges::equal(own, model.sample_shape(),
                                           [](Index a, Index b) { return a == 1 || a == b; });
}

bool has_fitting_times(const StoredArray& array, const StoredArray& model) {
  return array.extent('t') == 1 || array.extent('t') == model.extent('t');
}

/// Finds the axes of a companion. They are the field's, less any of n, t and c that the companion
/// lacks. If the field has no axis c, that of a companion comes last.
std::string companion_axes(const StoredArray& array, const FieldSpec& spec, bool has_channels,
                           std::string_view option) {
  const StoredArray& model = spec.field.arrays[0];
  std::vector<std::string> fitting;
  for (const std::string_view dropped : {"", "c", "1", "c1", "n", "t", "nt", "cn", "ct", "cnt",
                                         "n1", "t1", "nt1", "cn1", "ct1", "cnt1"}) {
    StoredArray trial = array;
    trial.axes = spec.axes;
    std::erase_if(trial.axes,
                  [&](char axis) { return dropped.find(axis) != std::string_view::npos; });
    if (trial.axes.size() != array.shape.size() ||
        (has_channels && trial.axes.find('c') == std::string::npos))
      continue;
    const bool is_whole = dropped.find_first_of("nt") == std::string_view::npos;
    if (!has_fitting_samples(trial, model) || !has_fitting_times(trial, model) ||
        trial.extent('1') != 1 || (!has_channels && trial.extent('c') != 1))
      continue;
    if (is_whole && trial.extent('n') == model.extent('n') &&
        trial.extent('t') == model.extent('t'))
      return trial.axes;
    fitting.push_back(trial.axes);
  }
  // Two readings are the same if they differ only in what they call axes of extent 1.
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

StoredField place_like(const FieldSpec& spec, const std::vector<NamedArray>& named,
                       std::string_view option) {
  StoredField companion = gather_components(named, spec.field.space, option);
  companion.columns = spec.field.columns;
  companion.unflattened = spec.field.unflattened;
  companion.reversed = spec.field.reversed;
  companion.first = spec.field.first;
  companion.halo = spec.field.halo;
  return companion;
}

/// A 2-D vector may have a third component.
StoredField place_vector(FieldSpec& spec, const std::vector<NamedArray>& named,
                         std::string_view option) {
  StoredField vector = place_like(spec, named, option);
  const ResolvedGeometry& geometry = spec.geometry;
  if (geometry.dimension == 2 && vector.components.size() == 3)
    set_aside_third(spec, vector, 3 - geometry.direction(0) - geometry.direction(1));
  require_components(vector, geometry.dimension, option);
  if (!geometry.mesh) align_components(vector);
  return vector;
}

void require_shape(const StoredField& companion, std::size_t c, const Shape& shape,
                   const StoredField& field, std::string_view option) {
  const StoredArray& array = companion.arrays[companion.components[c].array];
  const StoredArray& model =
      field.arrays[field.components[std::min(c, field.components.size() - 1)].array];
  const Halo& halo = companion.halo;
  if (halo.inside(companion.shape(c)) == halo.inside(shape) &&
      array.extent('p') == model.extent('p'))
    return;
  refuse(
      "{}: the shape of {} disagrees with that of {}. Give values on the same points, or for a "
      "scalar beside faces, on the cells",
      option, array.label(), model.label());
}

std::vector<NamedArray> find_with_axes(const FieldSpec& spec, const std::string& names,
                                       int components, std::string_view option) {
  std::vector<NamedArray> named = find_arrays(spec.scope, names, option);
  const StoredArray& model = spec.field.arrays[0];
  for (NamedArray& entry : named) {
    const bool is_alike = entry.array.shape == model.shape && model.extent('c') > 1;
    const bool has_channels =
        (named.size() == 1 && components > 1) || !entry.channels.empty() || is_alike;
    const StoredArray labelled = with_labelled_axes(entry.array, model, false);
    const bool is_usable = !labelled.axes.empty() && has_fitting_times(labelled, model) &&
                           (labelled.extent('c') > 1) == has_channels;
    assign_axes(entry.array, is_usable ? labelled.axes
                                       : companion_axes(entry.array, spec, has_channels, option));
    entry.array.borrowed_strides = is_usable ? labelled.borrowed_strides : model.sample_strides();
    require_same_times(spec, entry.array, names.find("%T") != std::string::npos, option);
    require_same_positions(spec, entry.array, option);
  }
  return named;
}

/// A companion is scaled as the field's own channels are if it is one of them, or else by the
/// record, or else by openPMD's unitSI.
void scale_shared_channels(const FieldSpec& spec, StoredField& other, std::string_view option) {
  for (StoredComponent& component : other.components) {
    const StoredArray& own = other.arrays[component.array];
    component.scaling = {layouts::Node::open(own.file, own.path).number("unitSI", 1)};
    const std::vector<Scaling> recorded = spec.read.recalled.scalings.of({own.file, own.path});
    const bool is_recorded = component.channel < std::ssize(recorded) &&
                             !std::isnan(recorded[component.channel].apply(1));
    Index channel = component.channel;
    for (const StoredArray& array : spec.field.arrays) {
      if (array.file == own.file && array.path == own.path && !spec.channel_scalings.empty())
        component.scaling = spec.channel_scalings[channel];
      channel += array.extent('c');
    }
    // A scale that the user gives now goes before the record's, for the channels that it covers.
    const bool is_given = (spec.read.scale.is_given() || spec.read.offset.is_given()) &&
                          std::ranges::count(spec.field.arrays, own.path, &StoredArray::path) > 0;
    const bool is_left_out = std::isnan(component.scaling.apply(1));
    if (is_recorded && (!is_given || is_left_out)) {
      component.scaling = recorded[component.channel];
    } else if (is_left_out && !is_given) {
      component.scaling = {};
    }
    if (std::isnan(component.scaling.apply(1))) {
      refuse(
          "{} names a channel of the field's own dataset, which --scale or --offset leaves out. "
          "Give an entry for each stored channel",
          option);
    }
  }
}

}  // namespace

StoredField describe_companion(FieldSpec& spec, const std::string& names, std::string_view option,
                               bool scaled) {
  const StoredField& field = spec.field;
  const int components = static_cast<int>(field.components.size());
  std::vector<NamedArray> named = find_with_axes(spec, names, components, option);
  // A dataset with as many channels as the field's is taken to hold its components in the same
  // channels.
  if (named.size() == 1 && named[0].channels.empty() && field.arrays.size() == 1 &&
      named[0].array.extent('c') > 1 && named[0].array.extent('c') == field.arrays[0].extent('c')) {
    std::vector<Index> channels;
    for (int c = 0; c < components; ++c)
      channels.push_back(
          field.components[spec.is_vector ? spec.geometry.xyz_order()[c] : c].channel);
    named[0].channels = fmt::format("{}", fmt::join(channels, ","));
  }
  StoredField companion =
      spec.is_vector ? place_vector(spec, named, option) : place_like(spec, named, option);
  require_components(companion, components, option);
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    require_shape(companion, c, field.shape(c), field, option);
    if (scaled) companion.components[c].scaling = field.components[c].scaling;
  }
  convert_like_field(spec, companion);
  return companion;
}

StoredField describe_vector(FieldSpec& spec, const std::string& names, std::string_view option) {
  StoredField vector =
      place_vector(spec, find_with_axes(spec, names, spec.geometry.dimension, option), option);
  Grid& grid = spec.geometry.grid;
  for (int c = 0; c < spec.geometry.dimension; ++c) {
    if (grid.location == Location::faces) {
      Axis& axis = grid.axes[c];
      const Index faces = vector.shape_in_memory(c).at(c);
      if (faces + 1 == axis.size()) {
        refuse(
            "{}: along {} only the faces between the cells are stored. If the outermost cells are "
            "a halo, pass --crop {}=1. Otherwise store the outer faces too",
            option, axis.letter(), axis.letter());
      }
      axis.faces =
          faces > axis.size() ? Faces::both : spec.geometry.lone_faces.along(axis.letter());
    }
    require_shape(vector, c,
                  spec.geometry.mesh ? spec.stored_scalar_shape()
                                     : vector.halo.around(grid.component_shape(c)),
                  spec.field, option);
  }
  spec.unsurveyed_flow = vector;
  scale_shared_channels(spec, vector, option);
  const std::vector<double>& factors = spec.read.inferred.flow_factors;
  for (StoredComponent& component : vector.components) {
    if (names == spec.read.flow && component.array < factors.size() &&
        component.scaling == Scaling{})
      component.scaling = {factors[component.array]};
  }
  return vector;
}

StoredField describe_scalar(const FieldSpec& spec, const std::string& name,
                            std::string_view option) {
  StoredField scalar = place_like(spec, find_with_axes(spec, name, 1, option), option);
  require_components(scalar, 1, option);
  require_shape(scalar, 0, spec.stored_scalar_shape(), spec.field, option);
  scale_shared_channels(spec, scalar, option);
  return scalar;
}

}  // namespace divfree
