#pragma once

#include <vector>

#include "divfree/io/input_field.hpp"
#include "divfree/run/rank_groups.hpp"

namespace divfree {

/// The numbers of samples and of times that a group reads at once.
struct BatchShape {
  Index samples = 1;
  Index times = 1;
};

/// Batches follow the chunks and the fastest axis of the file. They are bounded in memory, and
/// small enough that every group gets one.
[[nodiscard]] BatchShape batch_shape(const InputField& input, const Frames& frames,
                                     const Grouping& groups);

/// Cuts some of a field's frames into batches of that shape, sample by sample.
[[nodiscard]] std::vector<Frames> cut_into_batches(const InputField& input, const Frames& frames,
                                                   const Grouping& groups);

}  // namespace divfree
