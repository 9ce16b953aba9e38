#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {

/// Copies of some lines, side by side, so that a formula along them vectorises whatever their axis.
/// Point i of line l is at the place i · width + l. Both arrays have a margin before and after.
struct LineBundle {
  /// A line's points, not counting a repeated end, and what lies past them.
  struct Kind {
    Index length;
    bool is_periodic;
    bool is_uniform;
    Index margin;  ///< How many points past either end a formula may read.
  };

  Kind kind;
  Index width;
  double* values;
  double* results;

  /// Continues the values round a periodic axis, and else with NaN.
  void fill_margins() const {
    const auto fill = [&](Index point, Index source) {
      for (Index l = 0; l < width; ++l)
        values[point * width + l] = kind.is_periodic ? values[source * width + l] : NAN;
    };
    for (Index k = 0; k < kind.margin; ++k) {
      fill(-1 - k, kind.length - 1 - k);
      fill(kind.length + k, k);
    }
  }

  /// Calls visit(place, i) for each point i of each line. The calls must not depend on each other.
  /// On a uniform axis, where all points have the same coefficients, i is always 0.
  template <class Visit>
  void for_each_place(const Visit& visit) const {
    const Index rows = kind.is_uniform ? 1 : kind.length;
    const Index row_size = kind.length * width / rows;
    for (Index i = 0; i < rows; ++i) {
#pragma omp simd
      for (Index place = i * row_size; place < (i + 1) * row_size; ++place) visit(place, i);
    }
  }
};

/// Copies the lines into one bundle after another, lets work(bundle) set the results, and stores
/// those in `to`, which may be `from`. `work` is compiled for each register width.
template <class Work>
void for_each_bundle(const ConstLines& from, const Lines& to, LineBundle::Kind kind,
                     const Work& work) {
  // A line whose points are next to each other vectorises by itself.
  const Index most_lines = from.point_stride == 1 ? 1 : 16;
  // Both arrays begin on a line of the cache.
  constexpr Index line = 8;
  const Index margin = ceil_div(kind.margin * most_lines, line) * line;
  const Index size = ceil_div(kind.length * most_lines, line) * line + 2 * margin;
  std::vector<double> storage(2 * size + line);
  void* aligned = storage.data();
  std::size_t bytes = storage.size() * sizeof(double);
  std::align(line * sizeof(double), sizeof(double), aligned, bytes);
  vectorised([=, start = static_cast<double*>(aligned) + margin](auto /*width*/) {
    const auto copy = [](const double* source, Index count, double* target) {
#pragma omp simd
      for (Index k = 0; k < count; ++k) target[k] = source[k];
    };
    for (Index first = 0; first < from.count; first += most_lines) {
      const Index width = std::min(most_lines, from.count - first);
      LineBundle bundle{kind, width, start, start + size};
      // These are the runs of values that are next to each other both here and in the lines.
      const Index runs = most_lines == 1 ? 1 : kind.length;
      const Index run = most_lines == 1 ? kind.length : width;
      for (Index i = 0; i < runs; ++i) copy(&from(first, i), run, bundle.values + i * run);
      bundle.fill_margins();
      work(bundle);
      for (Index i = 0; i < runs; ++i) copy(bundle.results + i * run, run, &to(first, i));
      if (to.length > kind.length) copy(bundle.results, width, &to(first, kind.length));
    }
  });
}

}  // namespace divfree
