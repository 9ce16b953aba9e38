#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/correction_options.hpp"

// Where a side holds other values than the input has, overwriting them would leave a jump across
// the first cell. The mismatch is therefore continued inward, as the e that equals it on the side
// and has (1 − ℓ² ∇²) e = 0, and e is added before the projection.

namespace divfree {

/// ℓ, as a share of the gap. Spreading adds a shear of mismatch / ℓ.
inline constexpr double spreading_length = 0.3;

/// A linear map between slabs. Each direction adds to its result. Collective.
struct SlabMap {
  using Add = std::function<void(const Slab& from, Slab& to)>;

  SlabMap(Add map, Add transpose) : forward(std::move(map)), transposed(std::move(transpose)) {}
  explicit SlabMap(const SparseMatrix& matrix);
  SlabMap(const Comm& comm, std::vector<Stencil> factors);

  Add forward, transposed;
};

/// Continues part of a mismatch δ into one component, as e = extend(system⁻¹ read(δ)).
struct SpreadingStep {
  int component;
  Shape read_shape;
  SlabMap read;
  std::optional<SparseMatrix> system;  ///< Symmetric and positive definite. None stands for 1.
  SlabMap extend;
};

struct Spreading {
  /// δ is the component's held values less the input's. A later step works on what the earlier ones
  /// have left, δ − e.
  std::vector<SpreadingStep> held;
  /// δ is D v − g, and e the mass flux through the walls. See leak_spreading.hpp.
  std::vector<SpreadingStep> leaks;
};

/// n × 1: the solution of e = ℓ² e″ at a component's values that is 1 on one side of an axis. On
/// the other it is 0 if that holds the component too, and otherwise flat.
[[nodiscard]] Stencil decay_from_side(const Grid& grid, int component, int axis, int end,
                                      bool other_side_holds);

/// Replaces the chosen ends of a line of values by their continuation from the next two.
[[nodiscard]] Stencil continued_ends(const std::vector<double>& positions,
                                     std::array<bool, 2> ends);

/// On a whole box, the equation is solved along the normals alone, in closed form.
[[nodiscard]] std::vector<SpreadingStep> box_spreading(const Domain& domain,
                                                       std::span<const AxisOperator> axes,
                                                       const CorrectionOptions& options);

/// With linear elements. Collective.
[[nodiscard]] std::vector<SpreadingStep> mesh_spreading(const Comm& comm, const MeshDomain& domain,
                                                        const CorrectionOptions& options);

}  // namespace divfree
