#include "divfree/arrays/fourier.hpp"

#include <numbers>

#include <Eigen/Core>
#include <boost/test/unit_test.hpp>

#include "divfree/arrays/dense_basis.hpp"
#include "divfree/arrays/node_cosines.hpp"
#include "support/widths.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;
using Matrix = Eigen::MatrixXd;

// Every radix; primes with plain, padded and nested convolutions; two of those; and long lines.
const std::vector<Index> lengths{2,  3,  4,  5,  7,   8,   11,  12,  13,  16, 17,
                                 19, 38, 47, 64, 141, 251, 256, 437, 510, 719};

Matrix tabulate(Index n, const std::function<double(double j, double k)>& entry) {
  return Matrix::NullaryExpr(n, n, [&](Index j, Index k) {
    return entry(static_cast<double>(j), static_cast<double>(k));
  });
}

/// Compares work on lines with a product, for both layouts, and for whole and partial lanes.
void check_multiplies(const Matrix& matrix, const std::function<void(const Lines&)>& work) {
  const Index n = matrix.rows();
  constexpr Index count = 43;
  const Matrix given = Matrix::Random(n, count);
  const Matrix expected = matrix * given;
  for_each_register_width([&] {
    Matrix columns = given;
    Matrix rows = given.transpose();
    work({columns.data(), n, count, 1, n, 0});
    work({rows.data(), n, count, count, 1, 0});
    BOOST_TEST((columns - expected).norm() < 1e-12 * expected.norm() + 1e-14, "length " << n);
    BOOST_TEST((rows.transpose() - expected).norm() < 1e-12 * expected.norm() + 1e-14,
               "length " << n);
  });
}

void check_columns(const auto& basis, const Matrix& columns) {
  check_multiplies(columns, [&](const Lines& lines) { basis.synthesise(lines); });
  check_multiplies(columns.transpose(), [&](const Lines& lines) { basis.analyse(lines, lines); });
}

BOOST_AUTO_TEST_SUITE(fourier)

BOOST_AUTO_TEST_CASE(sinusoids_are_their_closed_forms) {
  for (const Index n : lengths) {
    const auto size = static_cast<double>(n);
    check_columns(Sinusoids::hartley(n), tabulate(n, [&](double j, double k) {
                    return std::cos(2 * pi * j * k / size) + std::sin(2 * pi * j * k / size);
                  }));
    check_columns(NodeCosines(n), tabulate(n, [&](double j, double k) {
                    return std::cos(pi * j * k / (size - 1));
                  }));
    check_columns(Sinusoids::cosines_on_centres(n), tabulate(n, [&](double j, double k) {
                    return std::cos(pi * (j + 0.5) * k / size);
                  }));
  }
}

BOOST_AUTO_TEST_CASE(a_dense_basis_is_its_matrix) {
  const auto values = [](const Matrix& matrix) {
    return std::span(matrix.data(), matrix.data() + matrix.size());
  };
  for (const Index n : {2, 3, 8, 17, 38, 141}) {
    Matrix whole = Matrix::Random(n, n);
    check_columns(DenseBasis(n, values(whole)), whole);

    const Index odds = n / 2;
    const Index evens = n - odds;
    const Matrix even = Matrix::Random(evens, evens);
    const Matrix odd = Matrix::Random(odds, odds);
    whole.setZero();
    whole.topLeftCorner(evens, evens) = even;
    whole.bottomLeftCorner(evens, evens) = even.colwise().reverse();
    whole.topRightCorner(odds, odds) = odd;
    whole.bottomRightCorner(odds, odds) = -odd.colwise().reverse();
    check_columns(DenseBasis(n, values(even), values(odd)), whole);
  }
}

BOOST_AUTO_TEST_CASE(the_derivative_is_that_of_the_trigonometric_interpolant) {
  for (const Index n : lengths) {
    const Matrix matrix = tabulate(n, [&](double j, double k) {
      const double angle = pi * (j - k) / static_cast<double>(n);
      const double sign = std::fmod(j + k, 2) == 0 ? 1 : -1;
      return j == k ? 0
                    : pi / static_cast<double>(n) * sign * (n % 2 == 0 ? std::cos(angle) : 1) /
                          std::sin(angle);
    });
    const FourierDerivative derivative(n);
    check_multiplies(3 * matrix,
                     [&](const Lines& lines) { derivative.apply(lines, lines, 3, false); });
    check_multiplies(Matrix::Identity(n, n) - matrix,
                     [&](const Lines& lines) { derivative.apply(lines, lines, -1, true); });
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
