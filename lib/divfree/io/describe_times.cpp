#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/field_spec.hpp"

namespace divfree {
namespace {

void read_times(FieldSpec& spec, const std::string& name) {
  const Index samples = spec.field.samples();
  const Index times = spec.field.times();
  spec.time_array = read_small_array(spec.scope, name, "--time", Index{1} << 27);
  SmallArray array = spec.time_array;
  const auto fits = [&] {
    return std::ssize(array.values) == times || array.shape == std::vector{samples, times};
  };
  if (!fits() && reduce_to_line(array))
    // The dataset is a meshgrid, so a result cannot copy a range of it.
    spec.time_array.path.clear();
  if (!fits()) {
    refuse(
        "--time: '{}' has shape ({}), which disagrees with the field. Give ({}) or ({}, {}) times",
        name, fmt::join(array.shape, ", "), times, samples, times);
  }
  spec.times = array.values;
  for (Index k = 0; k < std::ssize(spec.times); ++k) {
    if (std::isfinite(spec.times[k]) && (k % times == 0 || spec.times[k] > spec.times[k - 1]))
      continue;
    refuse("--time: '{}' is not monotonic: entry {} is {}. Give finite times that strictly rise",
           name, k, spec.times[k]);
  }
}

}  // namespace

double FieldSpec::time(Frame frame) const {
  const Index row = std::ssize(times) > field.times() ? frame.sample : 0;
  return times[row * field.times() + frame.time - field.first.time];
}

void describe_times(FieldSpec& spec) {
  const ReadOptions& read = spec.read;
  if (read.dt && read.time) refuse("--dt and --time both give the times. Drop one");
  spec.time_array = {};
  spec.times_known = read.dt || read.time;
  if (read.time) {
    read_times(spec, *read.time);
    return;
  }
  spec.times.resize(spec.field.times());
  const Index first =
      read.dt ? read.recalled.first_frame.value_or(spec.field.first.time) : spec.field.first.time;
  for (Index k = 0; k < spec.field.times(); ++k)
    spec.times[k] = static_cast<double>(first + k) * read.dt.value_or(1);
}

}  // namespace divfree
