#pragma once

#include <vector>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/io/stored_field.hpp"

// Each function gives a map for each component, or none if the field has no halo.

namespace divfree {

/// From the stored values to those that count.
[[nodiscard]] std::vector<TensorProduct> halo_removals(const Comm& comm, const StoredField& field);
/// The way back. The halo gets copies along periodic axes, and NaN along the others.
[[nodiscard]] std::vector<TensorProduct> halo_additions(const Comm& comm, const StoredField& field);

}  // namespace divfree
