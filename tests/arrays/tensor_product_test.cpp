#include "divfree/arrays/tensor_product.hpp"

#include <random>

#include <boost/test/unit_test.hpp>

#include "support/fields.hpp"

namespace divfree::test {
namespace {

BOOST_AUTO_TEST_SUITE(tensor_product)

// Entries anywhere need planes from any rank, and extents from 1 leave some ranks with none.
BOOST_AUTO_TEST_CASE(equals_the_plain_sum_for_any_pattern) {
  std::mt19937 random(5);
  const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  for (int trial = 0; trial < 100; ++trial) {
    Shape shape{};
    std::vector<Stencil> factors;
    for (Index& extent : shape) {
      extent = 1 + below(6);
      const Index rows = 1 + below(6);
      std::vector<Stencil::Entry> entries(below(15));
      for (auto& entry : entries)
        entry = {below(rows), below(extent), static_cast<double>(below(9) - 4)};
      factors.emplace_back(rows, extent, entries);
    }
    const TensorProduct product(Comm::world(), factors);
    Slab input(Comm::world(), shape);
    fill_with_noise(input, trial);
    Slab result(Comm::world(), product.result_shape());
    product.apply(input, result);

    const std::vector<double> whole = flatten(input);
    Slab expected(Comm::self(), result.shape());
    for (const auto& x : factors[0].entries()) {
      for (const auto& y : factors[1].entries()) {
        for (const auto& z : factors[2].entries()) {
          expected(x.row, y.row, z.row) +=
              x.value * y.value * z.value *
              whole[(x.column * shape[1] + y.column) * shape[2] + z.column];
        }
      }
    }
    BOOST_TEST(largest_difference(flatten(result), flatten(expected)) < 1e-11);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
