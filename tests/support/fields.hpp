#pragma once

#include <functional>
#include <string>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/base/error.hpp"

namespace divfree::test {

/// Fills the array with values in (−1, 1) that do not depend on how the ranks share it.
void fill_with_noise(Slab& values, int seed);
Field noise(Field field, int seed);

/// Returns, on every rank, the whole of each component, one after another.
std::vector<double> flatten(const Field& field);
std::vector<double> flatten(const Slab& values);

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);
double largest_difference(const Field& a, const Field& b);
double dot(const Field& a, const Field& b);

/// Returns the message of the Error that `work` throws, or empty text if it throws none.
std::string refusal(const std::function<void()>& work);
inline bool mentions(const std::string& message, const std::string& part) {
  return message.find(part) != std::string::npos;
}

}  // namespace divfree::test
