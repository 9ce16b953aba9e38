#include "divfree/operators/sparse/row_aggregates.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "divfree/base/exchange.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

using Local = RowAggregates::Local;
constexpr Local none = RowAggregates::none;

/// Sums values by their keys. It is cleared in a time that depends only on the keys in use.
class SparseSums {
public:
  struct Sum {
    Local key;
    int terms;
    double value;
  };

  explicit SparseSums(std::size_t keys) : places_(keys, none) {}

  void add(Local key, double value) {
    if (places_[key] == none) {
      places_[key] = static_cast<Local>(sums_.size());
      sums_.push_back({key, 1, value});
    } else {
      ++sums_[places_[key]].terms;
      sums_[places_[key]].value += value;
    }
  }
  void clear() {
    for (const Sum& sum : sums_) places_[sum.key] = none;
    sums_.clear();
  }
  [[nodiscard]] const std::vector<Sum>& sums() const { return sums_; }

private:
  std::vector<Local> places_;
  std::vector<Sum> sums_;
};

/// Grows one aggregate after another, each time by the rows that it pulls at most strongly.
class Growth {
public:
  /// Adds a row of L to the sums, with one term for each node that it shares with a column.
  using AddRow = std::function<void(Local row, SparseSums& entries)>;

  Growth(AddRow add_row, std::span<const double> diagonal, std::size_t full_size)
      : add_row_(std::move(add_row)),
        diagonal_(diagonal),
        full_size_(full_size),
        entries_(diagonal.size()),
        pulls_(diagonal.size()) {}

  /// Gives each row its aggregate, and returns the number of aggregates.
  Local run(std::vector<Local>& of_row) {
    of_row.assign(diagonal_.size(), none);
    of_row_ = of_row;
    Local count = 0;
    for (Local row = 0; row < std::ssize(of_row); ++row) {
      if (of_row[row] == none && diagonal_[row] > 0 && grow(row, count)) ++count;
    }
    return count;
  }

private:
  /// Returns whether the seed has founded an aggregate with the given number, rather than joined an
  /// older one.
  bool grow(Local seed, Local number) {
    members_.clear();
    pulls_.clear();
    admit(seed, number);
    while (members_.size() < full_size_ && admit_strongest(number)) continue;
    const Local older = members_.size() < full_size_ / 4 ? most_pulled_aggregate(number) : none;
    if (older == none) return true;
    for (const Local row : members_) of_row_[row] = older;
    return false;
  }

  /// A negative entry of L draws two rows to the same value, and a positive one drives them apart.
  /// It counts once for each node that the rows share. That favours the far corners of two
  /// tetrahedra with a common face, and Dᵀ z vanishes inside a mesh if z is equal at all of those.
  void admit(Local row, Local number) {
    of_row_[row] = number;
    members_.push_back(row);
    entries_.clear();
    add_row_(row, entries_);
    for (const auto& [column, shared_nodes, value] : entries_.sums()) {
      if (diagonal_[column] > 0) pulls_.add(column, -shared_nodes * value / diagonal_[column]);
    }
  }

  /// Returns false if no free row is pulled nearly as strongly as any other row is.
  bool admit_strongest(Local number) {
    constexpr double nearly = 0.7;
    double strongest = 0;
    for (const auto& [row, terms, pull] : pulls_.sums()) {
      if (pull > strongest && of_row_[row] != number) strongest = pull;
    }
    candidates_.clear();
    for (const auto& [row, terms, pull] : pulls_.sums()) {
      if (pull > nearly * strongest && of_row_[row] == none) candidates_.emplace_back(-pull, row);
    }
    // Each new member changes the pulls, so the aggregate grows by at most half at a time.
    const std::size_t count =
        std::min({candidates_.size(), (members_.size() + 1) / 2, full_size_ - members_.size()});
    std::ranges::nth_element(candidates_, candidates_.begin() + count);
    for (std::size_t k = 0; k < count; ++k) admit(candidates_[k].second, number);
    return count > 0;
  }

