#include "divfree/base/option_text.hpp"

#include <numbers>

#include <boost/test/unit_test.hpp>

#include "support/fields.hpp"

namespace divfree::test {
namespace {

BOOST_AUTO_TEST_SUITE(option_text)

BOOST_AUTO_TEST_CASE(lists_keep_brackets_whole) {
  BOOST_TEST(split_list("a[c=0,2], b c ,d") == (std::vector<std::string>{"a[c=0,2]", "b c", "d"}));
}

BOOST_AUTO_TEST_CASE(numbers_may_be_arithmetic) {
  BOOST_TEST(parse_numbers("2*pi/64, -1e-3,2**3", "--x") ==
             (std::vector{std::numbers::pi / 32, -1e-3, 8.0}));
  BOOST_TEST(parse_numbers("0.1", "--x", 3, "axis") == std::vector(3, 0.1));
  for (const char* text : {"1/0", "nan", "1,,2", "1;2", "dx", "1,2"}) {
    BOOST_TEST(
        mentions(refusal([&] { static_cast<void>(parse_numbers(text, "--x", 3, "axis")); }), "--x"),
        text);
  }
}

BOOST_AUTO_TEST_CASE(ranges_count_as_in_python) {
  for (const auto& [text, range] : std::map<std::string, Range>{{"", {0, 9}},
                                                                {"2:5", {2, 5}},
                                                                {":3", {0, 3}},
                                                                {"7:", {7, 9}},
                                                                {"-1", {8, 9}},
                                                                {"1:-1", {1, 8}}}) {
    BOOST_TEST((parse_range(text, 9, "--frames") == range), text);
  }
  for (const char* text : {"3:3", "5:2", "0:10", "9", "-10:", "a:b", "1.5:3", "0:4:2", "1:2:3:4",
                           "9223372036854775807"}) {
    BOOST_TEST(
        mentions(refusal([&] { static_cast<void>(parse_range(text, 9, "--frames")); }), "--frames"),
        text);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
