#pragma once

#include "divfree/io/field_spec.hpp"

// These convert a companion whose units are stated, unless the user has scaled the field. Each
// throws an Error if those units cannot be compared with the field's.

namespace divfree {

/// For a companion with the field's own components, such as a reference.
void convert_like_field(const FieldSpec& spec, StoredField& companion);

/// For the divergence that the field is to have, or its product with a `density` if that is given.
void convert_source(const FieldSpec& spec, StoredField& source, const StoredField* density);

}  // namespace divfree
