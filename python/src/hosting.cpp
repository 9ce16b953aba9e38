// What divfree/_hosting.py needs to fit the core into a Python process.

#include "hosting.hpp"

#include <unistd.h>

#include "divfree/base/interruption.hpp"

namespace divfree::python {

namespace nb = nanobind;

WithoutGil::WithoutGil() : thread_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python has shut down, and ends this thread by unwinding it. To unwind a destructor would
    // abort the process, so the thread sleeps until the process is gone.
    while (true) pause();
  }
}

TurnWithoutGil::TurnWithoutGil() {
  start_embedded();  // With the GIL held, no Python thread sees the environment change.
  released_.emplace();
  call_.emplace();
  stop_if_interrupted();
}

void bind_hosting(nb::module_& module) {
  nb::class_<Interruption>(module, "Interruption")
      .def(nb::init<>())
      .def("watch", &Interruption::watch)
      .def("request", &Interruption::request);
  module.def("must_wait", EmbeddedCall::must_wait);
  module.def("has_left_job", has_left_job);
  module.def("before_fork", before_fork, nb::call_guard<WithoutGil>());
  module.def("after_fork_in_parent", after_fork_in_parent);
  module.def("after_fork_in_child", after_fork_in_child);
  nb::module_::import_("divfree._hosting").attr("host")(module);
}

}  // namespace divfree::python
