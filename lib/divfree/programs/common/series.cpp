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

std::vector<TimeWeight> time_derivative(const std::vector<const FieldSpec*>& series, Frame frame) {
  const auto end_of = [](const FieldSpec* spec) { return spec->frames().times.end; };
  return time_derivative(frame.time, end_of(series.back()), [&](Index time) {
    return (*std::ranges::upper_bound(series, time, {}, end_of))->time({frame.sample, time});
  });
}

}  // namespace divfree
