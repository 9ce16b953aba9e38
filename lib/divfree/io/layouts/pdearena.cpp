// PDEArena's smoke in a closed box: a group train, valid or test, with velocities on faces.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {
namespace {

bool is_split(const Node& group) {
  return group / "vx" && group / "vy" && (group / "x").rank() == 2 && (group / "dx").rank() == 1;
}

/// The groups that are read: the one at hand, that of the named field, or all that there are.
std::vector<Node> splits(const Source& source) {
  std::vector<Node> groups{source.field.empty() ? source.group : source.field[0].parent()};
  if (source.field.empty() && source.group == source.root)
    groups = {source.root / "train", source.root / "valid", source.root / "test"};
  std::erase_if(groups, std::not_fn(is_split));
  return groups;
}

std::string find_field(const Source& source) {
  const Node group = splits(source)[0];
  const Quantity quantity = source.asked.quantity;
  // PDEArena calls its smoke u.
  if (quantity == Quantity::density) return source.name_of(group / "u");
  return quantity == Quantity::flow ? source.names_of({group / "vx", group / "vy"}) : "";
}

void describe(const Source& source, ReadOptions& said) {
  const Node group = splits(source)[0];
  said.axes = axes_for(source.field[0], "ntxyc");
  // The n stored coordinates run from wall to wall, across n cells.
  std::vector<double> steps;
  for (const char* name : {"x", "y"}) {
    const std::vector<double> line = (group / name).line(1);
    if (!line.empty())
      steps.push_back((line.back() - line.front()) / static_cast<double>(line.size()));
  }
  said.geometry.spacing = steps;
  said.geometry.location = source.has_vector() ? Location::faces : Location::centres;
  if (source.has_vector()) said.geometry.faces = Faces::low;
  said.geometry.bc = SideKinds{{"", Side::wall}};
  // The stored times disagree with the step that the solver took, so the step is used instead.
  const std::vector<double> step = (group / "dt").line();
  if (!step.empty() && step[0] > 0 && std::ranges::count(step, step[0]) == std::ssize(step))
    said.dt = step[0];
}

const Registration pdearena(
    {.name = "PDEArena",
     .recognises = [](const Source& source) { return !splits(source).empty(); },
     .find_field = find_field,
     .describe = describe,
     .find_groups =
         [](const Source& source) {
           return splits(source).size() > 1 || !source.asked.field.empty() ? "[tv][rae][als]*" : "";
         }});

}  // namespace
}  // namespace divfree::layouts
