#include "divfree/io/layouts/vtkhdf_steps.hpp"

#include <algorithm>
#include <set>

#include "divfree/io/mesh/dataset_stream.hpp"

namespace divfree::layouts {
namespace {

/// Whether a dataset consists of so many equal blocks of rows.
bool repeats(const Node& node, Index copies) {
  if (node.rank() == 0 || node.shape()[0] % copies != 0) return false;
  for (Index k = 1; k < copies; ++k) {
    if (!have_same_numbers(stream_block(node, 0, copies), stream_block(node, k, copies)))
      return false;
  }
  return true;
}

}  // namespace

Index joined_steps(const Node& dataset) {
  const Node group = dataset.parent();
  const Node top = group.parent();
  const Index steps = (top / "Steps/Values").size();
  if (steps <= 1 || dataset.rank() == 0 || !(top / "NumberOfPoints") ||
      (group.path() != "/VTKHDF/PointData" && group.path() != "/VTKHDF/CellData"))
    return 1;
  const std::vector<double> starts =
      (top / fmt::format("Steps/{}Offsets/{}", group.name(), dataset.name())).line();
  if (!starts.empty() && std::ranges::max(starts) == 0) return 1;  // It serves every step.
  const Index rows = dataset.shape()[0] / steps;
  bool is_regular = rows * steps == dataset.shape()[0];
  for (Index k = 0; k < std::ssize(starts); ++k)
    is_regular = is_regular && starts[k] == static_cast<double>(k * rows);
  if (!is_regular) {
    refuse("{} does not hold {} time steps of one size in order. Save a file for each step",
           dataset.path(), steps);
  }
  return steps;
}

void split_steps(StoredArray& array) {
  if (!array.path.starts_with("/VTKHDF/")) return;
  const Index steps = joined_steps(Node::open(array.file, array.path));
  if (steps == 1) return;
  array.shape[0] /= steps;
  array.shape.insert(array.shape.begin(), steps);
  if (!array.chunk.empty()) array.chunk.insert(array.chunk.begin(), 1);
}

NumberStream stream_block(const Node& dataset, Index block, Index blocks) {
  h5::Id id = h5::open({.file = dataset.file(), .path = dataset.path()});
  const StoredArray array = h5::inspect(id, dataset.file(), dataset.path());
  const Index rows = array.shape.empty() ? 1 : array.shape[0] / blocks;
  return stream_dataset(std::move(id), array, {block * rows, (block + 1) * rows}, countless_parts);
}

void require_static_mesh(const Node& top) {
  const Index steps = (top / "Steps/Values").size();
  for (const auto& [name, offsets] :
       {std::pair("Points", "PointOffsets"), {"Connectivity", "ConnectivityIdOffsets"}}) {
    // A writer may store the same mesh again for each step.
    const std::vector<double> starts = (top / "Steps" / offsets).line(0);
    const Index copies =
        starts.empty() ? steps : std::ssize(std::set(starts.begin(), starts.end()));
    if (copies <= 1 || !(top / name).has_numbers() || repeats(top / name, copies)) continue;
    refuse(
        "the mesh changes between the time steps of this VTKHDF file, which is not handled. Save a "
        "file for each step");
  }
}

}  // namespace divfree::layouts
