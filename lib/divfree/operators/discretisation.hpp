#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/grid_obstacles.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/outlet.hpp"
#include "divfree/operators/point_view.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {

class GridDivergence;
class Poles;

/// One rank's part of the flux balances on any geometry, written out entry by entry. It is the raw
/// material of a SparseConstraint.
///
/// A column is one value of the field, numbered by `layout`. A row is one control volume, and the
/// ranks share the rows as they share a Slab of `balance_shape`.
struct Discretisation {
  /// What a projection does with a value.
  enum class Role : std::uint8_t {
    free,     ///< It may change.
    fixed,    ///< It lies on a fixed side, and takes the value that is given there.
    zero,     ///< It lies on or behind a wall, and becomes 0.
    ignored,  ///< It lies outside the domain, and passes through untouched.
  };

  /// Linear combinations of values, each of which is held as a whole. The rows must be orthogonal
  /// in the inner product of W⁻¹, so that each can be imposed without disturbing the others.
  struct Functionals {
    SparseRows rows;
    std::vector<Point> places;  ///< Where a formula for each row's value is to be evaluated.
  };

  /// A control volume.
  struct Row {
    double volume = 0;  ///< It is 0 if the row has no balance.
    /// The cross-section that each component flows through: the volume over the local step.
    Point sections{};
    Point place{};
    /// Whether flow can leave the domain here, through an open side or for want of a balance.
    bool open = false;
  };

  /// One piece of the flux through a side.
  struct Outflow {
    int side;         ///< An index into `sides`.
    Index row;        ///< The global number of a row in the connected region that the flux leaves.
    int outlet = -1;  ///< An index into `outlets`, or −1 if the piece is in none.
  };

  /// Which null vectors of the Laplacian are known from the structure of the problem. Those are the
  /// constant in each closed region and, without obstacles, the checkerboards of `box`.
  enum class NullVectors : std::uint8_t {
    unknown,               ///< There may be others, which must be searched for.
    known_without_source,  ///< There are others, but only a source can contradict them.
    known,
  };

  FlatLayout layout;
  Shape balance_shape{};
  bool is_mesh = false;

  /// W for each of this rank's values, with 0 for those that are not active.
  std::vector<double> weights;
  std::vector<Role> roles;
  /// The position of each value whose role is `fixed`, in the order of the values.
  std::vector<Point> fixed_places;
  /// The normal velocities at slip walls, which must be 0.
  Functionals wall_normals;
  /// The normal velocities on fixed sides where no value lies on the side itself.
  Functionals fixed_normals;
  /// A seam is where a value is stored twice, as at the repeated end of a periodic axis. For each
  /// such value these give the mean of its copies, and its local number.
  SparseRows seam_means;
  std::vector<Index> seam_values;
  /// Set if a row of a grid lies on a pole. `divergence` is then the D₀ of that class.
  std::shared_ptr<const Poles> poles;
  Spreading spreading;

  SparseRows divergence;
  std::vector<Row> rows;
  /// The global numbers of rows that share a face. The first of each pair is on this rank.
  std::vector<std::pair<Index, Index>> neighbours;

  std::vector<NamedSide> sides;
  std::vector<Outlet> outlets;
  /// Each of `outflows` has one of these rows, which gives its flux.
  SparseRows outflow_rows;
  std::vector<Outflow> outflows;
  /// The side, if any, whose flux is whatever part of the total the others do not carry.
  std::optional<int> remaining_side;

  /// These take a scalar at the nodes or cells to its integral over each control volume, and to the
  /// position of each value.
  std::function<void(const Slab& scalar, Slab& integrals)> integrate;
  std::function<void(const Slab& scalar, Field& values)> interpolate;
  std::shared_ptr<const PointView> view;

  /// The same scheme on the whole box, without obstacles or a medium, if that is near enough to
  /// precondition the solve. If it is spectral, it also stands in for `divergence`.
  std::shared_ptr<const GridDivergence> box;
  bool has_obstacles = false;
  /// Whether the values are on the nodes of a 3-D mesh, as a MatrixFreeLaplacian requires.
  bool suits_matrix_free = false;
  NullVectors null_vectors = NullVectors::unknown;
  /// See LaplacianStructure.
  std::optional<std::vector<double>> smooth_amplitudes;
};

/// The balances of a scheme on a grid, which may have a mask and a solid. Collective.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] Discretisation discretise(const Domain& domain, Scheme scheme,
                                        const GridObstacles& obstacles,
                                        const CorrectionOptions& options = {});

/// The balances of a mesh, one for the median-dual cell round each node. The ranks share a
/// domain that each has whole. Collective.
[[nodiscard]] Discretisation discretise(const Comm& comm, const MeshDomain& domain,
                                        const CorrectionOptions& options = {});

}  // namespace divfree
