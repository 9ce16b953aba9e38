#include "support/fields.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace divfree::test {

void fill_with_noise(Slab& values, int seed) {
  std::mt19937_64 random(seed);
  random.discard(values.planes().begin * values.plane_size());
  for (double& value : values.values())
    value = std::ldexp(static_cast<double>(random() >> 11), -52) - 1;
}

Field noise(Field field, int seed) {
  for (int c = 0; c < std::ssize(field); ++c) fill_with_noise(field[c], 3 * seed + c);
  return field;
}

std::vector<double> flatten(const Slab& values) {
  return values.comm().concatenate(values.values());
}

std::vector<double> flatten(const Field& field) {
  std::vector<double> all;
  for (const Slab& component : field)
    std::ranges::copy(flatten(component), std::back_inserter(all));
  return all;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size()) return INFINITY;
  std::vector<double> differences(a.size());
  std::ranges::transform(a, b, differences.begin(), std::minus());
  return largest_magnitude(differences);
}

double largest_difference(const Field& a, const Field& b) {
  return largest_difference(flatten(a), flatten(b));
}

double dot(const Field& a, const Field& b) {
  const std::vector<double> left = flatten(a);
  return std::inner_product(left.begin(), left.end(), flatten(b).begin(), 0.0);
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace divfree::test
