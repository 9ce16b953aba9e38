#pragma once

#include <array>
#include <functional>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/stencil.hpp"

namespace divfree {

enum class Store { replace, add, subtract };

/// Applies one stencil along each axis of a distributed array, in a single pass over memory.
/// Planes that other ranks hold are fetched from them, however thin the slabs are.
class TensorProduct {
public:
  /// Gives the planes of the result that a rank computes. The shares of two ranks may overlap.
  using Shares = std::function<Range(int rank)>;

  /// `factors` has one stencil for each axis. By default the ranks share the result as they share a
  /// Slab.
  TensorProduct(Comm comm, std::vector<Stencil> factors, const Shares& shares = {});

  [[nodiscard]] const Shape& result_shape() const { return result_shape_; }

  /// Collective. `result` holds this rank's planes and does not overlap the input.
  void apply(const Slab& input, std::span<double> result, Store store = Store::replace) const;
  void apply(const Slab& input, Slab& result, Store store = Store::replace) const {
    apply(input, result.values(), store);
  }
  /// These two functions split `apply` into steps. `fetch_planes` is collective. After it, any
  /// number of ranges of the result's planes can be computed without communication.
  void fetch_planes(const Slab& input) const;
  void apply(Range planes, const Slab& input, std::span<double> result, Store store) const;
  /// The result consists of lines of this length along its last axis, numbered in stored order.
  [[nodiscard]] Index result_line_size() const { return result_line_size_; }
  /// Computes only some of this rank's lines, after `fetch_planes`. `target` holds just those.
  void apply_to_lines(Range lines, const Slab& input, double* target, Store store) const;

private:
  /// Consecutive entries on one diagonal of the last factor.
  struct Run {
    Index row;
    Index column;
    std::vector<double> values;
  };
  struct Source {
    const double* line;
    double weight;
  };
  struct Transfer {
    int rank;
    Index plane;
  };

  void plan_transfers(const Shares& shares);
  [[nodiscard]] const double* source_plane(const Slab& input, Index plane) const;
  /// Adds the last factor times a weighted sum of source lines.
  template <int width, std::size_t count>
  void add_lines(const std::array<Source, count>& sources, double* target) const;

  Comm comm_;
  Shape result_shape_{1, 1, 1};
  Range result_planes_;
  Stencil first_;
  Stencil middle_;
  std::vector<Run> last_;
  Index source_line_size_ = 1;
  Index result_line_size_ = 1;
  std::vector<Transfer> sends_;
  std::vector<Transfer> receives_;  ///< These are sorted by plane.
  mutable std::vector<double> fetched_;
};

}  // namespace divfree
