#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace divfree {

[[nodiscard]] std::string_view version();

/// Keeps MPI and PETSc running. Create a Session before any other object, and destroy it last. If
/// the program has started MPI or PETSc itself, it must also finalise them.
class Session {
public:
  /// @throws Error if MPI cannot join the tasks that a launcher has started.
  explicit Session(const std::vector<std::string>& petsc_options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Returns the PETSc options that nothing has read so far. These are usually misspelt.
  [[nodiscard]] static std::vector<std::string> unused_petsc_options();

private:
  std::vector<std::string> arguments_;
  std::vector<char*> argument_pointers_;
  bool owns_petsc_ = false;
};

}  // namespace divfree
