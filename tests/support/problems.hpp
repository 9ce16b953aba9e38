#pragma once

#include <memory>
#include <string>

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/correction_options.hpp"

namespace divfree::test {

struct Problem {
  std::shared_ptr<Constraint> constraint;
  std::string label;
  Shape scalar_shape{};
};

enum class Family { box, medium, obstacles, cut_cells, mesh };

/// Returns a small problem of a family. The problem is the same on any set of ranks.
Problem random_problem(Family family, int seed, const Comm& comm,
                       const CorrectionOptions& options = {});

/// Returns random values between 1 / spread and spread.
Slab positive_noise(const Comm& comm, const Shape& shape, double spread, int seed);

}  // namespace divfree::test
