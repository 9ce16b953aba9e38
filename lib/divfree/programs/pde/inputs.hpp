#pragma once

#include <vector>

#include "divfree/check/pde/problem.hpp"
#include "divfree/check/pde/storage.hpp"
#include "divfree/io/input_field.hpp"

// What the core needs to know about a stored field.

namespace divfree::pde {

/// A component that has a dataset to itself takes that dataset's name.
[[nodiscard]] FieldOutline outline_of(const InputField& input);
/// `reference` is null if there is none.
[[nodiscard]] Storage storage_of(const FieldSpec& spec, const StoredField* reference);
/// The slabs of a frame as it is read, in the order in which the user gave the components.
[[nodiscard]] std::vector<const Slab*> in_given_order(const FieldSpec& spec, const Field& field);

}  // namespace divfree::pde
