#pragma once

// Where a side holds other values than the input has, overwriting them would leave a jump across
// the first cell. The mismatch is therefore continued into the domain, as the field e that equals
// it on the side and obeys (1 − ℓ² ∇²) e = 0. That field is added before the projection.
//
// This file describes the continuation as a list of linear steps. A Spreader carries them out.

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/arrays/stencil.hpp"

namespace divfree {

/// ℓ, as a share of the width of the gap. Spreading adds a shear of the mismatch over ℓ.
inline constexpr double spreading_length = 0.3;

/// A linear map between slabs, and its transpose. Each adds to its result, and is collective.
struct SlabMap {
  using Add = std::function<void(const Slab& from, Slab& to)>;

  SlabMap(Add map, Add transpose) : forward(std::move(map)), transposed(std::move(transpose)) {}
  explicit SlabMap(const SparseMatrix& matrix);
  /// The tensor product of one stencil for each axis.
  SlabMap(const Comm& comm, std::vector<Stencil> stencils);

  Add forward, transposed;
  std::vector<Stencil> factors;  ///< The stencils of a tensor product. Other maps have none.
};

/// Continues part of a mismatch δ into one component, as e = extend(system⁻¹ read(δ)).
struct SpreadingStep {
  int component;
  Shape read_shape;  ///< The shape of the result of `read`.
  SlabMap read;
  /// A symmetric, positive definite matrix. If there is none, it is the identity.
  std::optional<SparseMatrix> system;
  SlabMap extend;
};

struct Spreading {
  /// Here δ is the component's held values less the input's. Each step works on what the earlier
  /// ones have left, δ − e.
  std::vector<SpreadingStep> held;
  /// Here δ is D v − g, and e is the mass flux that leaks through walls; see leak_spreading.hpp.
  std::vector<SpreadingStep> leaks;
};

}  // namespace divfree
