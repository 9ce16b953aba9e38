#include "divfree/arrays/number_array.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"

namespace divfree {

bool NumberArray::is_line() const { return std::ranges::count(shape, std::ssize(values)) > 0; }

bool reduce_to_line(NumberArray& array) {
  const Index size = std::ssize(array.values);
  if (size == 0) return false;
  Index stride = size;
  for (const Index extent : array.shape) {
    stride /= extent;
    Index k = 0;
    while (k < size && array.values[k] == array.values[k / stride % extent * stride]) ++k;
    if (k < size || extent == 1) continue;
    for (Index i = 0; i < extent; ++i) array.values[i] = array.values[i * stride];
    array.values.resize(extent);
    array.shape.assign(1, std::ssize(array.values));
    return true;
  }
  return false;
}

void keep_last_axes(NumberArray& array, std::size_t axes, const Option& option) {
  if (array.values.empty()) refuse("{}: '{}' is empty. Give it values", option, array.name);
  if (array.shape.size() > axes) std::erase(array.shape, 1);
  for (; array.shape.size() > axes; array.shape.erase(array.shape.begin())) {
    const Index size = std::ssize(array.values) / array.shape[0];
    if (!std::equal(array.values.begin() + size, array.values.end(), array.values.begin())) {
      refuse(
          "{}: {} ({}) changes along its first axis. A geometry that moves is not handled; if each "
          "sample has its own, take them one by one{}",
          option, array.name, fmt::join(array.shape, ", "),
          Option{"each"}.if_offered(", or store them as groups and use {}"));
    }
    array.values.resize(size);
  }
}

}  // namespace divfree
