#include "divfree/run/closing.hpp"

#include <fmt/format.h>

#include "divfree/base/session.hpp"

namespace divfree {

void close_report(Report& report, const Comm& world, const Seconds& seconds,
                  const std::vector<std::string>& advice) {
  for (const auto& [key, part] : {std::pair("read", seconds.read),
                                  {"setup", seconds.setup},
                                  {"solve", seconds.solve},
                                  {"check", seconds.check},
                                  {"write", seconds.write}}) {
    report.set(std::string("seconds.") + key, world.max(part));
  }
  report.line("Seconds",
              "read {seconds.read}, setup {seconds.setup}, solve {seconds.solve}, check "
              "{seconds.check}, write {seconds.write}");
  for (const std::string& text : advice) report.note(text);
  for (const std::string& name : Session::unused_petsc_options())
    report.note(fmt::format("PETSc did not use the option -{}", name));
}

}  // namespace divfree
