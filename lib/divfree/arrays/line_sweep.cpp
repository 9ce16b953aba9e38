#include "divfree/arrays/line_sweep.hpp"

#include <limits>

#include "divfree/arrays/lookahead.hpp"
#include "divfree/arrays/streaming.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

/// A batch of this many values takes 256 kB, which fits the second-level cache.
constexpr Index batch_values = 32768;
constexpr Index fewest_lines = 64;  // This many keep matrix products efficient on long axes.
/// Shorter messages than this would spend their time on latency.
constexpr Index fewest_message_values = 4096;
/// A Slab of this many values lies on huge pages.
constexpr Index huge_slab_values = Index{1} << 19;
/// How many planes in advance the values of a batch are prefetched.
constexpr Index planes_ahead = 2;

Index lines_per_batch(Index length) {
  return std::max(fewest_lines, batch_values / length / 16 * 16);
}

/// One round of the transpose: which columns of the planes each rank gets, and the sizes of the
/// messages. A column is a position within a plane.
struct Round {
  Round(const Slab& slab, Range all_columns) : comm(slab.comm()) {
    const Index my_planes = slab.planes().size();
    for (int rank = 0; rank < comm.size(); ++rank) {
      const Range share = even_share(all_columns.size(), comm.size(), rank);
      columns.push_back({all_columns.begin + share.begin, all_columns.begin + share.end});
      packed_starts.push_back(static_cast<int>(share.begin * my_planes));
      packed_counts.push_back(static_cast<int>(share.size() * my_planes));
    }
    const Index my_columns = columns[comm.rank()].size();
    for (int rank = 0; rank < comm.size(); ++rank) {
      const Range planes = even_share(slab.shape()[0], comm.size(), rank);
      line_starts.push_back(static_cast<int>(planes.begin * my_columns));
      line_counts.push_back(static_cast<int>(planes.size() * my_columns));
    }
    // A rank copies its own part directly, without a message.
    packed_counts[comm.rank()] = line_counts[comm.rank()] = 0;
  }

  /// Returns the buffer for this rank's planes of the columns that `rank` works on.
  double* place(int rank, double* packed, double* lines) const {
    return rank == comm.rank() ? lines + line_starts[rank] : packed + packed_starts[rank];
  }
  void gather(const double* packed, double* lines) const {
    MPI_Alltoallv(packed, packed_counts.data(), packed_starts.data(), MPI_DOUBLE, lines,
                  line_counts.data(), line_starts.data(), MPI_DOUBLE, comm.raw());
  }
  void scatter(const double* lines, double* packed) const {
    MPI_Alltoallv(lines, line_counts.data(), line_starts.data(), MPI_DOUBLE, packed,
                  packed_counts.data(), packed_starts.data(), MPI_DOUBLE, comm.raw());
  }

  const Comm& comm;
  std::vector<Range> columns;
  std::vector<int> packed_starts, packed_counts, line_starts, line_counts;
};

/// The hardware prefetcher does not foresee the jump from plane to plane.
void prefetch(const Slab& slab, Index plane, Range columns) {
  for (Index k = columns.begin; k < columns.end && slab.planes().contains(plane); k += 8)
    __builtin_prefetch(slab.plane(plane) + k);
}

/// Queues some columns of every plane, for the transforms to fetch.
void expect(const Slab& slab, Range columns) {
  for (Index i = slab.planes().begin; i < slab.planes().end && !columns.empty(); ++i)
    Lookahead::shared().expect({slab.plane(i) + columns.begin, slab.plane(i) + columns.end});
}

void copy(const double* from, Index count, double* to) {
  vectorised([=](auto /*width*/) {
#pragma omp simd
    for (Index k = 0; k < count; ++k) to[k] = from[k];
  });
}

void add(const double* from, Index count, double* to) {
  vectorised([=](auto /*width*/) {
#pragma omp simd
    for (Index k = 0; k < count; ++k) to[k] += from[k];
  });
}

/// Sets some columns of plane i of the output to `results`, plus those of `start` unless that is
/// null. It may change `results`.
void write_back(const Slab* start, double* results, Index i, Range columns, Slab& output) {
  double* target = output.plane(i) + columns.begin;
  if (start != nullptr) prefetch(*start, i + planes_ahead, columns);
  if (start == &output) return add(results, columns.size(), target);
  if (start != nullptr) add(start->plane(i) + columns.begin, columns.size(), results);
  if (outgrows_cache(output)) return copy_past_cache({results, results + columns.size()}, target);
  prefetch(output, i + planes_ahead, columns);
  copy(results, columns.size(), target);
}

/// Whether one batch holds the whole array, so that nothing needs transposing.
bool is_one_batch(const Slab& slab) {
  return slab.comm().size() == 1 && slab.size() <= batch_values;
}

}  // namespace

