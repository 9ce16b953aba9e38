#pragma once

#include <vector>

#include "divfree/arrays/number_array.hpp"

namespace divfree {

/// For each value, how far storing it and any printing before that may have moved it.
///
/// Printed numbers are all multiples of one decimal place, or all have few significant digits. So
/// are exact ones such as 0, 10 and 25, and nothing tells the two apart: this is a bound, which the
/// caller should believe only while it is small beside the steps between the values.
[[nodiscard]] std::vector<double> rounding_errors(const NumberArray& array);

}  // namespace divfree
