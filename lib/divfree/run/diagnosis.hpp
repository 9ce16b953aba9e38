#pragma once

#include <optional>

#include "divfree/check/term_survey.hpp"
#include "divfree/io/field_spec.hpp"

namespace divfree {

/// Says if another reading of a vector field on a grid makes its divergence several times smaller,
/// and with which options.
/// @throws Error instead if the order of its axes was a guess that the data does not bear out, or
///         if the rest was one and the program `expects_solenoidal` input, more or less.
[[nodiscard]] std::optional<std::string> diagnose(const FieldSpec& spec, const TermSurvey& survey,
                                                  bool expects_solenoidal);

}  // namespace divfree
