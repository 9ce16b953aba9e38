#include "divfree/io/text.hpp"

#include <algorithm>

namespace divfree {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && word[0] != '=' && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string spell_for_command_line(const Option& option) {
  if (option.name == Option::petsc)
    return option.value.empty() ? "the arguments after --" : "-- " + option.value;
  if (option.value.empty() || option.value == "true") return "--" + option.name;
  return fmt::format("--{} {}", option.name, shell_word(option.value));
}

}  // namespace divfree
