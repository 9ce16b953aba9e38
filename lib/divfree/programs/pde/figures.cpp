#include "divfree/programs/pde/figures.hpp"

namespace divfree::pde {

Figures::Figures(const Problem& problem)
    : components(problem.components()), residuals(problem.equations.size()) {
  for (const Statement& equation : problem.equations)
    slopes.emplace_back(equation.unknowns().size());
}

}  // namespace divfree::pde
