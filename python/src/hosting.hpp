#pragma once

#include <optional>

#include <nanobind/nanobind.h>

#include "divfree/base/embedded.hpp"

namespace divfree::python {

/// Releases the GIL. Unlike nanobind's guard, it is safe in a thread that outlives Python.
class WithoutGil {
public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

private:
  PyThreadState* thread_;
};

/// Releases the GIL, and then waits for this thread's turn in the core. In the other order, a
/// waiting thread would hold the GIL, and block the thread whose turn it is.
class TurnWithoutGil {
public:
  TurnWithoutGil();

private:
  std::optional<WithoutGil> released_;
  std::optional<EmbeddedCall> call_;
};

/// Every function that reaches the numerics takes a turn. Other Python threads run meanwhile. If it
/// can take long, list it in `LONG_CALLS` in divfree/_hosting.py, so that Ctrl-C need not wait.
using Turn = nanobind::call_guard<TurnWithoutGil>;

/// Call this after everything else has been bound.
void bind_hosting(nanobind::module_& module);

}  // namespace divfree::python
