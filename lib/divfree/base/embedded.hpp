#pragma once

#include <memory>
#include <mutex>

// These tools run the library inside a host program, such as Python, that has its own threads,
// signal handlers and child processes. Each process works alone, on Comm::self().

namespace divfree {

/// Takes the place of a Session for the length of one call from the host. Threads take turns, since
/// PETSc is not thread-safe. The first call starts MPI, unless the host has done so.
class EmbeddedCall {
public:
  /// @throws Error if the host has finalised MPI.
  EmbeddedCall();
  EmbeddedCall(const EmbeddedCall&) = delete;
  EmbeddedCall& operator=(const EmbeddedCall&) = delete;
  ~EmbeddedCall();

  /// Whether objects that use MPI can still be destroyed.
  [[nodiscard]] static bool is_possible();

private:
  std::unique_lock<std::recursive_mutex> turn_;
  int blas_threads_;
};

/// Lets malloc return freed memory to the system again. SuperLU_DIST, which PETSc links, forbids
/// that when it is loaded, so a host calls this after loading the library.
void restore_allocator();

/// Deletes an object within an EmbeddedCall, or leaks it if MPI has already been finalised.
struct EmbeddedDelete {
  template <class Object>
  void operator()(Object* object) const {
    if (!EmbeddedCall::is_possible()) return;
    const EmbeddedCall call;
    delete object;
  }
};

/// Owns an object that the host may release on any thread, and at any time.
template <class Object>
using Embedded = std::unique_ptr<Object, EmbeddedDelete>;

}  // namespace divfree
