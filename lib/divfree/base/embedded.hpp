#pragma once

#include <functional>
#include <memory>
#include <mutex>

// These tools run the library inside a host program, such as Python, that has its own threads,
// signal handlers and child processes. Each process works alone, on Comm::self().

namespace divfree {

/// Starts PETSc, and MPI too unless the host has done so. Later calls do nothing.
///
/// MPI starts as a job of this process alone, whatever launched it. Joining the launcher's job
/// would wait for ranks that may never call, and would be fatal in a rank's child. The environment
/// changes meanwhile, so the host's other threads should be paused.
/// @throws Error if the host has finalised MPI or PETSc.
void start_embedded();
/// Whether that has made MPI_COMM_WORLD smaller than the launcher's job.
[[nodiscard]] bool has_left_job();

/// Takes the place of a Session for the length of one call from the host, and calls
/// `start_embedded`. Threads take turns, since PETSc is not thread-safe.
class EmbeddedCall {
public:
  EmbeddedCall();
  EmbeddedCall(const EmbeddedCall&) = delete;
  EmbeddedCall& operator=(const EmbeddedCall&) = delete;
  ~EmbeddedCall();

  /// Whether a call would now have to wait for another thread's.
  [[nodiscard]] static bool must_wait();
  /// Runs `release` now if no other thread is in a call, and otherwise at the end of a call. It is
  /// never run after MPI has been finalised.
  static void release_in_turn(std::function<void()> release);

private:
  std::unique_lock<std::recursive_mutex> turn_;
  int blas_threads_;
};

/// A fork waits for its turn, since the child could never finish another thread's call.
void before_fork();
void after_fork_in_parent();
void after_fork_in_child();

/// Lets malloc return freed memory to the system again. SuperLU_DIST, which PETSc links, forbids
/// that when it is loaded, so a host calls this after loading the library.
void restore_allocator();

struct EmbeddedDelete {
  template <class Object>
  void operator()(Object* object) const {
    EmbeddedCall::release_in_turn([object] { delete object; });
  }
};

/// Owns an object that the host may release on any thread, and at any time. Its destruction may be
/// put off, so its destructor must not use what it only borrows.
template <class Object>
using Embedded = std::unique_ptr<Object, EmbeddedDelete>;

}  // namespace divfree
