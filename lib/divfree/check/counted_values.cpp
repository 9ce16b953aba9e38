#include "divfree/check/counted_values.hpp"

#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

Field counted_values(const Constraint& constraint) {
  const auto* sparse = dynamic_cast<const SparseConstraint*>(&constraint);
  Field counted = constraint.make_field();
  for_each_value(counted, [&](Index number, double& value) {
    value = sparse == nullptr || sparse->is_active(number) ? 1 : 0;
  });
  return counted;
}

}  // namespace divfree
