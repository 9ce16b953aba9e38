// VTKHDF: an image or an unstructured grid, with arrays in PointData and CellData.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  const Quantity quantity = source.asked.quantity;
  std::vector<Node> arrays;
  Node active;
  for (const char* name : {"VTKHDF/CellData", "VTKHDF/PointData"}) {
    const Node group = source.root / name;
    std::ranges::copy(source.arrays_in(group), std::back_inserter(arrays));
    if (const Node marked = group / group.text(quantity == Quantity::flow ? "Vectors" : "Scalars"))
      active = marked;
  }
  const std::vector<Node> found = find_quantity(arrays, quantity);
  return found.empty() ? source.name_of(active) : source.names_of(found);
}

void describe_image(const Source& source, const Node& image, ReadOptions& said) {
  const std::vector<double> extent = image.numbers("WholeExtent");
  const std::vector<double> steps = image.numbers("Spacing");
  const std::vector<double> origin = image.numbers("Origin");
  const std::vector<double> direction = image.numbers("Direction");
  if (extent.size() != 6 || steps.size() != 3 || origin.size() != 3) return;
  if (!direction.empty() && direction != std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1} &&
      !source.asked.has_geometry()) {
    refuse(
        "the image is rotated or mirrored by its Direction, which is not handled. Resample it "
        "along "
        "x, y and z");
  }
  const double shift = said.geometry.location.is(Location::centres) ? 0.5 : 0;
  std::string all;
  std::string letters;
  std::vector<double> spacing;
  std::vector<double> first;
  for (std::size_t a = 0; a < 3; ++a) {
    const bool is_flat = extent[2 * a + 1] - extent[2 * a] <= 2 * shift;
    all.insert(all.begin(), is_flat ? '1' : "xyz"[a]);
    if (is_flat) continue;
    letters.insert(letters.begin(), "xyz"[a]);
    spacing.push_back(steps[a]);
    first.push_back(origin[a] + (extent[2 * a] + shift) * steps[a]);
  }
  said.geometry.spacing = spacing;
  said.geometry.origin = first;

  // Writers differ in whether flat axes, and a time axis for one step, are stored.
  const Node& field = source.field[0];
  const std::vector<Index> shape = field.shape();
  const Node times = image / "Steps/Values";
  const bool has_times = !shape.empty() && times.size() == shape[0];
  const bool keeps_flat = std::count(shape.begin() + (has_times ? 1 : 0), shape.end(), 1) >=
                          std::ranges::count(all, '1');
  said.axes = axes_for(field, (has_times ? "t" : "") + (keeps_flat ? all : letters) + 'c');
  said.time = source.name_of(times);
}

void describe(const Source& source, ReadOptions& said) {
  const Node top = source.root / "VTKHDF";
  const std::string type = top.has("Type")          ? top.text("Type")
                           : top.has("WholeExtent") ? "ImageData"
                                                    : "UnstructuredGrid";
  said.geometry.location =
      source.field[0].parent().name() == "CellData" ? Location::centres : Location::nodes;
  if (type == "ImageData") {
    describe_image(source, top, said);
  } else if (source.asked.has_geometry()) {
    said.geometry.location.reset();
  } else if (type != "UnstructuredGrid") {
    refuse("the VTKHDF type is {}, which is not handled. Save an ImageData or an UnstructuredGrid",
           type);
  } else if ((top / "Steps/Values").size() > 1) {
    refuse(
        "this VTKHDF file joins the time steps of an unstructured grid in one array, which is not "
        "handled. Save a file for each step");
  } else {
    said.mesh = source.scope.file.string();
    said.axes = axes_for(source.field[0], "pc");
  }
}

const Registration vtkhdf(
    {.name = "VTKHDF",
     .recognises = [](const Source& source) { return (source.root / "VTKHDF").is_group(); },
     .find_field = find_field,
     .describe = describe});

}  // namespace
}  // namespace divfree::layouts
