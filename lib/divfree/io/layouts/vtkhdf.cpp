// VTKHDF: an image, a rectilinear or an unstructured grid, with arrays in PointData and CellData.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/layouts/vtkhdf_steps.hpp"
#include "divfree/io/mesh/named_sides.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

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
  std::erase_if(arrays, [](const Node& array) { return is_side_array(array.name()); });
  const std::vector<Node> found = find_quantity(arrays, quantity);
  return found.empty() ? source.name_of(active) : source.names_of(found);
}

/// Sets the axes and times of a grid with so many nodes along x, y and z. Returns those of 0, 1
/// and 2 along which the field has more than one value.
std::vector<std::size_t> describe_axes(const Source& source, const std::vector<double>& nodes,
                                       ReadOptions& said) {
  std::vector<std::size_t> long_axes;
  std::string all;
  std::string letters;
  for (std::size_t a = 0; a < 3; ++a) {
    const bool is_flat = nodes[a] <= (said.geometry.location.is(Location::centres) ? 2 : 1);
    all.insert(all.begin(), is_flat ? '1' : "xyz"[a]);
    if (is_flat) continue;
    letters.insert(letters.begin(), "xyz"[a]);
    long_axes.push_back(a);
  }
  // Writers differ in whether flat axes, and a time axis for one step, are stored.
  const Node& field = source.field[0];
  const std::vector<Index> shape = field.shape();
  const Node times = source.root / "VTKHDF/Steps/Values";
  const bool has_times = !shape.empty() && times.size() == shape[0];
  const bool keeps_flat = std::count(shape.begin() + (has_times ? 1 : 0), shape.end(), 1) >=
                          std::ranges::count(all, '1');
  said.axes = axes_for(field, (has_times ? "t" : "") + (keeps_flat ? all : letters) + 'c');
  if (times) said.time = source.name_of(times);
  return long_axes;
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
  std::vector<double> nodes;
  for (std::size_t a = 0; a < 3; ++a) nodes.push_back(extent[2 * a + 1] - extent[2 * a] + 1);
  std::vector<double> spacing;
  std::vector<double> first;
  for (const std::size_t a : describe_axes(source, nodes, said)) {
    spacing.push_back(steps[a]);
    first.push_back(origin[a] + (extent[2 * a] + shift) * steps[a]);
  }
  said.geometry.spacing = spacing;
  said.geometry.origin = first;
}

void describe_rectilinear(const Source& source, const Node& grid, ReadOptions& said) {
  const std::vector<double> nodes = grid.numbers("Dimensions");
  if (nodes.size() != 3) return;
  std::vector<std::string> coords;
  for (const std::size_t a : describe_axes(source, nodes, said))
    coords.push_back(fmt::format("{}/{}Coordinates", grid.path(), "XYZ"[a]));
  said.coords = coords;
}

bool has_only_vertices(const Node& types) {
  if (!types.has_numbers()) return static_cast<bool>(types);
  for (NumberStream values = stream_block(types, 0, 1); values.left() > 0;) {
    if (values.next() > double{VTK_POLY_VERTEX}) return false;
  }
  return true;
}

void describe_unstructured(const Source& source, const Node& grid, ReadOptions& said) {
  const Node& field = source.field[0];
  const std::string axes = axes_for(field, "pc");
  const bool has_steps = joined_steps(field) > 1;
  const Node times = grid / "Steps/Values";
  if (!axes.empty()) said.axes = (has_steps ? "t" : "") + axes;
  if (has_steps || times.size() == 1) said.time = source.name_of(times);
  if (source.asked.has_geometry()) {
    said.geometry.location.reset();
    return;
  }
  require_static_mesh(grid);
  if (said.geometry.location.is(Location::nodes) && has_only_vertices(grid / "Types")) {
    said.points = source.name_of(grid / "Points");
  } else {
    said.mesh = source.scope.file.string();
  }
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
  } else if (type == "RectilinearGrid") {
    describe_rectilinear(source, top, said);
  } else if (type == "UnstructuredGrid" &&
             (top / "NumberOfPoints" || !source.asked.has_geometry())) {
    describe_unstructured(source, top, said);
  } else if (source.asked.has_geometry()) {
    said.geometry.location.reset();
  } else {
    refuse(
        "the VTKHDF type is {}, which is not handled. Save an ImageData, a RectilinearGrid or an "
        "UnstructuredGrid",
        type);
  }
}

const Registration vtkhdf(
    {.name = "VTKHDF",
     .recognises = [](const Source& source) { return (source.root / "VTKHDF").is_group(); },
     .find_field = find_field,
     .describe = describe});

}  // namespace
}  // namespace divfree::layouts
