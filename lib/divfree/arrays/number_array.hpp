#pragma once

#include <string>
#include <vector>

#include "divfree/base/index.hpp"
#include "divfree/base/number_type.hpp"
#include "divfree/base/option.hpp"

namespace divfree {

/// A row-major array that every rank holds whole, such as coordinates or times.
struct NumberArray {
  std::vector<double> values;
  std::vector<Index> shape;
  /// As the values were stored, which says how they were rounded.
  NumberType type = NumberType::float64;
  /// What messages call it.
  std::string name;
  /// The values have been multiplied by this since they were stored, as for a change of units.
  double factor = 1;

  /// Whether at most one of its axes is longer than 1.
  [[nodiscard]] bool is_line() const;
};

/// If the array varies along one axis alone, as a meshgrid does, makes it that line.
bool reduce_to_line(NumberArray& array);

/// Leaves at most so many axes, by dropping those of extent 1 and then leading ones.
/// @throws Error, naming `option`, if the array does more than repeat itself along those.
void keep_last_axes(NumberArray& array, std::size_t axes, const Option& option);

}  // namespace divfree
