#include "divfree/programs/common/memory.hpp"

#include <algorithm>
#include <filesystem>

#include "divfree/base/error.hpp"
#include "divfree/base/memory_cap.hpp"
#include "divfree/run/batches.hpp"
#include "divfree/solve/memory_use.hpp"

namespace divfree {
namespace {

/// An export needs a few scalar fields in which its arrays are computed and reordered. A mesh's
/// also holds a copy of each array, which is a scalar or has three components, while a grid's
/// writes one array after another. On a globe it turns each vector into space.
double export_values_per_point(const ResolvedGeometry& geometry, std::size_t arrays) {
  constexpr double working_values = 4;
  constexpr double per_array = 2.5;
  if (arrays == 0) return 0;
  const std::size_t held = geometry.mesh ? arrays : geometry.metric().is_sphere() ? 3 : 1;
  return working_values + per_array * static_cast<double>(held);
}

/// The part of a frame that the fullest rank holds. Ranks share out whole planes.
double largest_share(const StoredField& field, int ranks) {
  const Index planes = field.shape(0)[0];
  return static_cast<double>(ceil_div(planes, ranks)) / static_cast<double>(planes);
}

}  // namespace

MemoryLimit::MemoryLimit(const Comm& world) {
  // The ranks of a node may be in different control groups, and each shares only with its own.
  const MemoryPool pool = smallest_memory_pool();
  const auto mark = static_cast<double>(std::filesystem::hash_value(pool.group));
  const auto sharers = std::ranges::count(world.node().concatenate({&mark, 1}), mark);
  bytes_ = -world.max(-std::min(pool.bytes / static_cast<double>(sharers), address_space_bytes()));
}

void MemoryLimit::require(double array_bytes) const {
  if (array_bytes + overhead <= bytes_) return;
  fail(
      "this job needs at least {:.3g} GB of memory on each rank, and each has {:.3g} GB. Ask for "
      "more, run it on more nodes, or check --axes",
      (array_bytes + overhead) / 1e9, bytes_ / 1e9);
}

double bytes_per_rank(const std::vector<InputField>& inputs, const Grouping& groups,
                      const NeedsOfInput& needs_of, std::size_t exported_arrays) {
  // A frame's figures and its row of the report. This was measured on 300,000 frames of 4² points.
  constexpr double row_bytes = 1200;
  double array_bytes = 0;
  double frames = 0;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const FieldSpec& spec = inputs[k].spec;
    const MemoryNeeds needs = needs_of(k);
    const BatchShape batch = batch_shape(inputs[k], inputs[k].selected, groups);
    const double per_frame =
        static_cast<double>(spec.field.components.size()) + needs.values_per_frame;
    const double per_point = per_frame * static_cast<double>(batch.samples * batch.times) +
                             needs.working_values +
                             export_values_per_point(spec.geometry, exported_arrays) +
                             geometry_values_per_point(spec.geometry, groups.ranks_per_frame);
    const double points = spec.field.points() * largest_share(spec.field, groups.ranks_per_frame);
    const double operators = needs.builds_axis_operators ? axis_operator_bytes(spec.geometry) : 0;
    array_bytes = std::max(array_bytes, per_point * sizeof(double) * points + operators);
    frames += static_cast<double>(inputs[k].selected.size());
  }
  return array_bytes + row_bytes * frames;
}

}  // namespace divfree
