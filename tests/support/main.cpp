#define BOOST_TEST_MODULE divfree
#include <boost/test/unit_test.hpp>

#include "divfree/base/session.hpp"

// Tests assert only values that all ranks share, so that the ranks stay in step.
using divfree::Session;
BOOST_TEST_GLOBAL_FIXTURE(Session);
