#pragma once

#include <functional>
#include <vector>

#include "divfree/check/pde/misfit_sum.hpp"
#include "divfree/enforce/values/normal_slopes.hpp"

namespace divfree::pde {

/// Compares the normal derivative of one array with a Neumann condition. Everything is collective.
class NeumannMeter {
public:
  /// Gives the condition at a place with this normal, both in true x, y and z, and at a time.
  using Condition = std::function<double(const Point& place, const Point& normal, double time)>;

  /// `component` is numbered as the axes are, and matters only on faces. `own` are the row-major
  /// positions of this rank's values.
  NeumannMeter(const Geometry& geometry, int component, Range own);

  /// Adds the history's own frame to the sum.
  /// @throws Error if the condition is not finite.
  void compare(const History& history, double magnitude, const Condition& condition,
               MisfitSum& sum) const;

private:
  /// The derivative at every site by one rule.
  struct Formula {
    Formula(const Comm& comm, const SparseRows& rows, Index columns);
    /// The result is NaN where a mesh is too thin for the rule.
    [[nodiscard]] std::vector<double> operator()(const Slab& values) const;

    SparseMatrix matrix;
    std::vector<double> gains;  ///< The sum of the magnitudes of each row's weights.
  };

  std::vector<SlopeSite> sites_;
  /// One for each SlopeRule, and then the derivative along the tilt.
  std::vector<Formula> formulas_;
};

}  // namespace divfree::pde
