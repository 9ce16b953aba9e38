#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// The rows of a grid that lie on a pole. Each is one point, stored once for each longitude.
///
/// Its values are therefore the components of one vector, and its wedges are one control volume,
/// the cap. With P and C for the two projections that make them so, and D₀ for the tensor product
/// of the axes, the divergence is C D₀ P. The spans below are this rank's parts of arrays, and
/// every function is collective.
class Poles {
public:
  /// The components of the vector on each pole, along the meridians 0° and 90°.
  using Vectors = std::array<double, 4>;

  /// `counts` says for each of this rank's points whether it takes part in the vector, and
  /// `has_balance` for each control volume whether it has one. Empty lists mean that all do.
  Poles(const Domain& domain, std::span<const AxisOperator> axes,
        const std::vector<bool>& counts = {}, const std::vector<bool>& has_balance = {});

  /// The nearest vectors to two components, which are in the order of the grid's axes.
  [[nodiscard]] Vectors fit(std::span<const double> first, std::span<const double> second) const;
  /// Applies P.
  void join_vectors(std::span<double> first, std::span<double> second) const;
  /// Replaces a scalar on each pole by its mean.
  void join_scalar(std::span<double> values) const;
  /// Applies C. The wedges keep their mean. A whole ring also keeps its pattern that alternates,
  /// since a derivative along the longitude cannot see that either.
  void join_caps(std::span<double> balance) const;
  /// Whether C would change these balances by more than rounding.
  [[nodiscard]] bool has_split_cap(std::span<const double> balance) const;
  /// This rank's wedges of the caps that do not go all round. Does not communicate.
  [[nodiscard]] std::vector<Index> wedges_of_partial_caps() const;
  /// Adds the flux that the vectors carry into the ring of control volumes round each cap.
  void add_inflow(const Vectors& vectors, std::span<double> balance) const;

private:
  /// An entry of an array, on a pole or beside it.
  struct Entry {
    Index place;
    int pole;  ///< It is 0 in the south and 1 in the north.
    double weight;
    double cosine, sine;  ///< Of its longitude.

    [[nodiscard]] double east(const Vectors& vectors) const;
    [[nodiscard]] double north(const Vectors& vectors) const;
  };
  /// What C makes of each of `wedges_`.
  [[nodiscard]] std::vector<double> joined_wedges(std::span<const double> balance) const;

  Comm comm_;
  bool is_longitude_first_;
  std::array<double, 2> wedge_counts_{};
  std::array<bool, 2> is_whole_{};  ///< Whether the wedges go all round the pole.
  std::vector<Entry> values_;       ///< Their weights sum to 1 on each pole.
  std::vector<Entry> wedges_;  ///< Their weights are the pattern that alternates, or 0 for none.
  std::vector<Entry> rings_;   ///< Their weights are the entries of D₀ for v on the pole.
};

}  // namespace divfree
