// ROMS and CROCO: a C grid whose outermost cells lie beyond the boundary, so that only the faces
// between the cells are stored. The widths of the cells are 1/pm and 1/pn.

#include <algorithm>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/io/layouts/sgrid.hpp"

namespace divfree::layouts {
namespace {

/// ROMS's names for what belongs to one horizontal axis.
struct Direction {
  char letter;
  const char *prefix, *cells, *faces, *inverse_widths, *face_positions;
};
constexpr std::array directions{Direction{'x', "xi_", "xi_rho", "xi_u", "pm", "x_u"},
                                Direction{'y', "eta_", "eta_rho", "eta_v", "pn", "y_v"}};

/// Values that differ by less than this part are the same but for rounding.
constexpr double rounding = 1e-6;

Node dimension(const Node& dataset, std::string_view prefix) {
  for (int a = 0; a < dataset.rank(); ++a) {
    const std::vector<Node> scales = dataset.scales(a);
    if (!scales.empty() && scales[0].name().starts_with(prefix)) return scales[0];
  }
  return {};
}

bool is_staggered(const Source& source) {
  const std::vector<Node>& parts = source.vector;
  return parts.size() > 1 && dimension(parts[0], "xi_u") && dimension(parts[1], "eta_v");
}

bool recognises(const Source& source) {
  if (source.field.empty()) return source.group / "xi_u" && source.group / "eta_v";
  const Node& field = source.field[0];
  return is_staggered(source) || (dimension(field, "xi_rho") && dimension(field, "eta_rho"));
}

std::string find_field(const Source& source) {
  const Node& group = source.group;
  // ROMS's h is the depth of the sea, and its rho an anomaly.
  if (source.asked.quantity == Quantity::density) return {};
  if (source.asked.quantity == Quantity::flow) {
    if (group / "u" && group / "v") return "u,v";
    if (group / "ubar" && group / "vbar") return "ubar,vbar";
  }
  return find_plain_field(source);
}

/// The letters of the field's axes, with n for any levels.
std::string find_axes(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  std::string axes;
  for (int a = 0; a < field.rank(); ++a) {
    const std::vector<Node> scales = field.scales(a);
    const Node scale = scales.empty() ? Node() : scales[0];
    const std::string name = scale.name();
    axes += name.starts_with("xi_")                             ? 'x'
            : name.starts_with("eta_")                          ? 'y'
            : name.ends_with("time") || letter_of(scale) == 't' ? 't'
                                                                : 'n';
    if (axes.back() == 't' && !is_placeholder(scale)) said.time = source.name_of(scale);
  }
  return axes;
}

/// A file that was cut out of a larger one may have other numbers of faces than ROMS writes.
void find_staggering(const Source& source, ReadOptions& said) {
  const bool on_faces = is_staggered(source);
  said.geometry.location = on_faces ? Location::faces : Location::centres;
  Crop crop;
  StoredFaces stored;
  for (std::size_t k = 0; k < directions.size(); ++k) {
    const Direction& along = directions.at(k);
    const std::string letter{along.letter};
    const Node cells = dimension(on_faces ? source.vector[1 - k] : source.field[0], along.prefix);
    const Node faces = source.field[0].parent() / along.faces;
    const std::string padding = sgrid_padding(source, cells);
    if (faces ? faces.size() < cells.size() : padding == "both") crop[letter] = 1;
    if (!on_faces || faces.size() != cells.size()) continue;
    if (padding == "low" || padding == "high") {
      stored[letter] = padding == "low" ? Faces::high : Faces::low;
    } else if (!source.asked.geometry.faces) {
      refuse(
          "{0} has as many faces as {1} has cells, where ROMS writes one fewer. Pass --faces "
          "{2}=high if both were cut out from the same index on, or else {2}=low",
          along.faces, cells.name(), letter);
    }
  }
  said.geometry.crop = crop;
  said.geometry.faces = stored;
}

/// An array over (eta, xi), without values if the file lacks it.
NumberArray read_plane(const Source& source, const std::string& name) {
  const Node node = source.field[0].parent() / name;
  if (!node.has_numbers() || node.rank() != 2) return {};
  return read_small_array(source.scope, source.name_of(node), "ROMS", Index{1} << 30);
}

/// By what part the largest value exceeds the least.
double variation(const NumberArray& array) {
  if (array.values.empty()) return 0;
  const auto [least, most] = std::ranges::minmax(array.values);
  return (most - least) / std::abs(least);
}

double mean_inverse(const NumberArray& array) {
  double sum = 0;
  for (const double value : array.values) sum += 1 / value;
  return sum / static_cast<double>(array.values.size());
}

/// Whether the faces lie on straight lines, as far apart as the cells are wide.
bool is_rectilinear(const Source& source, const Direction& along) {
  const NumberArray inverse = read_plane(source, along.inverse_widths);
  NumberArray faces = read_plane(source, along.face_positions);
  if (!reduce_to_line(faces)) return false;
  const bool is_x = along.letter == 'x';
  const Index cells = inverse.shape[is_x ? 1 : 0];
  if (std::ssize(faces.values) != cells - 1) return false;
  for (Index k = 0; k < std::ssize(inverse.values); ++k) {
    const Index i = is_x ? k % cells : k / inverse.shape[1];
    if (i == 0 || i == cells - 1) continue;
    if (!(std::abs((faces.values[i] - faces.values[i - 1]) * inverse.values[k] - 1) < 1e-4))
      return false;
  }
  return true;
}

/// What the file says that cannot be honoured, and the options by which the user may set it aside.
struct Objections {
  std::vector<std::string> facts, meanings, options;

