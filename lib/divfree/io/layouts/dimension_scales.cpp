// netCDF-4, and any file whose axes have dimension scales or labels.

#include <sstream>

#include "divfree/io/layouts/axisymmetric.hpp"
#include "divfree/io/layouts/dimensions.hpp"
#include "divfree/io/layouts/globe.hpp"
#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/io/layouts/staggering.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"
#include "divfree/metadata/cylindrical.hpp"

namespace divfree::layouts {
namespace {

/// Selects the components by their labels, where the channels have labels such as v, u, p.
void select_labelled(const Source& source, const Node& scale, const std::string& letters,
                     ReadOptions& said) {
  const std::vector<std::string> labels =
      is_axisymmetric(source.asked)
          ? straightened(scale.strings(), letters, radial_letter(source.asked))
          : scale.strings();
  if (source.field != source.vector || source.asked.field.ends_with(']') || labels.empty()) return;
  std::vector<std::size_t> channels;
  for (const char letter : letters) {
    const auto found = std::ranges::find_if(
        labels, [&](const std::string& label) { return is_component_label(label, letter); });
    if (found == labels.end()) {
      refuse(
          "the channels of {} are {}, none of which plainly points along {}. Select them, as in "
          "'{}[c=0:{}]'",
          source.field[0].path(), listed(labels), letter, source.asked.field, letters.size());
    }
    channels.push_back(found - labels.begin());
  }
  said.field = fmt::format("{}[c={}]", source.asked.field, listed(channels));
}

/// If a grid's dimensions have only indices, CF lists the variables with its true positions in the
/// attribute `coordinates`.
void use_auxiliary(const Source& source, const std::string& letters,
                   std::vector<Node>& coordinates) {
  std::string indexed;
  for (std::size_t k = 0; k < letters.size(); ++k) {
    if (is_index(coordinates[k].variable(), coordinates[k].line())) indexed += letters[k];
  }
  std::istringstream names(source.field[0].text("coordinates"));
  for (std::string name; names >> name;) {
    const Node variable = source.field[0].parent() / name;
    if (variable.size() <= 1) continue;
    const bool is_radius = is_axisymmetric(source.asked) && is_radial(variable.variable());
    const char letter = is_radius ? radial_letter(source.asked) : letter_of(variable);
    const bool is_needed = indexed.find(letter) != std::string::npos;
    if (is_needed || indexed == letters) require_straight(source, variable);
    if (is_needed) coordinates[letters.find(letter)] = variable;
  }
}

/// Refuses the levels of a model as an axis of space, unless the user names their heights.
void require_heights(const Source& source, const std::vector<Dimension>& dimensions,
                     const std::string& axes) {
  if (source.asked.coords || source.asked.points || source.asked.mesh) return;
  for (std::size_t a = 0; a < dimensions.size() && a < axes.size(); ++a) {
    const Dimension& dimension = dimensions[a];
    if (axes[a] < 'x' || dimension.scale.size() <= 1) continue;
    require_height(dimension.scale.variable());
    require_height(dimension.coordinates.variable());
  }
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  if (describe_measured_cells(source, said)) return;
  std::vector<Dimension> dimensions = read_dimensions(source, field);
  if (is_on_sphere(source.asked)) name_angles(source, dimensions);
  note_flat_patch(source, dimensions, said);
  std::string named;
  std::vector<Variable> scales;
  for (const Dimension& dimension : dimensions) {
    named += dimension.letter;
    scales.push_back(dimension.scale.variable());
  }
  const std::string axes = complete_axes(
      named, scales, field.shape(),
      {source.field.size() == 1 && source.field == source.vector, is_on_sphere(source.asked)});
  require_heights(source, dimensions, source.asked.axes.value_or(axes));
  std::string letters;
  std::vector<Node> coordinates;
  bool has_unnamed = false;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    has_unnamed = has_unnamed || (axes[a] != '1' && axes[a] != named[a]);
    // The user may take the levels of a model one by one.
    const bool is_taken_apart = source.asked.axes->size() == axes.size() &&
                                std::string_view("nt").find((*source.asked.axes)[a]) < 2;
    if (axes[a] < 'x' || is_taken_apart) continue;
    letters += axes[a];
    coordinates.push_back(dimensions[a].coordinates);
  }
  if (letters.empty() || (letters.size() == 1 && has_unnamed && !source.asked.allows_line)) {
    describe_plain(source, said);
    return;
  }
  if (axes.find('?') == std::string::npos) said.axes = axes;

  coordinates = in_xyz_order(letters, coordinates);
  if (coordinates.size() < letters.size()) return;  // Two axes claim one direction.
  std::ranges::sort(letters);
  find_faces(source, letters, coordinates, said);
  if (const std::size_t c = axes.find('c'); c != std::string::npos)
    select_labelled(source, dimensions[c].scale, letters, said);
  use_auxiliary(source, letters, coordinates);
  if (std::ranges::count(coordinates, Node()) == 0) {
    said.coords = source.each_name_of(coordinates);
  } else {
    ReadOptions plain;
    describe_plain(source, plain, *said.axes);
    said.coords = plain.coords;
    said.geometry.spacing = plain.geometry.spacing;
  }
  const std::size_t t = axes.find('t');
  said.time =
      t == std::string::npos ? find_lone_time(source) : source.name_of(dimensions[t].coordinates);
  find_mask(source, said);
}

const Registration dimension_scales({.name = "dimension scales",
                                     .order = 1,
                                     .recognises =
                                         [](const Source& source) {
                                           return !source.field.empty() &&
                                                  (source.field[0].has("DIMENSION_LIST") ||
                                                   source.field[0].has("DIMENSION_LABELS"));
                                         },
                                     .describe = describe});

}  // namespace
}  // namespace divfree::layouts
