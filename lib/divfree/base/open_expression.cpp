#include "divfree/base/open_expression.hpp"

#include <numbers>

#include <muParser.h>

#include "divfree/base/error.hpp"

namespace divfree {

struct OpenExpression::State {
  mu::Parser parser;
  std::vector<std::string> names;
  std::vector<double> values;
};

OpenExpression::OpenExpression(const std::string& text, std::string_view option)
    : state_(std::make_shared<State>()) {
  // muParser would take a lone = for an assignment to a variable.
  if (find_equals(text) != std::string::npos)
    refuse("{} '{}' has an = too many. Drop it, or compare with ==", option, text);
  std::string source = text;
  for (std::size_t at = 0; (at = source.find("**", at)) != std::string::npos;) {
    source.replace(at, 2, "^");
  }
  mu::Parser& parser = state_->parser;
  try {
    parser.ClearConst();
    parser.DefineConst("pi", std::numbers::pi);
    parser.SetExpr(source);
    for (const auto& variable : parser.GetUsedVar()) state_->names.push_back(variable.first);
    state_->values.resize(state_->names.size());
    for (std::size_t k = 0; k < state_->names.size(); ++k)
      parser.DefineVar(state_->names[k], &state_->values[k]);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    std::string cause = error.GetMsg();
    if (cause.ends_with('.')) cause.pop_back();
    refuse("{} '{}' does not parse: {}. Write arithmetic, as in 2*sin(pi*x)", option, text, cause);
  }
}

const std::vector<std::string>& OpenExpression::names() const { return state_->names; }
std::span<double> OpenExpression::values() const { return state_->values; }
double OpenExpression::evaluate() const { return state_->parser.Eval(); }

std::size_t OpenExpression::find_equals(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (std::string_view("<>!=").find(text[at]) != std::string_view::npos &&
        text.substr(at + 1).starts_with('=')) {
      ++at;
    } else if (text[at] == '=') {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace divfree
