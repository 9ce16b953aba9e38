#pragma once

#include <memory>
#include <mutex>

// The library inside a host, such as Python, that has threads, signal handlers and children of its
// own. Each process works alone, on Comm::self().

namespace divfree {

/// Takes the place of a Session for the length of one call. Threads take turns, since PETSc
/// serves only one. The first call starts MPI, unless the host has.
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

/// SuperLU_DIST, which PETSc links, tells malloc as it loads never to give memory back. A host
/// calls this after loading the library, to undo that.
void restore_allocator();

struct EmbeddedDelete {
  template <class Object>
  void operator()(Object* object) const {
    if (!EmbeddedCall::is_possible()) return;
    const EmbeddedCall call;
    delete object;
  }
};

/// Owns an object that the host may let go on any thread, and at any time.
template <class Object>
using Embedded = std::unique_ptr<Object, EmbeddedDelete>;

}  // namespace divfree
