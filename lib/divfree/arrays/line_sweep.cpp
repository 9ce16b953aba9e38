#include "divfree/arrays/line_sweep.hpp"

#include <limits>

#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

/// A batch of this many values takes 256 kB, which fits the second-level cache.
constexpr Index batch_values = 32768;
constexpr Index fewest_lines = 64;  // This many keep matrix products efficient on long axes.
/// Shorter messages than this would spend their time on latency.
constexpr Index fewest_message_values = 4096;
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
    __builtin_prefetch(slab.plane(plane) + k, 0, 2);
}

void store(const double* from, Index count, double* to, bool add) {
  vectorised([=](auto /*width*/) {
#pragma omp simd
    for (Index k = 0; k < count; ++k) to[k] = add ? to[k] + from[k] : from[k];
  });
}

}  // namespace

std::vector<Range> cached_blocks(const Slab& slab) {
  const Shape& shape = slab.shape();
  const Index thickness =
      shape[2] == 1 ? lines_per_batch(shape[1]) : ceil_div(lines_per_batch(shape[2]), shape[1]);
  std::vector<Range> blocks{{0, slab.planes().begin + thickness}};
  while (blocks.back().end < slab.planes().end)
    blocks.push_back({blocks.back().end, blocks.back().end + thickness});
  blocks.back().end = std::numeric_limits<Index>::max();
  return blocks;
}

void LineSweep::run(int axis, const Slab& input, Slab& output, bool add, const Work& work) {
  if (axis == 0 && input.comm().size() == 1 && input.size() <= batch_values) {
    const Index count = input.plane_size();
    work({input.values().data(), input.shape()[0], count, count, 1, 0},
         {output.values().data(), input.shape()[0], count, count, 1, 0}, add);
  } else if (axis == 0) {
    run_across_ranks(input, output, add, work);
  } else {
    run(input.planes(), axis, input, output, add, work);
  }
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

void LineSweep::run_across_ranks(const Slab& input, Slab& output, bool add, const Work& work) {
  const Comm& comm = input.comm();
  const Index length = input.shape()[0];
  const Index total = input.plane_size();
  const Range planes = input.planes();
  const Index wanted =
      std::max(lines_per_batch(length), fewest_message_values * comm.size() / length);
  // If the batch is an odd multiple of 16, the points of a line do not crowd into a few sets of the
  // cache.
  const Index batch = std::min(ceil_div(total, comm.size()), (wanted / 16 | 1) * 16);
  lines_.resize(batch * length);
  packed_.resize(comm.size() == 1 ? 0 : batch * comm.size() * planes.size());

  for (Index first = 0; first < total; first += batch * comm.size()) {
    const Round round(input, {first, std::min(total, first + batch * comm.size())});
    const auto for_each_piece = [&](const auto& move) {
      for (Index i = planes.begin; i < planes.end; ++i) {
        for (int rank = 0; rank < comm.size(); ++rank) {
          const Range columns = round.columns[rank];
          double* waiting = round.place(rank, packed_.data(), lines_.data());
          move(i, columns, waiting + (i - planes.begin) * columns.size());
        }
      }
    };
    for_each_piece([&](Index i, Range columns, double* waiting) {
      prefetch(input, i + planes_ahead, columns);
      store(input.plane(i) + columns.begin, columns.size(), waiting, false);
    });
    if (comm.size() > 1) round.gather(packed_.data(), lines_.data());
    const Range mine = round.columns[comm.rank()];
    const Lines lines{lines_.data(), length, mine.size(), mine.size(), 1, mine.begin};
    if (!mine.empty()) work(lines, lines, false);
    if (comm.size() > 1) round.scatter(lines_.data(), packed_.data());
    for_each_piece([&](Index i, Range columns, const double* waiting) {
      prefetch(output, i + planes_ahead, columns);
      store(waiting, columns.size(), output.plane(i) + columns.begin, add);
    });
  }
}

}  // namespace divfree
