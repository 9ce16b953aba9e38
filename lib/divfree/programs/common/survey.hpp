#pragma once

#include "divfree/io/input_field.hpp"

namespace divfree {

/// Looks at a few frames of the whole input, whichever were selected. Decides once whether periodic
/// axes repeat their ends, and returns advice on the sides and on the reading. Collective.
/// @throws Error if the ends agree but the location, which would say what that means, is unknown,
///         or if a 2-D field has a third component that is not zero, or if the data speaks against
///         a guessed reading.
[[nodiscard]] std::vector<std::string> survey_input(const Comm& world,
                                                    std::vector<InputField>& inputs,
                                                    bool expects_solenoidal);

}  // namespace divfree
