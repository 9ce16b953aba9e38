#include "divfree/operators/regions.hpp"

#include <numeric>
#include <set>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/base/disjoint_sets.hpp"

namespace divfree {

Regions::Regions(const Comm& comm, Range own,
                 const std::vector<std::pair<Index, Index>>& neighbours,
                 const std::vector<Kind>& kinds)
    : comm_(comm), labels_(own.size()) {
  // First each rank joins its own rows into patches. Item 0 of the sets stands for the outside,
  // which every open row joins, and the rank's rows are the items from 1 on.
  DisjointSets local(own.size() + 1);
  const auto item = [&](Index row) { return row - own.begin + 1; };
  SparseRows remote;
  std::vector<Index> near_ends;
  for (const auto& [row, other] : neighbours) {
    if (own.contains(other)) {
      local.join(item(row), item(other));
    } else {
      near_ends.push_back(row - own.begin);
      remote.add(other, 1);
      remote.end_row();
    }
  }
  for (Index r = 0; r < own.size(); ++r) {
    if (kinds[r] == Kind::open) local.join(0, r + 1);
  }
  // The patches are numbered across the ranks. Each isolated row gets a further number, for later.
  const auto is_first = [&](Index r) { return local.find(r + 1) == r + 1; };
  double own_patches = 0;
  for (Index r = 0; r < own.size(); ++r)
    own_patches += (is_first(r) ? 1 : 0) + (kinds[r] == Kind::isolated ? 1 : 0);
  const std::vector<double> patch_counts = comm.concatenate({&own_patches, 1});
  double next = 1 + std::reduce(patch_counts.begin(), patch_counts.begin() + comm.rank());
  std::vector<double> patches(own.size());
  for (Index r = 0; r < own.size(); ++r) {
    const Index first = local.find(r + 1);
    patches[r] = is_first(r) ? next++ : first == 0 ? 0 : patches[first - 1];
  }

  // Then every rank learns which patches touch across ranks, and joins those into regions.
  const std::vector<double> far_patches = SparseMatrix(comm, remote, own.size()) * patches;
  std::set<std::pair<double, double>> touching;
  for (std::size_t k = 0; k < near_ends.size(); ++k)
    touching.emplace(patches[near_ends[k]], far_patches[k]);
  std::vector<double> pairs;
  for (const auto& [a, b] : touching) pairs.insert(pairs.end(), {a, b});
  pairs = comm.concatenate(pairs);
  const auto total = static_cast<Index>(1 + std::reduce(patch_counts.begin(), patch_counts.end()));
  DisjointSets global(total);
  for (std::size_t k = 0; k < pairs.size(); k += 2)
    global.join(static_cast<Index>(pairs[k]), static_cast<Index>(pairs[k + 1]));
  std::vector<Index> numbers(total);
  for (Index patch = 1; patch < total; ++patch)
    numbers[patch] = global.find(patch) == patch ? size_++ : numbers[global.find(patch)];
  for (Index r = 0; r < own.size(); ++r)
    labels_[r] = numbers[static_cast<Index>(kinds[r] == Kind::isolated ? next++ : patches[r])];
}

std::vector<double> Regions::sum(std::span<const double> values) const {
  std::vector<double> sums(size_);
  for (std::size_t r = 0; r < labels_.size(); ++r) sums[labels_[r]] += values[r];
  comm_.sum_each(sums);
  return sums;
}

std::vector<double> Regions::dot(std::span<const double> a, std::span<const double> b) const {
  std::vector<double> sums(size_);
  for (std::size_t r = 0; r < labels_.size(); ++r) sums[labels_[r]] += a[r] * b[r];
  comm_.sum_each(sums);
  return sums;
}

void Regions::add(const std::vector<double>& factors, std::span<const double> x,
                  std::span<double> y) const {
  for (std::size_t r = 0; r < labels_.size(); ++r) y[r] += factors[labels_[r]] * x[r];
}

}  // namespace divfree
