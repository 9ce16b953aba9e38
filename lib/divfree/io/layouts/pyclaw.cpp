// PyClaw: /patch1/q (c, x, y, z), with the grid and the time as attributes of the patch.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  if (source.root / "patch2")
    refuse(
        "the file has several patches of a refined grid, which is not handled. Resample them to "
        "one");
  if (source.asked.quantity == Quantity::density) return "patch1/q[c=0]";
  refuse(
      "PyClaw does not say what the channels of patch1/q are. Select them, as in {} "
      "'patch1/q[c=1:{}]'",
      source.asked.field_option, (source.root / "patch1/q").rank());
}

void describe(const Source& source, ReadOptions& said) {
  const Node patch = source.field[0].parent();
  std::vector<double> steps;
  std::vector<double> first;
  for (const std::string& name : patch.texts("dimensions")) {
    steps.push_back(patch.number(name + ".delta", 0));
    first.push_back(patch.number(name + ".lower", 0) + steps.back() / 2);
  }
  said.axes = axes_for(source.field[0], std::string("cxyz").substr(0, steps.size() + 1));
  said.geometry.spacing = steps;
  said.geometry.origin = first;
  said.geometry.location = Location::centres;
  if (patch.has("t")) said.time = patch.path() + "@t";
}

const Registration pyclaw(
    {.name = "PyClaw",
     .recognises = [](const Source& source) { return (source.root / "patch1").has("num_eqn"); },
     .find_field = find_field,
     .describe = describe});

}  // namespace
}  // namespace divfree::layouts
