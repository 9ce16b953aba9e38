// The Well: /dimensions, /boundary_conditions, and fields in /t0_fields and /t1_fields.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  const std::vector<Node> scalars = source.arrays_in(source.root / "t0_fields");
  std::vector<Node> fields = source.arrays_in(source.root / "t1_fields");
  const Quantity quantity = source.asked.quantity;
  if (quantity != Quantity::flow && (quantity != Quantity::any || fields.empty()))
    return source.names_of(find_quantity(scalars, quantity));
  if (fields.size() == 1) return source.names_of(fields);
  if (const Node density = find_named(scalars, {"density"})) fields.push_back(density);
  return source.names_of(find_quantity(fields, quantity));
}

/// x, y and z keep their letters, and other names get them in turn.
std::string letters_of(const std::vector<std::string>& dimensions) {
  std::string letters;
  for (const std::string& name : dimensions) letters += axis_letter(name);
  return letters.find_first_not_of("xyz") == std::string::npos
             ? letters
             : std::string("xyz").substr(0, dimensions.size());
}

SideKinds read_sides(const Source& source, const std::vector<std::string>& dimensions) {
  const ReadOptions& asked = source.asked;
  const Node& subject = source.has_vector() ? source.vector[0] : source.field[0];
  SideKinds sides;
  for (const Node& boundary : (source.root / "boundary_conditions").children()) {
    const std::string kind = lower_case(boundary.text("bc_type"));
    const std::vector<std::string> axes = boundary.texts("associated_dims");
    const std::vector<std::string> fields = boundary.texts("associated_fields");
    const bool is_wall = kind.starts_with("wall") && !is_magnetic(subject) &&
                         (fields.empty() || std::ranges::count(fields, subject.name()) > 0);
    if (is_wall && axes.size() > 1 && !asked.geometry.bc && !asked.solid && !asked.mask) {
      refuse(
          "{} marks walls inside the box. If they are an obstacle, pass --solid {}; otherwise give "
          "the sides with --bc",
          boundary.path(), shell_word(source.name_of(boundary / "mask")));
    }
    for (const std::string& axis : axes) {
      const std::size_t a = std::ranges::find(dimensions, axis) - dimensions.begin();
      if (a == dimensions.size()) continue;
      const char letter = letters_of(dimensions)[a];
      if (kind == "periodic") sides[{letter}] = Side::periodic;
      if (!is_wall || axes.size() > 1) continue;
      const Node mask = boundary / "mask";
      const std::vector<double> marks = mask.line(std::max(mask.rank(), 1) - 1);
      if (!marks.empty() && marks.front() != 0) sides[{letter, '-'}] = Side::wall;
      if (!marks.empty() && marks.back() != 0) sides[{letter, '+'}] = Side::wall;
    }
  }
  return sides;
}

void describe(const Source& source, ReadOptions& said) {
  const std::string type = lower_case(source.root.text("grid_type"));
  if (!type.empty() && type != "cartesian") refuse_curved(fmt::format("the grid_type is {}", type));
  const Node grid = source.root / "dimensions";
  const Node& field = source.field[0];
  const std::vector<std::string> dimensions = grid.texts("spatial_dims");
  if (dimensions.size() > 3) {
    refuse("/dimensions lists {} spatial_dims, and a field has at most 3. Correct that attribute",
           dimensions.size());
  }
  const std::string letters = letters_of(dimensions);
  std::string frames;
  if (field.number("sample_varying", 1) != 0) frames += 'n';
  if (field.number("time_varying", 1) != 0) frames += 't';
  said.axes = axes_for(field, frames + letters + 'c');
  const std::vector<double> varies = field.numbers("dim_varying");
  if (std::ranges::count(varies, 0) > 0 && !source.asked.axes) {
    refuse(
        "{} is stored as constant along an axis, so a corrected field has no room in it. Save it "
        "at every point",
        field.path());
  }
  order_channels(source, letters, said);
  std::vector<Node> coordinates;
  for (const std::string& name : dimensions) coordinates.push_back(grid / name);
  said.coords = source.each_name_of(in_xyz_order(letters, coordinates));
  if (frames.ends_with('t')) said.time = source.name_of(grid / "time");
  said.geometry.bc = read_sides(source, dimensions);
}

const Registration well({.name = "The Well",
                         .recognises =
                             [](const Source& source) {
                               return (source.root / "dimensions").has("spatial_dims") &&
                                      (source.root / "t0_fields" || source.root / "t1_fields");
                             },
                         .find_field = find_field,
                         .describe = describe});

}  // namespace
}  // namespace divfree::layouts
