#include "divfree/base/launch.hpp"

#include <algorithm>
#include <cstdlib>

#include <mpi.h>
#include <unistd.h>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

std::map<std::string, std::string> environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return variables;
}

/// Open MPI would otherwise spend 0.3 s on starting a daemon and probing every network.
void shorten_lone_start() {
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // Processes without a launcher would all share one temporary folder, and one could remove it
  // while another uses it.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

#ifdef OPEN_MPI
constexpr const char* srun_interface = "pmix";

/// Open MPI before version 5 may have been built with a component for Slurm's own PMI library.
bool needs_pmix() {
  int provided = 0;
  int index = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  const bool has_pmi = MPI_T_cvar_get_index("pmix_s1_priority", &index) == MPI_SUCCESS ||
                       MPI_T_cvar_get_index("pmix_s2_priority", &index) == MPI_SUCCESS;
  MPI_T_finalize();
  return !has_pmi;
}
#else
constexpr const char* srun_interface = "pmi2";

bool needs_pmix() { return false; }
#endif

[[noreturn]] void refuse_launcher() {
  if (!is_set("SLURM_STEP_NUM_TASKS")) {
    refuse(
        "MPI cannot join the {} processes that were launched. Use the mpirun of the MPI library "
        "that divfree was built with",
        launched_tasks());
  }
  refuse(
      "MPI cannot join the {} tasks that srun started. Use srun --mpi={}, or mpirun. If each task "
      "is to work alone, use srun --mpi=none env -u SLURM_STEP_NUM_TASKS",
      launched_tasks(), srun_interface);
}

}  // namespace

int launched_tasks() {
  // mpirun comes first, since it may itself run inside a step of Slurm.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name))
      return std::max(1, static_cast<int>(std::strtol(count, nullptr, 10)));
  }
  return 1;
}

bool is_launched() {
  return is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK") || launched_tasks() > 1;
}

void require_known_launcher() {
  const bool by_srun =
      is_set("SLURM_STEP_NUM_TASKS") && !is_set("OMPI_COMM_WORLD_SIZE") && !is_set("FLUX_JOB_ID");
  if (by_srun && launched_tasks() > 1 && !is_set("PMIX_RANK") && needs_pmix()) refuse_launcher();
}

void require_joined_tasks() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 1 && launched_tasks() > 1) refuse_launcher();
}

LoneStart::LoneStart() : before_(environment()) {
  hide("SLURM_");  // Open MPI takes every step of Slurm for an MPI job.
  shorten_lone_start();
}

void LoneStart::leave_job() const {
  if (before_.contains("OMPI_COMM_WORLD_SIZE")) hide("OMPI_");
  if (before_.contains("PMIX_RANK")) hide("PMIX_");
  for (const char* prefix : {"PMI_", "FLUX_", "JSM_"}) hide(prefix);
  shorten_lone_start();
}

void LoneStart::hide(const char* prefix) const {
  for (const auto& [name, value] : before_) {
    if (name.starts_with(prefix)) unsetenv(name.c_str());
  }
}

LoneStart::~LoneStart() {
  for (const auto& [name, value] : environment()) {
    if (!before_.contains(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : before_) setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace divfree
