#include "divfree/io/layouts/vtkhdf_steps.hpp"

#include <algorithm>
#include <set>

#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree::layouts {
namespace {

/// Whether a dataset consists of so many equal blocks of rows.
bool repeats(const Node& node, Index copies) {
  const h5::Id dataset = h5::open({.file = node.file(), .path = node.path()});
  const StoredArray array = h5::inspect(dataset, node.file(), node.path());
  if (array.shape.empty() || array.shape[0] % copies != 0) return false;
  h5::Box box{std::vector<Index>(array.shape.size()), array.shape};
  box.count[0] /= copies;
  const std::vector<double> first = h5::read_whole(dataset, array, box);
  for (Index k = 1; k < copies; ++k) {
    box.start[0] += box.count[0];
    if (h5::read_whole(dataset, array, box) != first) return false;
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
