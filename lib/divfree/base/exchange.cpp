#include "divfree/base/exchange.hpp"

#include <algorithm>
#include <numeric>

namespace divfree {
namespace exchanging {

std::vector<Index> swap_sizes(const Comm& comm, const std::vector<Index>& sizes) {
  static_assert(sizeof(Index) == sizeof(long long));
  std::vector<Index> swapped(sizes.size());
  MPI_Alltoall(sizes.data(), 1, MPI_LONG_LONG, swapped.data(), 1, MPI_LONG_LONG, comm.raw());
  return swapped;
}

void swap_bytes(const Comm& comm, const std::vector<std::span<const std::byte>>& sent,
                const std::vector<std::span<std::byte>>& received) {
  constexpr std::size_t longest_message = std::size_t{1} << 30;  // MPI counts in ints.
  const auto length = [&](auto bytes, std::size_t start) {
    return static_cast<int>(std::min(bytes.size() - start, longest_message));
  };
  std::vector<MPI_Request> requests;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == comm.rank()) continue;
    for (std::size_t at = 0; at < received[rank].size(); at += longest_message) {
      MPI_Irecv(&received[rank][at], length(received[rank], at), MPI_BYTE, rank, 0, comm.raw(),
                &requests.emplace_back());
    }
    for (std::size_t at = 0; at < sent[rank].size(); at += longest_message) {
      MPI_Isend(&sent[rank][at], length(sent[rank], at), MPI_BYTE, rank, 0, comm.raw(),
                &requests.emplace_back());
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace exchanging

std::pair<Range, Index> number_in_turn(const Comm& comm, Index items) {
  const std::vector<Index> counts = concatenate(comm, std::vector{items});
  const Index first = std::reduce(counts.begin(), counts.begin() + comm.rank());
  return {{first, first + items}, std::reduce(counts.begin(), counts.end())};
}

}  // namespace divfree
