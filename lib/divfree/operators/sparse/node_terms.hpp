#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "divfree/base/index.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

/// A sum of terms cⱼ Dⱼ Dⱼᵀ, one for each of some nodes j. Here cⱼ is a weight, and Dⱼ has three
/// columns and a few of this rank's rows.
class NodeTerms {
public:
  /// The number of a row or a node on this rank.
  using Local = std::int32_t;

  NodeTerms() = default;
  /// Makes room for the given number of rows in each node.
  explicit NodeTerms(std::span<const Local> row_counts);

  /// Sets one entry of a Dⱼ. Each node must be given its rows in order.
  void set(Local node, Local row, int column, double value);
  void set_weights(std::span<const double> weights);

  [[nodiscard]] Local nodes() const { return static_cast<Local>(seats_.size()); }
  [[nodiscard]] double weight(Local node) const { return weights_[seats_[node]]; }

  /// The three entries of Dⱼ in the node's k-th row.
  [[nodiscard]] Point entries(Local node, Local k) const {
    return slices_[starts_[seats_[node] / lanes] + k].entries_of(seats_[node] % lanes);
  }
  /// Calls visit(row, entries) for each of a node's rows.
  template <class Visit>
  void for_each_row(Local node, const Visit& visit) const {
    const Local lane = seats_[node] % lanes;
    for (const Slice& slice :
         std::span(slices_).subspan(starts_[seats_[node] / lanes], row_counts_[node]))
      visit(slice.rows[lane], slice.entries_of(lane));
  }

  /// Adds the product with x to y. The two must not overlap.
  void add_product(std::span<const double> x, std::span<double> y) const;

private:
  /// This many nodes form a group, and are worked on at once in the lanes of a vector register.
  static constexpr int lanes = 8;
  /// One row of each node in a group. A node that has no more rows has zeros.
  struct Slice {
    std::array<Local, lanes> rows;
    std::array<std::array<double, lanes>, 3> entries;

    [[nodiscard]] Point entries_of(Local lane) const {
      return {entries[0][lane], entries[1][lane], entries[2][lane]};
    }
  };

  /// The slices of group g are those from starts_[g] up to starts_[g + 1].
  std::vector<Slice> slices_;
  std::vector<Index> starts_{0};
  std::vector<Local> seats_;       ///< For each node, its group times `lanes`, plus its lane.
  std::vector<Local> row_counts_;  ///< For each node, the number of rows that it has been given.
  std::vector<double> weights_;    ///< For each seat.
};

/// Gives the rows of the matrix that some NodeTerms sum to.
class TermsByRow {
public:
  using Local = NodeTerms::Local;

  /// The terms must outlive it.
  TermsByRow(const NodeTerms& terms, Index rows);

  /// Calls visit(column, value) for each term's entries in a row. A column therefore comes once for
  /// each node that it shares with the row.
  template <class Visit>
  void for_each_entry(Local row, const Visit& visit) const {
    for (Index k = starts_[row]; k < starts_[row + 1]; ++k) {
      const auto [node, place] = reached_[k];
      const Point own = vector3::operator*(terms_.weight(node), terms_.entries(node, place));
      terms_.for_each_row(node, [&](Local column, const Point& entries) {
        visit(column, vector3::inner(own, entries));
      });
    }
  }

private:
  const NodeTerms& terms_;
  std::vector<Index> starts_;
  /// The nodes of each row, each with the place that the row has among the node's.
  std::vector<std::pair<Local, Local>> reached_;
};

}  // namespace divfree
