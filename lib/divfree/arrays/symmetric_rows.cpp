#include "divfree/arrays/symmetric_rows.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "divfree/base/exchange.hpp"
#include "divfree/base/lists.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

using petsc::check;
using Local = SymmetricRows::Local;

Range own_rows(Mat matrix) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(matrix, &first, &end));
  return {first, end};
}

Index local_entries(Mat matrix) {
  MatInfo info;
  check(MatGetInfo(matrix, MAT_LOCAL, &info));
  return static_cast<Index>(info.nz_used);
}

/// Calls visit(column, value) for each entry of a row. The numbers are global.
template <class Visit>
void for_each_entry(Mat matrix, Index row, const Visit& visit) {
  PetscInt length = 0;
  const PetscInt* columns = nullptr;
  const PetscScalar* values = nullptr;
  check(MatGetRow(matrix, static_cast<PetscInt>(row), &length, &columns, &values));
  for (PetscInt k = 0; k < length; ++k) visit(Index{columns[k]}, values[k]);
  check(MatRestoreRow(matrix, static_cast<PetscInt>(row), &length, &columns, &values));
}

/// Forms A diag(d) Aᵀ row by row. Row i is the sum of aᵢₖ dₖ times column k, so it first finds the
/// whole of every column that this rank's rows reach.
class WeightedSquare {
public:
  WeightedSquare(Mat matrix, std::span<const double> d, std::span<const double> keeps_row)
      : comm_(PetscObjectComm(reinterpret_cast<PetscObject>(matrix))),
        matrix_(matrix),
        keeps_row_(keeps_row),
        rows_(own_rows(matrix)),
        own_weights_(d) {
    const PetscInt* starts = nullptr;
    check(MatGetOwnershipRangesColumn(matrix, &starts));
    column_starts_ = {starts, static_cast<std::size_t>(comm_.size() + 1)};
    columns_ = {starts[comm_.rank()], starts[comm_.rank() + 1]};
    share_columns(transpose());
  }

  SymmetricRows finish() &&;

private:
  /// An entry of A, with global numbers.
  struct Entry {
    Index column, row;
    double value;
  };

  template <class Visit>
  void for_each_kept_entry(Local i, const Visit& visit) const {
    if (keeps_row_[i] > 0) for_each_entry(matrix_, rows_.begin + i, visit);
  }
  /// This rank's own columns come first, and then the ghosts.
  [[nodiscard]] Index slot_of(Index column) const {
    if (columns_.contains(column)) return column - columns_.begin;
    return columns_.size() + (std::ranges::lower_bound(ghosts_, column) - ghosts_.begin());
  }
  /// Returns the entries in ghost columns, for the ranks that own those.
  Parcels<Entry> transpose();
  void share_columns(Parcels<Entry> ghost_entries);

  Comm comm_;
  Mat matrix_;
  std::span<const double> keeps_row_;
  Range rows_, columns_;
  std::span<const PetscInt> column_starts_;  ///< Where the columns of each rank start.
  /// The columns of other ranks that this rank's rows reach, in order.
  std::vector<Index> ghosts_;
  std::span<const double> own_weights_;
  std::vector<double> ghost_weights_;

  /// This rank's entries by columns, with each column in the order of its rows.
  std::vector<PetscInt> starts_;
  std::vector<Local> local_rows_;
  std::vector<double> values_;
  /// The entries that other ranks have in those columns, in the order of the columns.
  std::vector<Entry> foreign_;
  std::vector<bool> has_foreign_;
};