  /// Of the older aggregates, the one with the greatest total pull, if that is positive.
  Local most_pulled_aggregate(Local number) {
    SparseSums& totals = entries_;  // Its memory is free by now.
    totals.clear();
    for (const auto& [row, terms, pull] : pulls_.sums()) {
      if (of_row_[row] != none && of_row_[row] != number) totals.add(of_row_[row], pull);
    }
    const auto best = std::ranges::max_element(totals.sums(), {}, &SparseSums::Sum::value);
    return best != totals.sums().end() && best->value > 0 ? best->key : none;
  }

  AddRow add_row_;
  std::span<const double> diagonal_;
  std::size_t full_size_;
  std::span<Local> of_row_;
  std::vector<Local> members_;
  SparseSums entries_;  ///< One row of L.
  SparseSums pulls_;    ///< How strongly the members draw each row to their own value.
  std::vector<std::pair<double, Local>> candidates_;
};

}  // namespace

RowAggregates::RowAggregates(std::span<const TermsByRow> terms, std::span<const double> diagonal) {
  const auto add_row = [&](Local row, SparseSums& entries) {
    for (const TermsByRow& some : terms)
      some.for_each_entry(row, [&](Local column, double value) { entries.add(column, value); });
  };
  // Larger aggregates take more iterations, and smaller ones a longer set-up.
  size_ = Growth(add_row, diagonal, 32).run(of_row_);
}

RowAggregates::RowAggregates(const SparseMatrix& matrix) {
  using petsc::check;
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(matrix.petsc(), &first, &end));
  const auto add_row = [&](Local row, SparseSums& entries) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    check(MatGetRow(matrix.petsc(), first + row, &count, &columns, &values));
    for (PetscInt k = 0; k < count; ++k) {
      if (first <= columns[k] && columns[k] < end) entries.add(columns[k] - first, values[k]);
    }
    check(MatRestoreRow(matrix.petsc(), first + row, &count, &columns, &values));
  };
  const std::vector<double> diagonal = matrix.diagonal();
  size_ = Growth(add_row, diagonal, 8).run(of_row_);
}

void RowAggregates::sum(std::span<const double> values, std::span<double> sums) const {
  std::ranges::fill(sums, 0);
  for (std::size_t row = 0; row < of_row_.size(); ++row) {
    if (of_row_[row] != none) sums[of_row_[row]] += values[row];
  }
}

std::vector<std::vector<Local>> RowAggregates::members() const {
  std::vector<std::vector<Local>> members(size_);
  for (Local row = 0; row < std::ssize(of_row_); ++row) {
    if (of_row_[row] != none) members[of_row_[row]].push_back(row);
  }
  return members;
}

SparseMatrix RowAggregates::coarse_matrix(const Comm& comm, const SparseMatrix& matrix) const {
  const Index first_row = number_in_turn(comm, std::ssize(of_row_)).first.begin;
  SparseRows rows;
  for (const std::vector<Local>& aggregate : members()) {
    for (const Local row : aggregate) rows.add(first_row + row, 1);
    rows.end_row();
  }
  const SparseMatrix sums(comm, rows, std::ssize(of_row_));  // Pᵀ
  const std::vector<double> ones(of_row_.size(), 1);
  return sums.weighted_product(ones, matrix).weighted_product(ones, sums);
}

SparseMatrix RowAggregates::coarse_matrix(const Comm& comm, const TermsByRow& terms) const {
  const Index first = number_in_turn(comm, size_).first.begin;
  SparseRows rows;
  SparseSums entries(size_);
  for (const std::vector<Local>& aggregate : members()) {
    entries.clear();
    for (const Local row : aggregate) {
      terms.for_each_entry(row, [&](Local column, double value) {
        if (of_row_[column] != none) entries.add(of_row_[column], value);
      });
    }
    for (const SparseSums::Sum& entry : entries.sums()) rows.add(first + entry.key, entry.value);
    rows.end_row();
  }
  return {comm, rows, size_};
}

}  // namespace divfree