void for_each_cached_block(const std::vector<const Slab*>& slabs,
                           const std::function<void(Range planes)>& work) {
  const Shape& shape = slabs[0]->shape();
  const Range own = slabs[0]->planes();
  const Index thickness =
      shape[2] == 1 ? lines_per_batch(shape[1]) : ceil_div(lines_per_batch(shape[2]), shape[1]);
  Lookahead& lookahead = Lookahead::shared();
  Range block{0, own.begin + thickness};
  while (block.end < own.end) {
    const Range next{block.end, block.end + thickness};
    lookahead.clear();
    for (const Slab* slab : slabs) lookahead.expect(slab->values(next));
    work(block);
    block = next;
  }
  lookahead.clear();
  work({block.begin, std::numeric_limits<Index>::max()});
}

void LineSweep::run(int axis, const Slab& input, Slab& output, bool add, const Work& work) {
  if (axis == 0 && is_one_batch(input)) {
    const Index count = input.plane_size();
    work({input.values().data(), input.shape()[0], count, count, 1, 0},
         {output.values().data(), input.shape()[0], count, count, 1, 0}, add);
  } else if (axis == 0) {
    run_across_ranks(add ? &output : nullptr, input, output, work);
  } else {
    run(input.planes(), axis, input, output, add, work);
  }
}

void LineSweep::run_onto(const Slab& start, const Slab& input, Slab& output, const Work& work) {
  if (!is_one_batch(input)) return run_across_ranks(&start, input, output, work);
  if (&start != &output) output.assign(start);
  run(0, input, output, true, work);
}

void LineSweep::run(Range planes, int axis, const Slab& input, Slab& output, bool add,
                    const Work& work) {
  planes = planes.intersect(input.planes());
  const Shape& shape = input.shape();
  const Index length = shape.at(axis);
  const Index batch = lines_per_batch(length);
  const auto hand_out = [&](Index offset, Index count, Index point_stride, Index line_stride,
                            Index first) {
    for (Index line = 0; line < count; line += batch) {
      const Index start = offset + line * line_stride;
      const Index lines = std::min(batch, count - line);
      work({input.values().data() + start, length, lines, point_stride, line_stride, first + line},
           {output.values().data() + start, length, lines, point_stride, line_stride, first + line},
           add);
    }
  };
  const auto offset = [&](Index i) { return (i - input.planes().begin) * input.plane_size(); };
  if (axis == 2 || shape[2] == 1) {
    const Index per_plane = input.plane_size() / length;
    hand_out(offset(planes.begin), planes.size() * per_plane, 1, length, planes.begin * per_plane);
    return;
  }
  for (Index i = planes.begin; i < planes.end; ++i)
    hand_out(offset(i), shape[2], shape[2], 1, i * shape[2]);
}

void LineSweep::run_across_ranks(const Slab* start, const Slab& input, Slab& output,
                                 const Work& work) {
  const Comm& comm = input.comm();
  const Index length = input.shape()[0];
  const Index total = input.plane_size();
  const Range planes = input.planes();
  // Each plane gives a batch only a short piece, so these batches are twice as large as the others.
  const Index wanted =
      std::max(lines_per_batch(ceil_div(length, 2)), fewest_message_values * comm.size() / length);
  // If the batch is an odd multiple of 16, the points of a line do not crowd into a few sets of the
  // cache.
  const Index batch = std::min(ceil_div(total, comm.size()), (wanted / 16 | 1) * 16);
  const Index line_values = batch * length;
  const Index packed_values = comm.size() == 1 ? 0 : batch * comm.size() * planes.size();
  // Messages are copied faster between huge pages. Mapping them pays only for a large array.
  std::optional<Slab> on_huge_pages;
  if (input.size() >= 8 * huge_slab_values && line_values + packed_values <= huge_slab_values) {
    on_huge_pages.emplace(Comm::self(), Shape{huge_slab_values, 1, 1});
  } else {
    lines_.resize(line_values);
    packed_.resize(packed_values);
  }
  double* whole_lines = on_huge_pages ? on_huge_pages->values().data() : lines_.data();
  double* packed = on_huge_pages ? whole_lines + line_values : packed_.data();

  for (Index first = 0; first < total; first += batch * comm.size()) {
    const Range present{first, std::min(total, first + batch * comm.size())};
    const Round round(input, present);
    const auto for_each_piece = [&](const auto& move) {
      for (Index i = planes.begin; i < planes.end; ++i) {
        for (int rank = 0; rank < comm.size(); ++rank) {
          const Range columns = round.columns[rank];
          move(i, columns,
               round.place(rank, packed, whole_lines) + (i - planes.begin) * columns.size());
        }
      }
    };
    for_each_piece([&](Index i, Range columns, double* waiting) {
      prefetch(input, i + planes_ahead, columns);
      copy(input.plane(i) + columns.begin, columns.size(), waiting);
    });
    if (comm.size() > 1) round.gather(packed, whole_lines);
    if (start != nullptr) expect(*start, present);
    expect(input, {present.end, std::min(total, present.end + present.size())});
    const Range mine = round.columns[comm.rank()];
    const Lines lines{whole_lines, length, mine.size(), mine.size(), 1, mine.begin};
    if (!mine.empty()) work(lines, lines, false);
    Lookahead::shared().clear();
    if (comm.size() > 1) round.scatter(whole_lines, packed);
    for_each_piece([&](Index i, Range columns, double* results) {
      write_back(start, results, i, columns, output);
    });
  }
  finish_copies();
}

}  // namespace divfree