Parcels<WeightedSquare::Entry> WeightedSquare::transpose() {
  Parcels<Entry> ghost_entries(comm_.size());
  starts_.resize(columns_.size());
  for (Local i = 0; i < rows_.size(); ++i) {
    for_each_kept_entry(i, [&](Index column, double value) {
      if (columns_.contains(column)) {
        ++starts_[column - columns_.begin];
      } else {
        const auto owner = std::ranges::upper_bound(column_starts_, column) - 1;
        ghost_entries[owner - column_starts_.begin()].push_back({column, rows_.begin + i, value});
      }
    });
  }
  for (std::vector<Entry>& parcel : ghost_entries) {
    std::ranges::stable_sort(parcel, {}, &Entry::column);
    for (const Entry& entry : parcel) {
      if (ghosts_.empty() || ghosts_.back() != entry.column) {
        ghosts_.push_back(entry.column);
        starts_.push_back(0);
      }
      ++starts_.back();
    }
  }
  // The counts become the ends of the columns, which are then filled from there.
  starts_.push_back(0);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  local_rows_.resize(starts_.back());
  values_.resize(starts_.back());
  for (auto i = static_cast<Local>(rows_.size()) - 1; i >= 0; --i) {
    for_each_kept_entry(i, [&](Index column, double value) {
      const PetscInt place = --starts_[slot_of(column)];
      local_rows_[place] = i;
      values_[place] = value;
    });
  }
  return ghost_entries;
}

/// The owner of a column collects its entries, and answers each rank that has some with the
/// column's weight and all the other entries.
void WeightedSquare::share_columns(Parcels<Entry> ghost_entries) {
  const Parcels<Entry> arrived = swap_parcels(comm_, std::move(ghost_entries));
  Parcels<Entry> answers(comm_.size());
  Parcels<double> weights(comm_.size());
  for (const std::vector<Entry>& parcel : arrived)
    foreign_.insert(foreign_.end(), parcel.begin(), parcel.end());
  std::ranges::stable_sort(foreign_, {}, &Entry::column);
  for (int rank = 0; rank < comm_.size(); ++rank) {
    const std::vector<Entry>& parcel = arrived[rank];
    for (auto rest = parcel.begin(); rest != parcel.end();) {
      const Index column = rest->column;
      const auto given = std::ranges::equal_range(rest, parcel.end(), column, {}, &Entry::column);
      const Range given_rows{given.front().row, given.back().row + 1};
      rest = given.end();
      const Index slot = slot_of(column);
      weights[rank].push_back(own_weights_[slot]);
      for (PetscInt k = starts_[slot]; k < starts_[slot + 1]; ++k)
        answers[rank].push_back({column, rows_.begin + local_rows_[k], values_[k]});
      std::ranges::copy_if(std::ranges::equal_range(foreign_, column, {}, &Entry::column),
                           std::back_inserter(answers[rank]),
                           [&](const Entry& entry) { return !given_rows.contains(entry.row); });
    }
  }
  for (const std::vector<double>& parcel : swap_parcels(comm_, std::move(weights)))
    ghost_weights_.insert(ghost_weights_.end(), parcel.begin(), parcel.end());
  for (const std::vector<Entry>& parcel : swap_parcels(comm_, std::move(answers)))
    foreign_.insert(foreign_.end(), parcel.begin(), parcel.end());
  std::ranges::stable_sort(foreign_, {}, &Entry::column);
  has_foreign_.resize(starts_.size());
  for (const Entry& entry : foreign_) has_foreign_[slot_of(entry.column)] = true;
}

