#pragma once

#include <optional>
#include <string>

#include "divfree/check/survey.hpp"
#include "divfree/io/field_spec.hpp"

namespace divfree {

/// Gives the core's diagnosis of a stored flow as a note, with remedies that name its datasets.
/// @throws Error instead if a layout guessed the order of the axes and the values do not confirm
///         it, or if it guessed more and the program `expects_solenoidal` input that this is not.
///         Such a program also refuses a stated reading if the diagnosis is decisive.
[[nodiscard]] std::optional<std::string> judge_reading(const FieldSpec& spec, const Survey& survey,
                                                       bool expects_solenoidal);

}  // namespace divfree
