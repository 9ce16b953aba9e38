#include "divfree/arrays/stencil.hpp"

#include <numeric>
#include <utility>

namespace divfree {

Stencil::Stencil(Index rows, Index columns, std::vector<Entry> entries)
    : rows_(rows), columns_(columns), row_starts_(rows + 1) {
  const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::stable_sort(entries, {}, place);
  for (const Entry& entry : entries) {
    if (!entries_.empty() && place(entries_.back()) == place(entry)) {
      entries_.back().value += entry.value;
    } else {
      entries_.push_back(entry);
    }
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.value == 0; });
  for (const Entry& entry : entries_) ++row_starts_[entry.row + 1];
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
}

Stencil Stencil::diagonal(std::span<const double> values) {
  const Index size = std::ssize(values);
  std::vector<Entry> entries(size);
  for (Index i = 0; i < size; ++i) entries[i] = {i, i, values[i]};
  return {size, size, std::move(entries)};
}

Stencil Stencil::identity(Index size) { return diagonal(std::vector<double>(size, 1)); }

Stencil Stencil::selection(std::span<const Index> picked, Index size) {
  std::vector<Entry> entries(picked.size());
  for (Index i = 0; i < std::ssize(picked); ++i) entries[i] = {i, picked[i], 1};
  return {std::ssize(picked), size, std::move(entries)};
}

Stencil Stencil::transposed() const {
  std::vector<Entry> entries = entries_;
  for (Entry& entry : entries) std::swap(entry.row, entry.column);
  return {columns_, rows_, std::move(entries)};
}

Stencil Stencil::scaled(double factor) const {
  std::vector<Entry> entries = entries_;
  for (Entry& entry : entries) entry.value *= factor;
  return {rows_, columns_, std::move(entries)};
}

Stencil Stencil::operator+(const Stencil& other) const {
  std::vector<Entry> entries = entries_;
  entries.insert(entries.end(), other.entries_.begin(), other.entries_.end());
  return {rows_, columns_, std::move(entries)};
}

Stencil Stencil::operator*(const Stencil& other) const {
  std::vector<Entry> entries;
  for (const Entry& left : entries_) {
    for (const Entry& right : other.row(left.column)) {
      entries.push_back({left.row, right.column, left.value * right.value});
    }
  }
  return {rows_, other.columns_, std::move(entries)};
}

std::vector<double> Stencil::operator*(std::span<const double> vector) const {
  std::vector<double> product(rows_);
  for (const Entry& entry : entries_) product[entry.row] += entry.value * vector[entry.column];
  return product;
}

std::vector<double> Stencil::row_sums() const { return *this * std::vector<double>(columns_, 1); }

}  // namespace divfree
