#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

namespace divfree {

/// A comma-separated list of formulas, with the usual functions, `pi`, and `^` or `**` for powers.
class Expression {
public:
  enum class Variables { none, xyzt };

  /// @throws Error, naming `option`, if the text does not parse.
  Expression(const std::string& text, std::string_view option, Variables variables);

  /// Returns the value of each formula. The span is valid until the next call.
  [[nodiscard]] std::span<const double> evaluate(const std::array<double, 3>& point = {},
                                                 double time = 0) const;
  [[nodiscard]] bool uses(char variable) const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace divfree
