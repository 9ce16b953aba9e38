#pragma once

#include "divfree/programs/common/job.hpp"
#include "divfree/programs/project/task.hpp"

namespace divfree::project {

/// Sets the sides from which every task spreads a mismatch in the held values, and says so among
/// the facts. Unless --spread says, a few frames of the first input decide, whichever were
/// selected. Collective.
void choose_spreading(const Comm& world, Job& job, std::vector<Task>& tasks,
                      const ProjectOptions& options);

}  // namespace divfree::project
