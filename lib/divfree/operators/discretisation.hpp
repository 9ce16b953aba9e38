#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {

/// One rank's part of a flux balance on any geometry, from which a SparseConstraint is made.
/// Columns are numbered by `layout`, and rows are shared as a Slab of `balance_shape` is.
struct Discretisation {
  enum class Role : std::uint8_t { free, fixed, zero, ignored };

  /// Linear combinations of values. No two rows are correlated in the inner product of W⁻¹.
  struct Functionals {
    SparseRows rows;
    std::vector<Point> places;
  };

  struct Row {
    double volume = 0;  ///< 0 where there is no balance.
    Point sections{};   ///< Volume over local step, for each component.
    Point place{};
    bool open = false;  ///< Flow can leave here, or there is no balance to stop it.
  };

  /// A part of the flux through a side.
  struct Outflow {
    int side;
    Index row;  ///< Of the region that it leaves.
  };

  FlatLayout layout;
  Shape balance_shape{};

  std::vector<double> weights;  ///< W, and 0 for values that do not count.
  std::vector<Role> roles;
  std::vector<Point> fixed_places;  ///< Of the fixed values, in their order.
  Functionals walls;                ///< These must be 0.
  Functionals held;                 ///< These are fixed.
  /// The mean over the copies of each value that a periodic axis repeats, and its local number.
  SparseRows seam_means;
  std::vector<Index> seam_values;
  Spreading spreading;

  SparseRows divergence;
  std::vector<Row> rows;
  /// Rows that share a face, by their global numbers. The first is local.
  std::vector<std::pair<Index, Index>> neighbours;

  std::vector<NamedSide> sides;
  SparseRows outflow_rows;
  std::vector<Outflow> outflows;
  /// The side that takes whatever outflow the others do not.
  std::optional<int> remaining_side;

  /// From a scalar at the nodes or cells, to its integral over each control volume, and to each
  /// value.
  std::function<void(const Slab& scalar, Slab& integrals)> integrate;
  std::function<void(const Slab& scalar, Field& values)> spread;
  std::shared_ptr<const PointView> view;

  /// The same scheme on the whole box with constant weights, where that is near enough to
  /// precondition the solve. If it is spectral, it also stands in for `divergence`.
  std::shared_ptr<const GridDivergence> box;
  bool has_obstacles = false;
  /// What to solve with where the box's own solver does not serve.
  Method sparse_method = Method::multigrid;
  /// Whether the values are on the nodes of a 3-D mesh, as MatrixFreeLaplacian asks.
  bool suits_factoring = false;
  /// The known null vectors are the constants of closed regions, and those of a `box` that has no
  /// obstacles. Others must be searched for.
  enum class NullVectors : std::uint8_t {
    unknown,
    known_without_source,  ///< There are others, but no fixed value can contradict them.
    known,
  };
  NullVectors null_vectors = NullVectors::unknown;
};

/// Collective.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] Discretisation discretise(const Domain& domain, Scheme scheme,
                                        const GridObstacles& obstacles,
                                        const CorrectionOptions& options = {});

/// Balances the median-dual cell of each node. Collective.
[[nodiscard]] Discretisation discretise(const Comm& comm, const MeshDomain& domain,
                                        const CorrectionOptions& options = {});

}  // namespace divfree
