#pragma once

// Internal: values are paired with the field's by their indices. That is right only if their files
// do not put them at other times or points. Dimension scales in space are compared by
// `with_labelled_axes`.

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// `other` is a companion or a further component, with its axes. `follows_steps` says that it was
/// named with %T.
/// @throws Error if both it and the field state their times, and those disagree.
void require_same_times(const FieldSpec& spec, const StoredArray& other, bool follows_steps,
                        std::string_view option);

/// @throws Error if `other` lies in a VTK, VTKHDF or XDMF file whose points are not the field's.
void require_same_positions(const FieldSpec& spec, const StoredArray& other,
                            std::string_view option);

}  // namespace divfree
