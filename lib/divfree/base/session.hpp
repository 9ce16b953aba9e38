#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace divfree {

[[nodiscard]] std::string_view version();

/// Whether a launcher such as mpirun started this process.
[[nodiscard]] bool is_launched();
/// Sets the variables without which a lone Open MPI process starts a daemon and probes every
/// network, for 0.3 s.
void shorten_lone_start();

/// Keeps MPI and PETSc running. Make one before any other object, and let it die last.
/// A program that has started MPI or PETSc itself keeps charge of them.
class Session {
public:
  explicit Session(const std::vector<std::string>& petsc_options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// The PETSc options that nothing has read so far, which are usually misspelt.
  [[nodiscard]] static std::vector<std::string> unused_petsc_options();

private:
  std::vector<std::string> arguments_;
  std::vector<char*> argument_pointers_;
  bool owns_petsc_ = false;
};

}  // namespace divfree
