#include "divfree/base/session.hpp"

#include <optional>

#include <cblas.h>

#include "divfree/base/comm.hpp"
#include "divfree/base/launch.hpp"
#include "divfree/base/memory_cap.hpp"
#include "divfree/base/petsc.hpp"

namespace divfree {

std::string_view version() { return DIVFREE_VERSION; }

Session::Session(const std::vector<std::string>& petsc_options)
    : arguments_{"divfree", "-no_signal_handler"} {
  openblas_set_num_threads(1);  // The ranks already fill the cores.
  if (PetscInitializeCalled != PETSC_FALSE) return;
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  std::optional<LoneStart> alone;
  if (has_mpi == 0) require_known_launcher();
  if (has_mpi == 0 && !is_launched()) alone.emplace();
  arguments_.insert(arguments_.end(), petsc_options.begin(), petsc_options.end());
  for (std::string& argument : arguments_) argument_pointers_.push_back(argument.data());
  argument_pointers_.push_back(nullptr);
  int count = static_cast<int>(arguments_.size());
  char** pointers = argument_pointers_.data();
  const petsc::QuietErrors quiet;
  petsc::check(PetscInitialize(&count, &pointers, nullptr, nullptr), ExitCode::bad_input);
  if (has_mpi == 0) require_joined_tasks();
  Comm::world().fail_together(reserve_blas_workspace);
  owns_petsc_ = true;
}

Session::~Session() {
  if (owns_petsc_) PetscFinalize();
}

std::vector<std::string> Session::unused_petsc_options() {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  petsc::check(PetscOptionsLeftGet(nullptr, &count, &names, &values));
  std::vector<std::string> unused(names, names + count);
  petsc::check(PetscOptionsLeftRestore(nullptr, &count, &names, &values));
  return unused;
}

}  // namespace divfree
