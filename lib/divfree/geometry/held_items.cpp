#include "divfree/geometry/held_items.hpp"

#include <algorithm>
#include <utility>

namespace divfree {

HeldItems::HeldItems(Comm comm, Index total, std::vector<Index> numbers, std::vector<int> owners)
    : comm_(std::move(comm)),
      total_(total),
      size_(std::ssize(numbers)),
      numbers_(std::move(numbers)),
      owners_(std::move(owners)),
      borrowed_(comm_.size()),
      lent_(comm_.size()) {
  for (Index item = 0; item < size_; ++item) {
    if (owns(item)) continue;
    borrowed_[owner(item)].push_back(item);
    lent_[owner(item)].push_back(number(item));
  }
  lent_ = swap_parcels(comm_, std::move(lent_));
  for (std::vector<Index>& items : lent_) {
    for (Index& item : items) item = within({item, item + 1}).begin;
  }
}

HeldItems HeldItems::followed_by(const HeldItems& others) const {
  if (is_whole()) return HeldItems(total_ + others.total_);
  std::vector<Index> numbers = numbers_;
  for (const Index number : others.numbers_) numbers.push_back(total_ + number);
  std::vector<int> owners = owners_;
  owners.insert(owners.end(), others.owners_.begin(), others.owners_.end());
  return {comm_, total_ + others.total_, std::move(numbers), std::move(owners)};
}

Range HeldItems::within(Range numbers) const {
  if (is_whole()) return numbers.intersect({0, size_});
  return {std::ranges::lower_bound(numbers_, numbers.begin) - numbers_.begin(),
          std::ranges::lower_bound(numbers_, numbers.end) - numbers_.begin()};
}

SparseRows HeldItems::with_numbers(SparseRows rows) const {
  if (is_whole()) return rows;
  for (Index& column : rows.columns) column = numbers_[column];
  return rows;
}

Route HeldItems::to_slabs(const Shape& shape) const {
  if (is_whole()) return {};
  std::vector<Index> positions(size_);
  for (Index item = 0; item < size_; ++item) positions[item] = owns(item) ? numbers_[item] : -1;
  return {comm_, shape, positions};
}

std::vector<Index> HeldItems::merge_sets(DisjointSets sets, Index per_item) const {
  std::vector<Index> labels(size_ * per_item);
  for (Index member = 0; member < std::ssize(labels); ++member)
    labels[member] = per_item * number(member / per_item) + member % per_item;
  const auto for_each_member = [&](const std::vector<Index>& items, const auto& visit) {
    for (const Index item : items) {
      for (Index k = 0; k < per_item; ++k) visit(labels[sets.find(per_item * item + k)]);
    }
  };
  // Lower labels pass to the owners and back, until no set has one to take.
  for (bool has_changed = !is_whole(); comm_.any(has_changed);) {
    has_changed = false;
    for (const auto& [from, to] : {std::pair(&borrowed_, &lent_), {&lent_, &borrowed_}}) {
      Parcels<Index> parcels(comm_.size());
      for (int rank = 0; rank < comm_.size(); ++rank)
        for_each_member((*from)[rank], [&](Index label) { parcels[rank].push_back(label); });
      parcels = swap_parcels(comm_, std::move(parcels));
      for (int rank = 0; rank < comm_.size(); ++rank) {
        auto offered = parcels[rank].begin();
        for_each_member((*to)[rank], [&](Index& label) {
          has_changed = has_changed || *offered < label;
          label = std::min(label, *offered++);
        });
      }
    }
  }
  for (Index member = 0; member < std::ssize(labels); ++member)
    labels[member] = labels[sets.find(member)];
  return labels;
}

}  // namespace divfree
