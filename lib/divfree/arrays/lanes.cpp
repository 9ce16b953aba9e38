#include "divfree/arrays/lanes.hpp"

#include <cstring>
#include <utility>

namespace divfree {
namespace {

/// Sets `result` to the entries at the given places in the concatenation of `a` and `b`.
template <int width, int... place>
void shuffle(const Pack<width>& a, const Pack<width>& b, Pack<width>& result) {
#ifdef __clang__
  result = __builtin_shufflevector(a, b, place...);
#else
  result = __builtin_shuffle(a, b, decltype(a < b){place...});
#endif
}

/// Transposes a square of packs. It exchanges the off-diagonal blocks of side `step`, then those of
/// half that side, and so on.
template <int width, int step = width / 2>
void transpose(Pack<width>* square) {
  for (int i = 0; i < width; ++i) {
    if ((i & step) != 0) continue;
    const Pack<width> upper = square[i];
    const Pack<width> lower = square[i + step];
    [&]<int... k>(std::integer_sequence<int, k...>) {
      shuffle<width, ((k & step) != 0 ? width + k - step : k)...>(upper, lower, square[i]);
      shuffle<width, ((k & step) != 0 ? width + k : k + step)...>(upper, lower, square[i + step]);
    }
    (std::make_integer_sequence<int, width>());
  }
  if constexpr (step > 1) transpose<width, step / 2>(square);
}

template <int width>
void put(const Pack<width>& values, double* to, bool add) {
  Pack<width> result = values;
  if (add) {
    std::memcpy(&result, to, sizeof result);
    result += values;
  }
  std::memcpy(to, &result, sizeof result);
}

/// The hardware prefetcher cannot follow so many streams, so the values of the next lines are
/// requested early.
void prefetch(const double* value) { __builtin_prefetch(value, 0, 2); }

/// Visits every value of the first `used` lines, in units that suit the layout. If neighbouring
/// lines are adjacent in memory, across(line, point) takes one point of `width` lines. Otherwise
/// along(line, point) takes a square of `width` lines and points. single(line, point) takes each
/// value that is left over.
template <int width, class Value>
void cover(const LinesOf<Value>& lines, Index used, const auto& along, const auto& across,
           const auto& single) {
  const Index whole_lines = used / width * width;
  const Index whole_points = lines.line_stride == 1 ? lines.length : lines.length / width * width;
  if (lines.line_stride == 1) {
    for (Index j = 0; j < whole_points; ++j) {
      for (Index line = 0; line < whole_lines; line += width) across(line, j);
    }
  } else {
    for (Index line = 0; line < whole_lines; line += width) {
      for (Index j = 0; j < whole_points; j += width) along(line, j);
    }
  }
  for (Index j = whole_lines == used ? whole_points : 0; j < lines.length; ++j) {
    for (Index line = j < whole_points ? whole_lines : 0; line < used; ++line) single(line, j);
  }
}

}  // namespace

Lanes* work_rows(std::size_t count) {
  thread_local std::vector<Lanes> rows;
  if (rows.size() < count) rows = std::vector<Lanes>(count);
  return rows.data();
}

void clear(Lanes* rows, std::span<const Index> places) {
  vectorised([=](auto width) {
    for (const Index place : places) {
      for (Index lane = 0; lane < Lanes::count; lane += width)
        rows[place].template pack<width>(lane) = Pack<width>{};
    }
  });
}

void to_lanes(const ConstLines& from, Index first, Lanes* rows, const Index* places) {
  const Index used = std::min(Lanes::count, from.count - first);
  if (used < Lanes::count) clear(rows, {places, places + from.length});
  const Index ahead =
      (first + 2 * Lanes::count <= from.count ? Lanes::count : 0) * from.line_stride;
  vectorised([=](auto width) {
    const auto along = [&](Index line, Index j) {
      Pack<width> square[width];
      for (int i = 0; i < width; ++i) {
        const double* source = &from(first + line + i, 0) + j;
        std::memcpy(&square[i], source, sizeof square[i]);
        prefetch(source + ahead);
      }
      transpose<width>(square);
      for (int i = 0; i < width; ++i) rows[places[j + i]].template pack<width>(line) = square[i];
    };
    const auto across = [&](Index line, Index j) {
      const double* source = &from(0, j) + first + line;
      std::memcpy(&rows[places[j]].template pack<width>(line), source, sizeof(Pack<width>));
      prefetch(source + ahead);
    };
    cover<width>(from, used, along, across,
                 [&](Index line, Index j) { rows[places[j]][line] = from(first + line, j); });
  });
}

void from_lanes(const Lanes* rows, const Index* places, const Lines& to, Index first, bool add) {
  const Index ahead = (first + 2 * Lanes::count <= to.count ? Lanes::count : 0) * to.line_stride;
  vectorised([=](auto width) {
    const auto along = [&](Index line, Index j) {
      Pack<width> square[width];
      for (int i = 0; i < width; ++i) square[i] = rows[places[j + i]].template pack<width>(line);
      transpose<width>(square);
      for (int i = 0; i < width; ++i) {
        double* target = &to(first + line + i, 0) + j;
        put<width>(square[i], target, add);
        prefetch(target + ahead);
      }
    };
    const auto across = [&](Index line, Index j) {
      double* target = &to(0, j) + first + line;
      put<width>(rows[places[j]].template pack<width>(line), target, add);
      prefetch(target + ahead);
    };
    cover<width>(to, std::min(Lanes::count, to.count - first), along, across,
                 [&](Index line, Index j) {
                   double& target = to(first + line, j);
                   target = rows[places[j]][line] + (add ? target : 0);
                 });
  });
}

}  // namespace divfree
