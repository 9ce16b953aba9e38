#include "divfree/check/pde/statement.hpp"

#include <algorithm>
#include <optional>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/check/pde/presets.hpp"

namespace divfree::pde {

Statement::Statement(std::string text, const std::string& arithmetic, const Option& option,
                     const Vocabulary& words)
    : text_(std::move(text)), expression_(arithmetic, option.spelt()) {
  for (std::size_t slot = 0; slot < expression_.names().size(); ++slot) {
    const std::string& name = expression_.names()[slot];
    if (name.size() == 1 && name.find_first_of("xyzt") == 0) {
      coordinate_slots_.emplace_back(slot, name[0]);
    } else if (words.parameters.contains(name)) {
      expression_.values()[slot] = words.parameters.at(name);
    } else if (const std::optional<Unknown> unknown = words.unknown(name)) {
      unknowns_.push_back(*unknown);
      unknown_slots_.push_back(slot);
    } else if (option.name == "equation" && name == text_) {
      refuse("{} '{}' is no preset. Use {}, or an expression such as u_t-alpha*u_xx", option, text_,
             preset_names);
    } else {
      refuse("{} '{}' uses '{}', which has no value. Pass {}; the field is {}", option, text_, name,
             Option{"param", name + "=VALUE"}, fmt::join(words.labels, ", "));
    }
  }
}

Statement Statement::equation(const std::string& text, const Vocabulary& words) {
  const std::size_t equals = OpenExpression::find_equals(text);
  const std::string difference =
      equals == std::string::npos
          ? text
          : fmt::format("{}-({})", text.substr(0, equals), text.substr(equals + 1));
  Statement statement(text, difference, {"equation"}, words);
  const auto is_of_field = [&](const Unknown& unknown) {
    return unknown.component < std::ssize(words.labels);
  };
  if (std::ranges::none_of(statement.unknowns_, is_of_field)) {
    refuse("{} '{}' does not involve the field. Write it in {} and derivatives such as {}_{}",
           Option{"equation"}, text, fmt::join(words.labels, ", "), words.labels[0],
           words.letters[0]);
  }
  return statement;
}

Statement Statement::values(const std::string& text, const Option& option,
                            const Vocabulary& words) {
  Statement statement(text, text, option, words);
  if (!statement.unknowns_.empty())
    refuse("{} '{}' uses the field itself, or a forcing. Write the values in x, y, z and t", option,
           text);
  return statement;
}

bool Statement::uses(const std::string& name) const {
  return std::ranges::count(expression_.names(), name) > 0;
}

double Statement::operator()(const Point& point, double time,
                             std::span<const double> unknown_values) const {
  const std::span<double> slots = expression_.values();
  for (const auto& [slot, letter] : coordinate_slots_)
    slots[slot] = letter == 't' ? time : point.at(letter - 'x');
  for (std::size_t s = 0; s < unknown_values.size(); ++s)
    slots[unknown_slots_[s]] = unknown_values[s];
  return expression_.evaluate();
}

}  // namespace divfree::pde
