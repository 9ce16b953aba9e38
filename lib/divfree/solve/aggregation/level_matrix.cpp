#include "divfree/solve/aggregation/level_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "divfree/base/exchange.hpp"
#include "divfree/base/lists.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

using petsc::check;
using Local = SymmetricRows::Local;

/// A sweep converges if twice its pivots exceed the diagonal plus the magnitudes of the entries
/// that it treats as Jacobi does. Pivots are raised where that would not hold with a margin.
std::vector<double> find_inverse_pivots(const SymmetricRows& rows) {
  constexpr double margin = 1.5;
  std::vector<double> pivots(rows.size());
  for (const auto& entry : rows.remote) pivots[entry.row] += std::abs(entry.value);
  for (Local i = 0; i < rows.size(); ++i)
    pivots[i] = 1 / std::max(rows.diagonal[i], (rows.diagonal[i] + margin * pivots[i]) / 2);
  return pivots;
}

}  // namespace

LevelMatrix::LevelMatrix(Comm comm, SymmetricRows rows)
    : comm_(std::move(comm)), rows_(std::move(rows)), inverse_pivots_(find_inverse_pivots(rows_)) {
  std::tie(own_, unknowns_) = number_in_turn(comm_, rows_.size());
  if (comm_.size() > 1) plan_exchange();
}

void LevelMatrix::scale(std::span<const double> scales) {
  for (Local i = 0; i < rows_.size(); ++i) {
    rows_.diagonal[i] *= scales[i] * scales[i];
    for (Index k = rows_.starts[i]; k < rows_.starts[i + 1]; ++k)
      rows_.values[k] *= scales[i] * scales[rows_.columns[k]];
  }
  fetch(scales);
  for (std::size_t k = 0; k < places_.size(); ++k)
    rows_.remote[k].value *= scales[rows_.remote[k].row] * distinct_[places_[k]];
}

void LevelMatrix::plan_exchange() {
  std::vector<PetscInt> columns;
  for (const auto& entry : rows_.remote) columns.push_back(static_cast<PetscInt>(entry.column));
  make_distinct(columns);
  for (const auto& entry : rows_.remote) {
    places_.push_back(
        static_cast<Local>(std::ranges::lower_bound(columns, entry.column) - columns.begin()));
  }
  distinct_.resize(columns.size());
  Handle<PetscLayout, PetscLayoutDestroy> layout;
  check(PetscLayoutCreateFromSizes(comm_.raw(), rows_.size(), static_cast<PetscInt>(unknowns_), 1,
                                   layout.receive()));
  check(PetscSFCreate(comm_.raw(), exchange_.receive()));
  check(PetscSFSetGraphLayout(exchange_, layout, static_cast<PetscInt>(columns.size()), nullptr,
                              PETSC_COPY_VALUES, columns.data()));
}

void LevelMatrix::fetch(std::span<const double> x) {
  if (!exchange_.valid()) return;
  check(PetscSFBcastBegin(exchange_, MPI_DOUBLE, x.data(), distinct_.data(), MPI_REPLACE));
  check(PetscSFBcastEnd(exchange_, MPI_DOUBLE, x.data(), distinct_.data(), MPI_REPLACE));
}

void LevelMatrix::add_remote(double factor, std::span<const double> x, std::span<double> y) {
  fetch(x);
  for (std::size_t k = 0; k < places_.size(); ++k)
    y[rows_.remote[k].row] += factor * rows_.remote[k].value * distinct_[places_[k]];
}

// Below, each stored entry serves twice: for its own row, and as its mirror image for the row of
// its column.

void LevelMatrix::multiply(std::span<const double> x, std::span<double> y) {
  for (Local i = rows_.size() - 1; i >= 0; --i) {
    const double own = x[i];
    double sum = rows_.diagonal[i] * own;
    for (Index k = rows_.starts[i]; k < rows_.starts[i + 1]; ++k) {
      const double entry = rows_.values[k];
      sum += entry * x[rows_.columns[k]];
      y[rows_.columns[k]] += entry * own;
    }
    y[i] = sum;
  }
  add_remote(1, x, y);
}

