#pragma once

// Sends lists of plain items between ranks. Every function is collective.

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// A list for each rank, to go to that rank or as it came from there.
template <class Item>
using Parcels = std::vector<std::vector<Item>>;

namespace exchanging {

/// Tells each rank its entry of `sizes`, and returns the entry that each rank has for this one.
[[nodiscard]] std::vector<Index> swap_sizes(const Comm& comm, const std::vector<Index>& sizes);
/// Moves the bytes between this rank and every other.
void swap_bytes(const Comm& comm, const std::vector<std::span<const std::byte>>& sent,
                const std::vector<std::span<std::byte>>& received);

}  // namespace exchanging

/// Gives each rank its parcel, and returns those that were meant for this one.
template <class Item>
[[nodiscard]] Parcels<Item> swap_parcels(const Comm& comm, Parcels<Item> parcels) {
  static_assert(std::is_trivially_copy_constructible_v<Item>);
  if (comm.size() == 1) return parcels;
  std::vector<Index> sizes;
  for (const std::vector<Item>& parcel : parcels) sizes.push_back(std::ssize(parcel));
  sizes = exchanging::swap_sizes(comm, sizes);
  Parcels<Item> arrived(comm.size());
  std::vector<std::span<const std::byte>> sent;
  std::vector<std::span<std::byte>> received;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == comm.rank()) std::swap(arrived[rank], parcels[rank]);
    arrived[rank].resize(sizes[rank]);
    sent.push_back(std::as_bytes(std::span(parcels[rank])));
    received.push_back(std::as_writable_bytes(std::span(arrived[rank])));
  }
  exchanging::swap_bytes(comm, sent, received);
  return arrived;
}

/// Returns, on every rank, the items of all ranks in rank order.
template <class Item>
[[nodiscard]] std::vector<Item> concatenate(const Comm& comm, std::vector<Item> items) {
  static_assert(std::is_trivially_copy_constructible_v<Item>);
  if (comm.size() == 1) return items;
  const std::vector<Index> sizes =
      exchanging::swap_sizes(comm, std::vector<Index>(comm.size(), std::ssize(items)));
  Index total = 0;
  for (const Index size : sizes) total += size;
  std::vector<Item> all(total);
  std::vector<std::span<std::byte>> received;
  std::span<Item> rest = all;
  for (int rank = 0; rank < comm.size(); rest = rest.subspan(sizes[rank++])) {
    if (rank == comm.rank()) std::ranges::copy(items, rest.begin());
    received.push_back(std::as_writable_bytes(rest.first(sizes[rank])));
  }
  exchanging::swap_bytes(comm, {received.size(), std::as_bytes(std::span(items))}, received);
  return all;
}

/// If the ranks number their items in turn, these are the numbers of this rank's, and the total.
[[nodiscard]] std::pair<Range, Index> number_in_turn(const Comm& comm, Index items);

}  // namespace divfree
