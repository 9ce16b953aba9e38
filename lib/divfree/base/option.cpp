#include "divfree/base/option.hpp"

#include <algorithm>
#include <utility>

namespace divfree {
namespace {

std::string spell_plainly(const Option& option) {
  return option.value.empty() ? fmt::format("`{}`", option.name)
                              : fmt::format("`{} = {}`", option.name, option.value);
}

struct FrontEnd {
  OptionSpelling spelling = spell_plainly;
  std::vector<std::string> lacking;
};

FrontEnd& front_end() {
  static FrontEnd current;
  return current;
}

}  // namespace

std::string Option::spelt() const { return front_end().spelling(*this); }

std::string Option::if_offered(std::string_view advice) const {
  if (std::ranges::count(front_end().lacking, name) > 0) return {};
  return fmt::format(fmt::runtime(advice), spelt());
}

void spell_options_with(OptionSpelling spelling, std::vector<std::string> lacking) {
  front_end() = {spelling, std::move(lacking)};
}

}  // namespace divfree
