#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "divfree/domain/domain.hpp"
#include "divfree/domain/mesh_domain.hpp"
#include "divfree/domain/sparse_matrix.hpp"
#include "divfree/domain/tensor_product.hpp"
#include "divfree/operators/correction_options.hpp"

// Where a side holds other values than the input has, overwriting them would leave a jump across
// the first cell. The mismatch is therefore continued inward, as the e that equals it on the side
// and has (1 − ℓ² ∇²) e = 0, and e is added before the projection.

namespace divfree {

/// ℓ, as a share of the gap. Spreading adds a shear of mismatch / ℓ.
inline constexpr double spreading_length = 0.3;

/// A linear map between slabs. Each direction adds to its result. Collective.
struct SlabMap {
  explicit SlabMap(const SparseMatrix& matrix);
  SlabMap(const Comm& comm, std::vector<Stencil> factors);

  std::function<void(const Slab&from, Slab&to)> forward, transposed;
};

/// Continues part of one component's mismatch δ, as e = extend(system⁻¹ read(δ)). A later step
/// works on what the earlier ones have left, δ − e.
struct SpreadingStep {
  int component;
  Shape read_shape;
  SlabMap read;
  std::optional<SparseMatrix> system;  ///< Symmetric and positive definite. None stands for 1.
  SlabMap extend;
};
using Spreading = std::vector<SpreadingStep>;

/// On a whole box, the equation is solved along the normals alone, in closed form.
[[nodiscard]] Spreading box_spreading(const Domain& domain, std::span<const AxisOperator> axes,
                                      const CorrectionOptions& options);

/// With linear elements. Collective.
[[nodiscard]] Spreading mesh_spreading(const Comm& comm, const MeshDomain& domain,
                                       const CorrectionOptions& options);

}  // namespace divfree