SymmetricRows WeightedSquare::finish() && {
  SymmetricRows product{.diagonal = std::vector<double>(rows_.size())};
  product.starts.reserve(rows_.size() + 1);
  // This is nearly always enough, and memory that stays unused costs nothing.
  product.columns.reserve(2 * values_.size());
  product.values.reserve(2 * values_.size());
  // From here on, the rows of other ranks go by their places in a list.
  std::vector<Index> far_rows;
  for (const Entry& entry : foreign_) far_rows.push_back(entry.row);
  make_distinct(far_rows);
  for (Entry& entry : foreign_)
    entry.row = std::ranges::lower_bound(far_rows, entry.row) - far_rows.begin();

  // Where each column of the product was last put, and the column's end in the transpose.
  std::vector<Index> places(rows_.size(), -1);
  std::vector<Index> far_places(far_rows.size(), -1);
  const std::vector<PetscInt> ends(starts_.begin() + 1, starts_.end());
  for (Local i = 0; i < rows_.size(); ++i) {
    const Index start = product.starts.back();
    const Index far_start = std::ssize(product.remote);
    for_each_kept_entry(i, [&](Index column, double value) {
      const Index slot = slot_of(column);
      // The earlier rows have been taken off the column, so only later ones follow this one.
      const PetscInt later = ++starts_[slot];
      const double factor =
          value *
          (slot < columns_.size() ? own_weights_[slot] : ghost_weights_[slot - columns_.size()]);
      if (factor == 0) return;
      product.diagonal[i] += factor * value;
      for (PetscInt k = later; k < ends[slot]; ++k) {
        Index& place = places[local_rows_[k]];
        if (place < start) {
          place = std::ssize(product.values);
          product.columns.push_back(local_rows_[k]);
          product.values.push_back(0);
        }
        product.values[place] += factor * values_[k];
      }
      if (!has_foreign_[slot]) return;
      for (const Entry& entry : std::ranges::equal_range(foreign_, column, {}, &Entry::column)) {
        Index& place = far_places[entry.row];
        if (place < far_start) {
          place = std::ssize(product.remote);
          product.remote.push_back({i, far_rows[entry.row], 0});
        }
        product.remote[place].value += factor * entry.value;
      }
    });
    product.starts.push_back(std::ssize(product.values));
  }
  return product;
}

}  // namespace

void SymmetricRows::merge_duplicates() {
  std::vector<Index> places(size(), -1);  // Where each column was last put.
  Index end = 0;
  for (Local i = 0; i < size(); ++i) {
    const Index start = end;
    for (Index k = std::exchange(starts[i], start); k < starts[i + 1]; ++k) {
      Index& place = places[columns[k]];
      if (place >= start) {
        values[place] += values[k];
      } else {
        place = end++;
        columns[place] = columns[k];
        values[place] = values[k];
      }
    }
  }
  starts.back() = end;
  columns.resize(end);
  values.resize(end);
}

SymmetricRows SymmetricRows::operator+(const SymmetricRows& other) const {
  SymmetricRows sum{.diagonal = diagonal};
  sum.starts.reserve(starts.size());
  sum.columns.reserve(columns.size() + other.columns.size());
  sum.values.reserve(values.size() + other.values.size());
  for (Local i = 0; i < size(); ++i) {
    sum.diagonal[i] += other.diagonal[i];
    for (const SymmetricRows* term : {this, &other}) {
      for (Index k = term->starts[i]; k < term->starts[i + 1]; ++k) {
        sum.columns.push_back(term->columns[k]);
        sum.values.push_back(term->values[k]);
      }
    }
    sum.starts.push_back(std::ssize(sum.values));
  }
  sum.merge_duplicates();
  std::ranges::merge(remote, other.remote, std::back_inserter(sum.remote), {}, &RemoteEntry::row,
                     &RemoteEntry::row);
  return sum;
}

SymmetricRows symmetric_rows_of(const SparseMatrix& matrix) {
  const Range own = own_rows(matrix.petsc());
  SymmetricRows rows{.diagonal = std::vector<double>(own.size())};
  rows.starts.reserve(own.size() + 1);
  rows.columns.reserve(local_entries(matrix.petsc()) / 2);
  rows.values.reserve(rows.columns.capacity());
  for (Local i = 0; i < rows.size(); ++i) {
    for_each_entry(matrix.petsc(), own.begin + i, [&](Index column, double value) {
      if (!own.contains(column)) {
        rows.remote.push_back({i, column, value});
      } else if (column == own.begin + i) {
        rows.diagonal[i] = value;
      } else if (column > own.begin + i) {
        rows.columns.push_back(static_cast<Local>(column - own.begin));
        rows.values.push_back(value);
      }
    });
    rows.starts.push_back(std::ssize(rows.columns));
  }
  return rows;
}

SymmetricRows weighted_square(const SparseMatrix& a, std::span<const double> d,
                              std::span<const double> keeps_row) {
  return WeightedSquare(a.petsc(), d, keeps_row).finish();
}

}  // namespace divfree
