#include "divfree/programs/common/series.hpp"

#include <algorithm>

namespace divfree {

std::vector<const FieldSpec*> series_of(const InputField& input) {
  std::vector<const FieldSpec*> series;
  for (const FieldSpec& spec : *input.all_specs) {
    if (spec.scope.group == input.spec.scope.group) series.push_back(&spec);
  }
  return series;
}

std::vector<double> series_times(const std::vector<const FieldSpec*>& series, Index sample) {
  std::vector<double> times;
  for (const FieldSpec* spec : series) {
    const Range own = spec->frames().times;
    for (Index t = own.begin; t < own.end; ++t) times.push_back(spec->time({sample, t}));
  }
  return times;
}

std::vector<TimeWeight> time_derivative(const std::vector<const FieldSpec*>& series, Frame frame) {
  const auto end_of = [](const FieldSpec* spec) { return spec->frames().times.end; };
  return time_derivative(frame.time, end_of(series.back()), [&](Index time) {
    return (*std::ranges::upper_bound(series, time, {}, end_of))->time({frame.sample, time});
  });
}

}  // namespace divfree
