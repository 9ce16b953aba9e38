#pragma once

// Internal: steps that the description of a field shares with that of its companions.

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// @throws Error unless the array has an axis for each letter, and values.
void assign_axes(StoredArray& array, const std::string& axes);

/// The selected channels of all the arrays, in the order given.
[[nodiscard]] StoredField gather_components(const std::vector<NamedArray>& named,
                                            const std::string& space, std::string_view option);

/// @throws Error unless the field has so many components.
void require_components(const StoredField& field, int wanted, std::string_view option);

/// Takes a component out of a field, and returns it as a field of its own.
StoredField take_component(StoredField& field, std::size_t place);
/// Takes out the component of a 2-D vector that no axis runs along, and has the survey look at it.
void set_aside_third(FieldSpec& spec, StoredField& vector, int place);

/// Sets any third component aside, scales the others, and says what they are. They stay in x, y, z
/// order.
void settle_components(FieldSpec& spec, std::optional<int> third_component);

/// Brings a vector on a grid from x, y, z order to the order of the stored axes.
void align_components(StoredField& field);

}  // namespace divfree
