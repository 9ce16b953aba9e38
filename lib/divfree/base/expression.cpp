#include "divfree/base/expression.hpp"

#include <numbers>

#include <muParser.h>

#include "divfree/base/error.hpp"

namespace divfree {

struct Expression::State {
  mu::Parser parser;
  std::array<double, 3> point{};
  double time = 0;
  std::string used;
};

Expression::Expression(const std::string& text, std::string_view option, Variables variables)
    : state_(std::make_shared<State>()) {
  std::string source = text;
  for (std::size_t at = 0; (at = source.find("**", at)) != std::string::npos;) {
    source.replace(at, 2, "^");
  }
  mu::Parser& parser = state_->parser;
  try {
    parser.ClearConst();  // muParser's own constant _pi has only 13 digits.
    parser.DefineConst("pi", std::numbers::pi);
    if (variables == Variables::xyzt) {
      for (int d = 0; d < 3; ++d)
        parser.DefineVar({static_cast<char>('x' + d)}, &state_->point.at(d));
      parser.DefineVar("t", &state_->time);
    }
    parser.SetExpr(source);
    parser.Eval();
    for (const auto& variable : parser.GetUsedVar()) state_->used += variable.first;
  } catch (const mu::ParserError& error) {
    std::string cause = error.GetMsg();
    if (cause.ends_with('.')) cause.pop_back();
    refuse("{} '{}' does not parse: {}. Write {}, separated by commas", option, text, cause,
           variables == Variables::none ? "numbers" : "expressions in x, y, z and t");
  }
}

std::span<const double> Expression::evaluate(const std::array<double, 3>& point,
                                             double time) const {
  state_->point = point;
  state_->time = time;
  int count = 0;
  const double* values = state_->parser.Eval(count);
  return {values, values + count};
}

bool Expression::uses(char variable) const {
  return state_->used.find(variable) != std::string::npos;
}

}  // namespace divfree
