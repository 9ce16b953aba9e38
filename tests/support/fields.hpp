#pragma once

#include <functional>
#include <string>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/base/error.hpp"

namespace divfree::test {

/// In (−1, 1), and the same however the ranks share the array.
void fill_with_noise(Slab& values, int seed);
Field noise(Field field, int seed);

/// All components end to end, on every rank.
std::vector<double> flatten(const Field& field);
std::vector<double> flatten(const Slab& values);

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);
double largest_difference(const Field& a, const Field& b);
double dot(const Field& a, const Field& b);

/// The message of the Error that work throws; empty if it throws none.
std::string refusal(const std::function<void()>& work);
inline bool mentions(const std::string& message, const std::string& part) {
  return message.find(part) != std::string::npos;
}

}  // namespace divfree::test
