#pragma once

#include <boost/test/unit_test.hpp>

#include "divfree/base/vectorised.hpp"

namespace divfree::test {

/// Runs checks with the code for each register width that this processor has.
template <class Checks>
void for_each_register_width(const Checks& checks) {
  const int widest = register_width();
  for (int width = 2; width <= widest; width *= 2) {
    register_width() = width;
    BOOST_TEST_CONTEXT("registers of " << width) { checks(); }
  }
}

}  // namespace divfree::test
