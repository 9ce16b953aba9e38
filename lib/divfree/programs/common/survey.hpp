#pragma once

#include <string>
#include <vector>

#include "divfree/io/input_field.hpp"

namespace divfree {

/// Reads the frames that the core's Survey asks for, from the whole input, whichever were selected.
/// Settles the inputs' periodic ends, and returns advice on their sides and their reading.
/// `expects_solenoidal` says whether the program's input should have little divergence. Collective.
/// @throws Error if the survey refuses, or if the values speak against what a layout has guessed.
[[nodiscard]] std::vector<std::string> survey_input(const Comm& world,
                                                    std::vector<InputField>& inputs,
                                                    bool expects_solenoidal);

/// Does the same for the vectors that have been described beside a field since it was last called.
/// Collective.
/// @throws Error if one has a third component that is not zero, or a halo that was not cropped.
void survey_companions(const Comm& world, InputField& input);

}  // namespace divfree
