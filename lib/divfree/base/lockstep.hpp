#pragma once

// For work that every rank does alone, and that may fail on some, but that now and then needs all
// of them. Describing the inputs is such work: the ranks set up a large mesh together.

#include <exception>
#include <functional>

#include "divfree/base/comm.hpp"

namespace divfree {

/// Like Comm::fail_together, except that `work` may communicate inside calls of `in_step`.
void fail_together_in_steps(const Comm& comm, const std::function<void()>& work);

/// Runs collective `work` once all ranks have come this far. If one has failed on the way, the
/// others leave for the end of `fail_together_in_steps`, and throw its fault there.
void in_step(const Comm& comm, const std::function<void()>& work);

/// Prints an exception that only this rank knows of, and stops every rank.
[[noreturn]] void abort_job(const std::exception& error);

}  // namespace divfree
