#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "divfree/base/open_expression.hpp"
#include "divfree/base/option.hpp"
#include "divfree/check/pde/vocabulary.hpp"

namespace divfree::pde {

/// A parsed expression in x, y, z, t and the parameters. An equation also uses the field.
class Statement {
public:
  /// An expression that should vanish. "a = b" stands for a − b.
  /// @throws Error if it does not involve the field, or uses a name that has no meaning.
  [[nodiscard]] static Statement equation(const std::string& text, const Vocabulary& words);
  /// The values that `option` prescribes for a component.
  /// @throws Error if they depend on the field, or use a name that has no meaning.
  [[nodiscard]] static Statement values(const std::string& text, const Option& option,
                                        const Vocabulary& words);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The components and derivatives that it uses.
  [[nodiscard]] const std::vector<Unknown>& unknowns() const { return unknowns_; }
  [[nodiscard]] bool uses(const std::string& name) const;
  /// `unknown_values` are in the order of `unknowns`.
  [[nodiscard]] double operator()(const Point& point, double time,
                                  std::span<const double> unknown_values = {}) const;

private:
  Statement(std::string text, const std::string& arithmetic, const Option& option,
            const Vocabulary& words);

  std::string text_;
  OpenExpression expression_;
  std::vector<Unknown> unknowns_;
  /// Where the expression keeps the value of each unknown, and of each coordinate that it uses.
  std::vector<std::size_t> unknown_slots_;
  std::vector<std::pair<std::size_t, char>> coordinate_slots_;
};

}  // namespace divfree::pde
