#include "divfree/arrays/gather.hpp"

#include <numeric>
#include <utility>

namespace divfree {

Gather::Gather(Comm comm, const Shape& shape, const std::vector<Index>& positions)
    : comm_(std::move(comm)),
      send_counts_(comm_.size()),
      send_starts_(comm_.size()),
      receive_counts_(comm_.size()),
      receive_starts_(comm_.size()) {
  const Index plane = shape[1] * shape[2];
  const auto owner = [&](Index p) { return even_owner(shape[0], comm_.size(), p / plane); };
  for (const Index p : positions) ++receive_counts_[owner(p)];
  MPI_Alltoall(receive_counts_.data(), 1, MPI_INT, send_counts_.data(), 1, MPI_INT, comm_.raw());
  std::exclusive_scan(send_counts_.begin(), send_counts_.end(), send_starts_.begin(), 0);
  std::exclusive_scan(receive_counts_.begin(), receive_counts_.end(), receive_starts_.begin(), 0);

  std::vector<Index> asked(positions.size());
  std::vector<int> next = receive_starts_;
  for (const Index p : positions) {
    const int rank = owner(p);
    asked[slots_.emplace_back(next[rank]++)] =
        p - plane * even_share(shape[0], comm_.size(), rank).begin;
  }
  sent_.resize(send_starts_.back() + send_counts_.back());
  if (comm_.size() == 1) {  // A PETSc without MPI has no MPI_Alltoallv.
    sent_ = std::move(asked);
    return;
  }
  static_assert(sizeof(Index) == sizeof(long long));
  MPI_Alltoallv(asked.data(), receive_counts_.data(), receive_starts_.data(), MPI_LONG_LONG,
                sent_.data(), send_counts_.data(), send_starts_.data(), MPI_LONG_LONG, comm_.raw());
}

std::vector<double> Gather::operator()(const Slab& array) const {
  std::vector<double> values;
  for (const Index p : sent_) values.push_back(array.values()[p]);
  if (comm_.size() == 1) return values;
  std::vector<double> received(slots_.size());
  MPI_Alltoallv(values.data(), send_counts_.data(), send_starts_.data(), MPI_DOUBLE,
                received.data(), receive_counts_.data(), receive_starts_.data(), MPI_DOUBLE,
                comm_.raw());
  values.clear();
  for (const Index slot : slots_) values.push_back(received[slot]);
  return values;
}

}  // namespace divfree
