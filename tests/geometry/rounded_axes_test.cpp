#include <cmath>
#include <numbers>
#include <string>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "divfree/arrays/rounding.hpp"
#include "divfree/geometry/resolve.hpp"

namespace divfree::test {
namespace {

/// `stretch` is the part by which the last step exceeds the first.
std::vector<double> exact_line(Index size, double first, double step, double stretch = 0) {
  std::vector<double> x(size);
  for (Index k = 0; k < size; ++k) {
    const auto i = static_cast<double>(k);
    x[k] = first + i * step * (1 + stretch * i / static_cast<double>(2 * size));
  }
  return x;
}

NumberArray printed(std::vector<double> x, const char* format, double factor = 1) {
  for (double& value : x) value = std::stod(fmt::format(fmt::runtime(format), value)) * factor;
  return {.values = x, .shape = {std::ssize(x)}, .factor = factor};
}

Axis axis_of(const NumberArray& x) {
  GeometrySpec spec;
  spec.coords = std::vector{x};
  return resolve(spec, {FieldKind::scalar, "x", {{{x.shape[0], 1, 1}, "u"}}}).geometry.grid.axes[0];
}

BOOST_AUTO_TEST_SUITE(rounded_axes)

BOOST_AUTO_TEST_CASE(printed_steps_are_recovered_within_the_rounding) {
  for (const char* format : {"{:g}", "{:.8e}", "{:.4g}", "{:.3f}", "{:.12g}"}) {
    for (const Index size : {16, 100, 257}) {
      for (const double first : {0.0, -1.0, 0.3}) {
        for (const double factor : {1.0, -0.3048}) {
          BOOST_TEST_INFO_SCOPE(format << " " << size << " " << first << " " << factor);
          const double step = std::numbers::pi / static_cast<double>(3 * size);
          const std::vector<double> exact = exact_line(size, first, step);
          const NumberArray x = printed(exact, format, factor);
          const std::vector<double> errors = rounding_errors(x);
          for (Index i = 0; i < size; ++i)
            BOOST_REQUIRE(std::abs(x.values[i] - exact[i] * factor) <= errors[i]);
          const Axis axis = axis_of(x);
          BOOST_TEST(axis.is_uniform());
          BOOST_TEST(std::abs(axis.gap(0) / std::abs(factor) - step) * static_cast<double>(size) <
                     1e-3);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_stretching_that_the_digits_show_stays) {
  for (const auto& [format, stretch] :
       {std::pair("{:.8e}", 1e-5), {"{:g}", 2e-4}, {"{:.4g}", 1e-2}, {"{:.3f}", 1e-2}})
    BOOST_TEST(!axis_of(printed(exact_line(64, 0, 0.0307, stretch), format)).is_uniform(), format);
}

BOOST_AUTO_TEST_CASE(short_exact_numbers_are_not_taken_for_rounded_ones) {
  for (const std::vector<double>& x : {std::vector<double>{0, 0.3, 0.7, 1},
                                       {0, 1, 2, 3, 5, 6, 7, 8, 9},
                                       {5, 15, 25, 35, 45, 55, 65, 75, 85, 95, 106}})
    BOOST_TEST(!axis_of(printed(x, "{}")).is_uniform());
}

BOOST_AUTO_TEST_CASE(float32_far_from_the_origin) {
  for (const double stretch : {0.0, 0.05}) {
    NumberArray x{exact_line(64, 1e5, 0.05, stretch), {64}, NumberType::float32};
    for (double& value : x.values) value = static_cast<float>(value);
    BOOST_TEST(axis_of(x).is_uniform() == (stretch == 0));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
