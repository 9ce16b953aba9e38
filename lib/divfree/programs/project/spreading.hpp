#pragma once

#include "divfree/programs/project/task.hpp"
#include "divfree/run/job.hpp"

namespace divfree::project {

/// Sets the sides from which every task spreads a mismatch in the held values, and says so among
/// the facts. Unless --spread says, a few frames of the first case decide, whichever were selected.
/// Collective.
void choose_spreading(const Comm& world, Job& job, std::vector<Task>& tasks,
                      const ProjectOptions& options);

}  // namespace divfree::project
