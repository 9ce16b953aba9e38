#pragma once

#include <string>

namespace divfree {

[[nodiscard]] std::string lower_case(std::string text);

/// Quoted, if a shell would take it for anything but one plain word.
[[nodiscard]] std::string shell_word(const std::string& word);

}  // namespace divfree
