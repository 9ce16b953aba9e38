#pragma once

#include <map>
#include <string>

// What a launcher, such as mpirun or srun, says in the environment, and what MPI is to make of it.

namespace divfree {

/// The number of processes that the launcher says it started, or 1 if there is no launcher.
[[nodiscard]] int launched_tasks();
/// Whether a launcher offers this process a place in an MPI job, or started it among others.
[[nodiscard]] bool is_launched();

/// Call this before MPI starts, since Open MPI aborts if it cannot talk to srun.
/// @throws Error naming the option that srun needs.
void require_known_launcher();
/// Call this once MPI has started, since some libraries quietly run each task on its own.
/// @throws Error naming the option that srun needs.
void require_joined_tasks();

/// MPI starts as a job of one process while this lives. Afterwards the environment is as it was,
/// since a child that inherited MPI's variables would take itself for a part of that job.
class LoneStart {
public:
  LoneStart();
  LoneStart(const LoneStart&) = delete;
  LoneStart& operator=(const LoneStart&) = delete;
  ~LoneStart();

  /// Also hides a launcher that offers a place in its MPI job.
  void leave_job() const;

private:
  void hide(const char* prefix) const;

  std::map<std::string, std::string> before_;
};

}  // namespace divfree
