#include "divfree/check/counted_values.hpp"

namespace divfree {

Field counted_values(const Constraint& constraint) {
  Field counted = constraint.make_field();
  for_each_value(counted, [&](Index number, double& value) {
    value = constraint.norm().is_active(number) ? 1 : 0;
  });
  return counted;
}

}  // namespace divfree
