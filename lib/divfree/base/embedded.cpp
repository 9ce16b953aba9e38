#include "divfree/base/embedded.hpp"

#include <cstdlib>
#include <map>

#include <cblas.h>
#include <malloc.h>
#include <unistd.h>

#include "divfree/base/petsc.hpp"
#include "divfree/base/session.hpp"

namespace divfree {
namespace {

std::recursive_mutex turns;

std::map<std::string, std::string> environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return variables;
}

void start_mpi() {
  int provided = 0;
  if (is_launched()) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    std::atexit([] {
      if (EmbeddedCall::is_possible()) MPI_Finalize();
    });
    return;
  }
  // A child that inherited Open MPI's variables would take itself for a part of this job.
  const auto before = environment();
  shorten_lone_start();
  setenv("OMPI_MCA_opal_signal", "", 0);
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  for (const auto& [name, value] : environment()) {
    if (!before.contains(name)) unsetenv(name.c_str());
  }
}

/// PETSc is never finalised, since the host may keep objects until it exits.
void start() {
  if (PetscInitializeCalled != PETSC_FALSE) return;
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi == 0) start_mpi();
  // PetscInitialize is collective over PETSC_COMM_WORLD, and the other ranks may never call it.
  PETSC_COMM_WORLD = MPI_COMM_SELF;
  petsc::check(PetscOptionsSetValue(nullptr, "-no_signal_handler", nullptr));
  petsc::check(PetscInitializeNoArguments());
  PETSC_COMM_WORLD = MPI_COMM_WORLD;
}

}  // namespace

EmbeddedCall::EmbeddedCall() : turn_(turns), blas_threads_(openblas_get_num_threads()) {
  if (!is_possible()) fail("MPI has been finalised. Finish all work with divfree before that");
  start();
  openblas_set_num_threads(1);
}

EmbeddedCall::~EmbeddedCall() { openblas_set_num_threads(blas_threads_); }

void restore_allocator() {
  // Once anything has set malloc's thresholds, glibc stops adapting them. They are therefore set to
  // the values that glibc would rise to.
  mallopt(M_MMAP_MAX, 65536);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

bool EmbeddedCall::is_possible() {
  int is_over = 0;
  MPI_Finalized(&is_over);
  return is_over == 0;
}

}  // namespace divfree
