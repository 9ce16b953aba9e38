#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace divfree {

/// A setting that a message tells the user about. The core knows only its name and a value; each
/// front end spells them its own way, as a command-line option or as a Python keyword.
struct Option {
  /// The name that stands for PETSc's own options. Its value is those, as PETSc spells them.
  static constexpr const char* petsc = "petsc-options";

  std::string name;   ///< Words are joined by hyphens, as in "solver-tol".
  std::string value;  ///< Empty if the message only names the setting, and "true" for a switch.

  /// The option as the user of the current front end would type it.
  [[nodiscard]] std::string spelt() const;
  /// The advice with this option in place of its {}, or no text if the front end lacks the option.
  [[nodiscard]] std::string if_offered(std::string_view advice) const;
};

using OptionSpelling = std::string (*)(const Option& option);

/// A front end calls this once, before any work. Until then options read as `name = value`.
/// `lacking` names the options that the core may advise and this front end does not have.
void spell_options_with(OptionSpelling spelling, std::vector<std::string> lacking = {});

}  // namespace divfree

template <>
struct fmt::formatter<divfree::Option> : fmt::formatter<std::string> {
  auto format(const divfree::Option& option, fmt::format_context& context) const {
    return fmt::formatter<std::string>::format(option.spelt(), context);
  }
};
