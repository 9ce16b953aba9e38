#pragma once

#include <span>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// A sparse matrix that acts along one axis.
class Stencil {
public:
  struct Entry {
    Index row;
    Index column;
    double value;
  };

  Stencil() = default;
  /// Entries at the same place are summed, and zeros are dropped.
  Stencil(Index rows, Index columns, std::vector<Entry> entries);
  static Stencil diagonal(std::span<const double> values);
  static Stencil identity(Index size);
  /// Returns the matrix that picks the given entries of a vector of length `size`.
  static Stencil selection(std::span<const Index> picked, Index size);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  /// The entries are sorted by row, then by column.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::span<const Entry> row(Index i) const {
    return {entries_.data() + row_starts_[i], entries_.data() + row_starts_[i + 1]};
  }

  [[nodiscard]] Stencil transposed() const;
  [[nodiscard]] Stencil scaled(double factor) const;
  [[nodiscard]] Stencil operator+(const Stencil& other) const;
  [[nodiscard]] Stencil operator*(const Stencil& other) const;
  [[nodiscard]] std::vector<double> operator*(std::span<const double> vector) const;
  [[nodiscard]] std::vector<double> row_sums() const;

private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<Entry> entries_;
  std::vector<Index> row_starts_{0};
};

}  // namespace divfree
