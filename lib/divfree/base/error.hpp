#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "divfree/base/option.hpp"

namespace divfree {

enum class ExitCode { done = 0, violation = 1, bad_input = 2, failure = 3, cannot_judge = 4 };

/// A fault that the user can act on. Its message names the cause and the remedy.
///
/// A collective function throws it on every rank or on none; see Comm::fail_together.
class Error : public std::runtime_error {
public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ExitCode code() const { return code_; }

private:
  ExitCode code_;
};

/// Throws an Error for bad usage or bad input.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ExitCode::bad_input, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws an Error for a failure of the solver, the memory or the disk.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ExitCode::failure, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace divfree
