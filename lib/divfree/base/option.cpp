#include "divfree/base/option.hpp"

namespace divfree {
namespace {

std::string spell_plainly(const Option& option) {
  return option.value.empty() ? fmt::format("`{}`", option.name)
                              : fmt::format("`{} = {}`", option.name, option.value);
}

OptionSpelling& current_spelling() {
  static OptionSpelling spelling = spell_plainly;
  return spelling;
}

}  // namespace

std::string Option::spelt() const { return current_spelling()(*this); }

void spell_options_with(OptionSpelling spelling) { current_spelling() = spelling; }

}  // namespace divfree
