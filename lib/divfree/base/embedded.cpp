#include "divfree/base/embedded.hpp"

#include <cstdlib>
#include <utility>
#include <vector>

#include <cblas.h>
#include <malloc.h>

#include "divfree/base/interruption.hpp"
#include "divfree/base/launch.hpp"
#include "divfree/base/memory_cap.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

std::recursive_mutex turns;
bool has_started = false;
bool left_job = false;

std::mutex releases_lock;
std::vector<std::function<void()>> releases;

bool is_finalised() {
  int is_over = 0;
  MPI_Finalized(&is_over);
  return is_over != 0 || PetscFinalizeCalled != PETSC_FALSE;
}

void start_mpi() {
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi != 0) return;
  // A PETSc without MPI has only a stand-in, which no other package shares.
  left_job = is_launched() && !PetscDefined(HAVE_MPIUNI);
  const LoneStart alone;
  alone.leave_job();
  setenv("OMPI_MCA_opal_signal", "", 0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
}

/// PETSc is never finalised, since the host may keep objects until it exits.
void start_petsc() {
  if (PetscInitializeCalled != PETSC_FALSE) return;
  // PetscInitialize is collective over PETSC_COMM_WORLD, and the other ranks may never call it.
  PETSC_COMM_WORLD = MPI_COMM_SELF;
  petsc::check(PetscOptionsSetValue(nullptr, "-no_signal_handler", nullptr));
  petsc::check(PetscInitializeNoArguments());
  PETSC_COMM_WORLD = MPI_COMM_WORLD;
}

/// Libraries free their buffers at exit, so no thread may still be at work in them.
void end_calls() {
  Interruption::request_of_all();
  turns.lock();
}

std::vector<std::function<void()>> take_releases() {
  const std::lock_guard lock(releases_lock);
  return std::exchange(releases, {});
}

}  // namespace

void start_embedded() {
  if (is_finalised())
    fail("MPI or PETSc has been finalised. Finish all work with divfree before that");
  if (has_started) return;
  reserve_blas_workspace();
  start_mpi();
  start_petsc();
  std::atexit(end_calls);
  has_started = true;
}

bool has_left_job() { return left_job; }

EmbeddedCall::EmbeddedCall() : turn_(turns), blas_threads_(openblas_get_num_threads()) {
  start_embedded();
  openblas_set_num_threads(1);
}

EmbeddedCall::~EmbeddedCall() {
  for (const auto& release : take_releases()) release();
  openblas_set_num_threads(blas_threads_);
}

bool EmbeddedCall::must_wait() { return !std::unique_lock(turns, std::try_to_lock).owns_lock(); }

void EmbeddedCall::release_in_turn(std::function<void()> release) {
  if (is_finalised()) return;
  const std::unique_lock turn(turns, std::try_to_lock);
  if (turn.owns_lock()) return release();
  const std::lock_guard lock(releases_lock);
  releases.push_back(std::move(release));
}

void before_fork() { turns.lock(); }
void after_fork_in_parent() { turns.unlock(); }

void after_fork_in_child() {
  // The child's thread is a new one, which cannot unlock what the parent's has locked.
  std::construct_at(&turns);
  std::construct_at(&releases_lock);
}

void restore_allocator() {
  // Once anything has set malloc's thresholds, glibc stops adapting them. They are therefore set to
  // the values that glibc would rise to.
  mallopt(M_MMAP_MAX, 65536);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace divfree