void LevelMatrix::smooth_from_zero(std::span<const double> b, std::span<double> x,
                                   std::span<double> residual) {
  for (Local i = rows_.size() - 1; i >= 0; --i) {
    const Range row{rows_.starts[i], rows_.starts[i + 1]};
    double rest = b[i];
    // The nearest column was solved for last, so the processor waits least if it comes last.
    for (Index k = row.end - 1; k >= row.begin; --k) rest -= rows_.values[k] * x[rows_.columns[k]];
    const double own = rest * inverse_pivots_[i];
    x[i] = own;
    residual[i] = rest - rows_.diagonal[i] * own;
    for (Index k = row.begin; k < row.end; ++k) residual[rows_.columns[k]] -= rows_.values[k] * own;
  }
  add_remote(-1, x, residual);
}

void LevelMatrix::smooth(std::span<const double> b, std::span<double> x,
                         std::span<double> scratch) {
  const std::span<double> rests = scratch;  // b, less the terms of the columns that are done.
  std::ranges::copy(b, rests.begin());
  add_remote(-1, x, rests);
  for (Local i = 0; i < rows_.size(); ++i) {
    const Range row{rows_.starts[i], rows_.starts[i + 1]};
    double sum = rows_.diagonal[i] * x[i];
    for (Index k = row.begin; k < row.end; ++k) sum += rows_.values[k] * x[rows_.columns[k]];
    const double own = x[i] + (rests[i] - sum) * inverse_pivots_[i];
    x[i] = own;
    for (Index k = row.begin; k < row.end; ++k) rests[rows_.columns[k]] -= rows_.values[k] * own;
  }
}

LevelMatrix LevelMatrix::coarse_matrix(const Aggregates& aggregates, SymmetricRows coarse) {
  const Index first = number_in_turn(comm_, aggregates.count).first.begin;
  std::vector<double> numbers;
  numbers.reserve(aggregates.of.size());
  for (const Local aggregate : aggregates.of)
    numbers.push_back(aggregate == Aggregates::none ? -1 : static_cast<double>(first + aggregate));
  fetch(numbers);
  std::vector<SymmetricRows::RemoteEntry> entries;
  for (std::size_t k = 0; k < places_.size(); ++k) {
    const Local row = aggregates.of[rows_.remote[k].row];
    const auto column = static_cast<Index>(distinct_[places_[k]]);
    if (row != Aggregates::none && column >= 0)
      entries.push_back({row, column, rows_.remote[k].value});
  }
  const auto place = [](const auto& entry) { return std::pair(entry.row, entry.column); };
  std::ranges::sort(entries, {}, place);
  for (const auto& entry : entries) {
    if (!coarse.remote.empty() && place(coarse.remote.back()) == place(entry)) {
      coarse.remote.back().value += entry.value;
    } else {
      coarse.remote.push_back(entry);
    }
  }
  return {comm_, std::move(coarse)};
}

LevelMatrix LevelMatrix::coarser(std::span<const double> amplitudes, Aggregates& aggregates) {
  // The matrix is scaled and restored in place, since a copy would be the largest array of all.
  std::vector<double> inverses(amplitudes.size());
  std::ranges::transform(amplitudes, inverses.begin(), [](double value) { return 1 / value; });
  scale(amplitudes);
  Coarsening coarse = coarsen(rows_);
  aggregates = std::move(coarse.aggregates);
  LevelMatrix matrix = coarse_matrix(aggregates, std::move(coarse.matrix));
  scale(inverses);
  return matrix;
}

LevelMatrix LevelMatrix::whole() const {
  // Each rank lists its rows of the whole upper triangle.
  std::vector<Index> lengths;
  std::vector<Local> columns;
  std::vector<double> values;
  auto remote = rows_.remote.begin();
  for (Local i = 0; i < rows_.size(); ++i) {
    const Index start = std::ssize(columns);
    const auto add = [&](Index column, double value) {
      columns.push_back(static_cast<Local>(column));
      values.push_back(value);
    };
    for (Index k = rows_.starts[i]; k < rows_.starts[i + 1]; ++k)
      add(own_.begin + rows_.columns[k], rows_.values[k]);
    for (; remote != rows_.remote.end() && remote->row == i; ++remote) {
      if (remote->column >= own_.end) add(remote->column, remote->value);
    }
    lengths.push_back(std::ssize(columns) - start);
  }
  SymmetricRows all{.diagonal = comm_.concatenate(rows_.diagonal),
                    .columns = concatenate(comm_, std::move(columns)),
                    .values = comm_.concatenate(values)};
  for (const Index length : concatenate(comm_, std::move(lengths)))
    all.starts.push_back(all.starts.back() + length);
  all.merge_duplicates();
  return {Comm::self(), std::move(all)};
}

}  // namespace divfree
