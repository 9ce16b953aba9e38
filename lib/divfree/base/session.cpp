#include "divfree/base/session.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <cblas.h>

#include "divfree/base/petsc.hpp"

namespace divfree {

bool is_launched() {
  const std::array set_by_launchers{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(set_by_launchers, [](const char* name) { return std::getenv(name); });
}

void shorten_lone_start() {
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // Processes without a launcher would all share one temporary folder, and one could remove it
  // while another uses it.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

std::string_view version() { return DIVFREE_VERSION; }

Session::Session(const std::vector<std::string>& petsc_options)
    : arguments_{"divfree", "-no_signal_handler"} {
  openblas_set_num_threads(1);  // The ranks already fill the cores.
  if (PetscInitializeCalled != PETSC_FALSE) return;
  if (!is_launched()) shorten_lone_start();
  arguments_.insert(arguments_.end(), petsc_options.begin(), petsc_options.end());
  for (std::string& argument : arguments_) argument_pointers_.push_back(argument.data());
  argument_pointers_.push_back(nullptr);
  int count = static_cast<int>(arguments_.size());
  char** pointers = argument_pointers_.data();
  const petsc::QuietErrors quiet;
  petsc::check(PetscInitialize(&count, &pointers, nullptr, nullptr), ExitCode::bad_input);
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