  void add(std::string fact, std::string meaning, std::string option) {
    facts.push_back(std::move(fact));
    meanings.push_back(std::move(meaning));
    options.push_back(std::move(option));
  }
};

void find_geometry(const Source& source, ReadOptions& said, Objections& objections) {
  const NumberArray pm = read_plane(source, "pm");
  const NumberArray pn = read_plane(source, "pn");
  if (pm.values.empty() || pn.values.empty()) return;
  const std::vector<double> steps{mean_inverse(pm), mean_inverse(pn)};
  const double most = std::max(variation(pm), variation(pn));
  if (most < rounding) {
    said.geometry.spacing = steps;
    return;
  }
  if (is_rectilinear(source, directions[0]) && is_rectilinear(source, directions[1])) {
    const Node home = source.field[0].parent();
    said.coords = source.each_name_of({home / "x_u", home / "y_v"});
    return;
  }
  const std::string fact =
      fmt::format("the grid is curvilinear, with pm and pn that vary by up to {:.2g}%", 100 * most);
  constexpr double flat_enough = 0.05;
  if (source.asked.has_geometry()) {
    said.inferred.advice.push_back(fact + ", and is taken as flat");
  } else if (most < flat_enough) {
    objections.add(fact, "take the grid as flat",
                   fmt::format("--spacing {:.6g}", fmt::join(steps, ",")));
  } else {
    refuse("{}. Interpolate the data to a Cartesian grid or a mesh, with Cartesian components",
           fact);
  }
}

void inspect_levels(const Source& source, const std::string& axes, Objections& objections) {
  const ReadOptions& asked = source.asked;
  const Node levels = dimension(source.field[0], "s_");
  const bool is_settled =
      asked.axes && (asked.axes->find('z') == std::string::npos || asked.coords);
  if (levels.size() <= 1 || is_settled) return;
  objections.add(fmt::format("the levels {} follow the terrain, and are no heights", levels.name()),
                 "take each level by itself as a 2-D field", "--axes " + listed(axes));
}

/// What is conserved is the flow times the depth of the water.
void inspect_depth(const Source& source, ReadOptions& said, Objections& objections) {
  const ReadOptions& asked = source.asked;
  if (source.field != source.vector || !asked.lacks_density) return;
  if (source.field[0].parent() / "zeta") {
    said.inferred.advice.emplace_back(
        "the free surface zeta is not used. Where it rises or falls, the true flow diverges");
  }
  if (variation(read_plane(source, "h")) < rounding) return;
  const std::string fact = "the depth h varies, so the velocity alone is not divergence-free";
  if (asked.geometry.spacing) {
    said.inferred.advice.push_back(fact + ". --density h conserves the transport instead");
  } else {
    objections.add(fact, "conserve the transport under a rigid lid", "--density h");
  }
}

void describe(const Source& source, ReadOptions& said) {
  const std::string axes = find_axes(source, said);
  said.axes = axes;
  find_staggering(source, said);
  Objections objections;
  inspect_levels(source, axes, objections);
  find_geometry(source, said, objections);
  inspect_depth(source, said, objections);
  if (!objections.facts.empty()) {
    refuse("in this ROMS file, {}. Pass {} to {}", fmt::join(objections.facts, "; and "),
           fmt::join(objections.options, " "), fmt::join(objections.meanings, ", and to "));
  }
  const NumberArray water = read_plane(source, "mask_rho");
  if (std::ranges::count(water.values, 0) > 0 && !source.asked.mask)
    said.solid = water.name + "<0.5";
}

const Registration roms(
    {.name = "ROMS", .recognises = recognises, .find_field = find_field, .describe = describe});

}  // namespace
}  // namespace divfree::layouts
