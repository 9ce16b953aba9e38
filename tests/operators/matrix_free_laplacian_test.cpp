#include <boost/test/unit_test.hpp>

#include "divfree/operators/sparse/sparse_laplacian.hpp"
#include "support/fields.hpp"
#include "support/problems.hpp"
#include "support/widths.hpp"

namespace divfree::test {
namespace {

using Vector = std::vector<double>;

BOOST_AUTO_TEST_SUITE(matrix_free_laplacian)

BOOST_AUTO_TEST_CASE(agrees_with_the_assembled_one_on_both_levels) {
  int tried = 0;
  for (int seed = 0; seed < 90; ++seed) {
    const Problem one = random_problem(Family::mesh, seed, Comm::world());
    const auto& laplacian = dynamic_cast<const SparseLaplacian&>(one.constraint->laplacian());
    if (!laplacian.matrix_free()) continue;
    ++tried;
    const SparseMatrix matrix = laplacian.assemble();
    Vector expected_diagonal = matrix.diagonal();
    std::ranges::replace(expected_diagonal, 1, 0);  // An empty row.
    const double allowed = 1e-13 * Comm::world().max(largest_magnitude(expected_diagonal));
    const Vector diagonal = laplacian.matrix_free_diagonal();
    BOOST_TEST(largest_difference(diagonal, expected_diagonal) <= allowed, one.label);

    Slab x = laplacian.make_vector();
    fill_with_noise(x, seed);
    for (Index r = 0; r < x.size(); ++r) x.values()[r] *= laplacian.live_rows()[r];
    for_each_register_width([&] {
      Vector product(x.size());
      laplacian.matrix_free()->multiply(x.values(), product);
      BOOST_TEST(largest_difference(product, matrix * x.values()) <= allowed, one.label);
    });

    const auto [aggregates, coarse_matrix] = laplacian.matrix_free()->coarse_level(diagonal);
    const std::span<const double> coarse = x.values().first(aggregates.size());
    Vector on_rows(x.size());
    for (Index r = 0; r < x.size(); ++r) {
      BOOST_REQUIRE((aggregates.of(r) == RowAggregates::none) == (diagonal[r] == 0));
      if (diagonal[r] > 0) on_rows[r] = coarse[aggregates.of(r)];
    }
    Vector expected(aggregates.size());
    aggregates.sum(matrix * on_rows, expected);
    BOOST_TEST(largest_difference(coarse_matrix * coarse, expected) <= 100 * allowed, one.label);
  }
  BOOST_TEST(tried > 20);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
