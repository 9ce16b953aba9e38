#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace divfree {

/// One expression, written as for Expression, whose variables are whichever names it uses.
class OpenExpression {
public:
  /// @throws Error, naming `option`, if the text does not parse.
  OpenExpression(const std::string& text, std::string_view option);

  [[nodiscard]] const std::vector<std::string>& names() const;
  /// Where to put the value of each variable before evaluating. Copies of the expression share
  /// these.
  [[nodiscard]] std::span<double> values() const;
  [[nodiscard]] double evaluate() const;

  /// The position of the first = that is no part of a comparison, or npos.
  [[nodiscard]] static std::size_t find_equals(std::string_view text);

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace divfree
