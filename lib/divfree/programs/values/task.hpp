#pragma once

#include "divfree/base/expression.hpp"
#include "divfree/enforce/values/symmetry_group.hpp"
#include "divfree/programs/common/inputs.hpp"
#include "divfree/programs/values.hpp"

namespace divfree::values {

/// What is asked of one input.
struct Task {
  std::optional<Expression> boundary, initial;
  std::vector<Symmetry> group;
  bool is_vector = false;
  bool joins_ends = false;
  bool holds_edge = false;  ///< Of the mask.
  /// The first and last files of its series.
  const FieldSpec* first = nullptr;
  const FieldSpec* last = nullptr;
  Index first_selected = 0;  ///< The earliest time of the series that is worked on.
};

/// Adds to the input's facts. @throws Error if the options have no meaning for it.
[[nodiscard]] Task describe_task(InputField& input, const ValuesOptions& options, bool holds_edge);

/// Refers to the expression, whose entries are in x, y, z order.
[[nodiscard]] Formula formula_at(const Expression& expression, const FieldSpec& spec, double time);

}  // namespace divfree::values
