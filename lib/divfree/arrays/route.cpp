#include "divfree/arrays/route.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace divfree {

Route::Route(Comm comm, const Shape& shape, const std::vector<Index>& positions)
    : comm_(std::move(comm)), sent_(comm_.size()), places_(comm_.size()) {
  const Index plane = shape[1] * shape[2];
  const auto planes_of = [&](int rank) { return even_share(shape[0], comm_.size(), rank); };
  size_ = plane * planes_of(comm_.rank()).size();
  for (Index k = 0; k < std::ssize(positions); ++k) {
    if (positions[k] < 0) continue;
    const int rank = even_owner(shape[0], comm_.size(), positions[k] / plane);
    sent_[rank].push_back(k);
    places_[rank].push_back(positions[k] - plane * planes_of(rank).begin);
  }
  places_ = swap_parcels(comm_, std::move(places_));
}

SparseRows Route::operator()(SparseRows rows) const {
  if (sent_.empty()) return rows;
  std::vector<Index> lengths(rows.size());
  for (Index k = 0; k < rows.size(); ++k) lengths[k] = rows.starts[k + 1] - rows.starts[k];
  lengths = (*this)(std::move(lengths));
  std::vector<Index> starts(size_ + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);

  const auto move_entries = [&]<class Entry>(std::vector<Entry>& entries) {
    // The rows that stay on this rank are most, so they are copied only once.
    Parcels<Entry> parcels(sent_.size());
    for (int rank = 0; rank < comm_.size(); ++rank) {
      for (std::size_t k = 0; rank != comm_.rank() && k < sent_[rank].size(); ++k) {
        parcels[rank].insert(parcels[rank].end(), entries.begin() + rows.starts[sent_[rank][k]],
                             entries.begin() + rows.starts[sent_[rank][k] + 1]);
      }
    }
    parcels = swap_parcels(comm_, std::move(parcels));
    std::vector<Entry> moved(starts.back());
    for (int rank = 0; rank < comm_.size(); ++rank) {
      auto next = parcels[rank].begin();
      for (std::size_t k = 0; k < places_[rank].size(); ++k) {
        const Index place = places_[rank][k];
        if (rank == comm_.rank()) next = entries.begin() + rows.starts[sent_[rank][k]];
        std::copy_n(next, lengths[place], moved.begin() + starts[place]);
        next += lengths[place];
      }
    }
    entries = std::move(moved);
  };
  move_entries(rows.columns);
  move_entries(rows.values);
  rows.starts = std::move(starts);
  return rows;
}

std::vector<std::pair<Index, Index>> to_slabs_of_first(const Comm& comm, const Shape& shape,
                                                       std::vector<std::pair<Index, Index>> pairs) {
  Parcels<std::pair<Index, Index>> parcels(comm.size());
  std::erase_if(pairs, [&](const std::pair<Index, Index>& pair) {
    const int rank = even_owner(shape[0], comm.size(), pair.first / (shape[1] * shape[2]));
    if (rank != comm.rank()) parcels[rank].push_back(pair);
    return rank != comm.rank();
  });
  for (const auto& parcel : swap_parcels(comm, std::move(parcels)))
    pairs.insert(pairs.end(), parcel.begin(), parcel.end());
  return pairs;
}

}  // namespace divfree
