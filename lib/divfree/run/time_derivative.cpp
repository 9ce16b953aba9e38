#include "divfree/run/time_derivative.hpp"

namespace divfree {

std::vector<const FieldSpec*> series_of(const InputField& input) {
  std::vector<const FieldSpec*> series;
  for (const FieldSpec& spec : *input.all_specs) {
    if (spec.scope.group == input.spec.scope.group) series.push_back(&spec);
  }
  return series;
}

std::vector<WeightedFrame> time_derivative(const std::vector<const FieldSpec*>& series,
                                           Frame frame) {
  const Index times = series.back()->frames().times.end;
  if (times == 1) return {};
  const auto time = [&](Index t) {
    const auto holder = std::ranges::upper_bound(
        series, t, {}, [](const FieldSpec* spec) { return spec->frames().times.end; });
    return (*holder)->time({frame.sample, t});
  };
  const Index first = std::max<Index>(0, std::min(frame.time - 1, times - 3));
  const Range used{first, std::min(times, first + 3)};
  std::vector<WeightedFrame> stencil;
  for (Index j = used.begin; j < used.end; ++j) {
    // The slope of Lagrange's polynomial j: of its numerator, a line or a product of two.
    double slope = used.size() == 2 ? 1 : 0;
    double denominator = 1;
    for (Index k = used.begin; k < used.end; ++k) {
      if (k == j) continue;
      if (used.size() == 3) slope += time(frame.time) - time(k);
      denominator *= time(j) - time(k);
    }
    stencil.push_back({{frame.sample, j}, slope / denominator, time(j) - time(frame.time)});
  }
  return stencil;
}

}  // namespace divfree
