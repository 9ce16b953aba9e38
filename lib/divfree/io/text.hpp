#pragma once

#include <string>

#include "divfree/base/letter_case.hpp"
#include "divfree/base/option.hpp"

namespace divfree {

/// Quotes a text, unless a shell would take it for one plain word as it is.
[[nodiscard]] std::string shell_word(const std::string& word);

/// An option as a shell would take it, such as "--scheme box".
[[nodiscard]] std::string spell_for_command_line(const Option& option);

}  // namespace divfree
