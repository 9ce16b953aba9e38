// netCDF-4, and any file whose axes have dimension scales or labels.

#include <sstream>

#include "divfree/io/layouts/dimensions.hpp"
#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/io/layouts/staggering.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

/// Selects the components by their labels, where the channels have labels such as v, u, p.
void select_labelled(const Source& source, const Node& scale, const std::string& letters,
                     ReadOptions& said) {
  const std::vector<std::string> labels = scale.strings();
  if (source.field != source.vector || source.asked.field.ends_with(']') || labels.empty()) return;
  std::vector<std::size_t> channels;
  for (const char letter : letters) {
    const std::string name{letter};
    const auto found = std::ranges::find_if(labels, [&](const std::string& label) {
      return is_one_of(label, {name, std::string{"uvw"[letter - 'x']}, "u" + name, "v" + name,
                               "b" + name, "velocity" + name});
    });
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

/// Whether a coordinate is absent, or merely numbers the points.
bool is_index(const Node& coordinate) {
  const std::vector<double> line = coordinate.line();
  const auto is_uneven = [](double a, double b) { return b != a + 1; };
  return line.empty() || (!coordinate.has("units") && (line[0] == 0 || line[0] == 1) &&
                          std::ranges::adjacent_find(line, is_uneven) == line.end());
}

/// If a grid's dimensions have only indices, CF lists the variables with its true positions in the
/// attribute `coordinates`.
void use_auxiliary(const Source& source, const std::string& letters,
                   std::vector<Node>& coordinates) {
  std::vector<Node> found(letters.size());
  std::istringstream names(source.field[0].text("coordinates"));
  for (std::string name; names >> name;) {
    const Node variable = source.field[0].parent() / name;
    if (variable.size() <= 1) continue;
    require_straight(source, variable);
    if (const std::size_t at = letters.find(letter_of(variable)); at < found.size())
      found[at] = variable;
  }
  if (std::ranges::count(found, Node()) == 0) coordinates = found;
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  const std::vector<Index> shape = field.shape();
  std::vector<Dimension> dimensions = read_dimensions(source, field);
  std::string axes;
  std::string letters;
  std::vector<Node> coordinates;
  for (std::size_t a = 0; a < shape.size(); ++a) {
    const char letter = dimensions[a].letter;
    axes += shape[a] == 1 && letter != 't' && letter != 'c' ? '1' : letter == 0 ? '?' : letter;
    if (axes.back() < 'x') continue;
    letters += letter;
    coordinates.push_back(dimensions[a].coordinates);
  }
  // A forecast has two axes of time. The first is the time of its start, and so counts samples.
  if (std::ranges::count(axes, 't') == 2) axes[axes.find('t')] = '?';
  if (letters.empty() ||
      (letters.size() == 1 && axes.find('?') != std::string::npos && !source.asked.allows_line)) {
    describe_plain(source, said);
    return;
  }
  if (axes.find('c') == std::string::npos && source.field.size() == 1 &&
      source.field == source.vector) {
    const auto could_be_components = [&](std::size_t a) {
      return axes[a] == '?' && (shape[a] == 3 || shape[a] == std::ssize(letters));
    };
    std::vector<std::size_t> places;
    for (std::size_t a = 0; a < axes.size(); ++a) {
      if (could_be_components(a)) places.push_back(a);
    }
    if (places.size() == 1) axes[places[0]] = 'c';
  }
  if (std::ranges::count(axes, '?') == 1 && axes.find('n') == std::string::npos)
    std::ranges::replace(axes, '?', 'n');
  if (axes.find('?') == std::string::npos) said.axes = axes;

  coordinates = in_xyz_order(letters, coordinates);
  if (coordinates.size() < letters.size()) return;  // Two axes claim one direction.
  std::ranges::sort(letters);
  find_faces(source, letters, coordinates, said);
  if (const std::size_t c = axes.find('c'); c != std::string::npos)
    select_labelled(source, dimensions[c].scale, letters, said);
  if (std::ranges::all_of(coordinates, is_index)) use_auxiliary(source, letters, coordinates);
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
