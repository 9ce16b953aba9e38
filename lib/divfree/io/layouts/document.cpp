// The view of a VTK or XDMF document, which is its own mesh.

#include "divfree/io/documents/view.hpp"
#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  const Quantity quantity = source.asked.quantity;
  std::vector<Node> arrays = source.arrays_in(source.root);
  for (const char* group : {"PointData", "CellData"})
    std::ranges::copy(source.arrays_in(source.root / group), std::back_inserter(arrays));
  std::erase_if(arrays, [](const Node& array) { return !array.has("group"); });
  // A vector U and a scalar V, which OpenFOAM has for the volumes, are no two components.
  if (find_named(arrays, {"u"}).text("axes").ends_with('c'))
    std::erase_if(arrays, [](const Node& array) {
      return is_one_of(array.name(), {"v", "w"}) && !array.text("axes").ends_with('c');
    });
  const std::vector<Node> found = find_quantity(arrays, quantity);
  if (!found.empty()) return source.names_of(found);
  const Node active = source.root / documents::contents_of(source.scope.file).active_vector;
  return quantity == Quantity::flow && active.is_dataset() ? source.name_of(active) : "";
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  const std::string group = field.text("group");
  if (group.empty()) return;  // The field lies in an HDF5 file.
  for (const Node& component : source.field) {
    if (component.text("group") == group) continue;
    refuse("'{}' and '{}' are not both on the points, or both on the cells. Name arrays that are",
           field.name(), component.name());
  }
  const std::string axes = field.text("axes");
  said.axes = axes;
  said.mesh = source.scope.file.string();
  said.geometry.location = group == "CellData" ? Location::centres : Location::nodes;
  const Node times = source.root / documents::view_times;
  if (axes.starts_with('t') || times.size() == 1) said.time = source.name_of(times);

  const std::string other = group == "CellData" ? "PointData" : "CellData";
  if (source.root / other / field.name()) {
    said.inferred.advice.push_back(fmt::format(
        "the file also holds {}/{}, which is neither read nor changed", other, field.name()));
  }
}

bool recognises(const Source& source) { return documents::is_document(source.scope.file); }

const Registration document({.name = "VTK or XDMF",
                             .order = -1,
                             .recognises = recognises,
                             .find_field = find_field,
                             .describe = describe});

}  // namespace
}  // namespace divfree::layouts
