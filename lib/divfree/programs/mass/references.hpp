#pragma once

#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

/// Finds the true density and the true flow that the options name. Each is scaled as its prediction
/// is. Does not communicate.
void describe_references(FieldSpec& spec, const CheckMassOptions& options, MassInputs& beside);

}  // namespace divfree::mass
