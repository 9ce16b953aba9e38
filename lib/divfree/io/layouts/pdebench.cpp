// PDEBench's three ways of saving: incompressible flow, merged runs, and a group for each sample.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

/// Velocities were solved for on faces, in a box of unit cells, and averaged to the centres.
void describe_incompressible(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  said.axes = axes_for(field, field.name() == "force" ? "nxyc" : "ntxyc");
  said.geometry.spacing = std::vector{1.0};
  said.geometry.location = Location::centres;
  const std::string config = source.root.text("config");
  const std::size_t at = std::min(config.find("velocity_extrapolation"), config.size());
  const std::string sides = config.substr(at, config.find('\n', at) - at);
  if (sides.empty() || sides.find("ZERO") != std::string::npos)
    said.geometry.bc = SideKinds{{"", Side::wall}};
  if (sides.find("PERIODIC") != std::string::npos)
    said.geometry.bc = SideKinds{{"", Side::periodic}};
  if (source.has_vector() && !source.asked.mask && !source.asked.solid)
    said.geometry.scheme = Scheme::box;

  const Node times = source.root / "t";
  said.time = source.name_of(times);
  const double latest = source.root.number("latestIndex", -1);
  if (times.rank() != 2 || !(latest >= 0 && latest + 1 < static_cast<double>(times.shape()[1])))
    return;
  const Index written = static_cast<Index>(latest) + 1;
  said.inferred.written_times = written;
  said.time.reset();
  const std::vector<double> row = times.line(1);
  if (written > 1 && row.size() > 1 && row[1] > row[0]) said.dt = row[1] - row[0];
}

const Registration incompressible(
    {.name = "PDEBench",
     .recognises =
         [](const Source& source) {
           return (source.root / "velocity").rank() == 5 &&
                  (source.root.has("latestIndex") ||
                   (source.root / "particles" && source.root / "force"));
         },
     .find_field =
         [](const Source& source) {
           const Quantity quantity = source.asked.quantity;
           if (quantity == Quantity::density) return source.name_of(source.root / "particles");
           return std::string(quantity == Quantity::flow || quantity == Quantity::any ? "velocity"
                                                                                      : "");
         },
     .describe = describe_incompressible});

void describe_merged(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  std::string letters;
  std::vector<Node> coordinates;
  for (const char letter : {'x', 'y', 'z'}) {
    const Node line = source.root / (letter + std::string("-coordinate"));
    if (!line || std::ssize(letters) + 2 == field.rank()) break;
    letters += letter;
    coordinates.push_back(line);
  }
  said.axes = axes_for(field, "nt" + letters + 'c');
  said.coords = source.each_name_of(coordinates);
  said.geometry.location = Location::centres;
  // There is one time more than there are frames.
  const Node times = source.root / "t-coordinate";
  if (said.axes && times.size() >= field.shape()[1])
    said.time = fmt::format("t-coordinate[c=0:{}]", field.shape()[1]);
}

const Registration merged(
    {.name = "PDEBench",
     .recognises = [](const Source& source) { return bool(source.root / "x-coordinate"); },
     .find_field =
         [](const Source& source) {
           return source.names_of(
               find_quantity(source.arrays_in(source.root), source.asked.quantity));
         },
     .describe = describe_merged});

bool is_sample(const Node& group) { return group / "data" && group / "grid/x"; }

std::string find_sample_field(const Source& source) {
  if (source.asked.quantity == Quantity::flow) {
    refuse(
        "in this PDEBench layout, the channels of 'data' are a water height or chemical species. "
        "If "
        "yours are a velocity, pass {} data",
        source.asked.field_option);
  }
  return "data";
}

void describe_sample(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  const Node x = source.group / "grid/x";
  const Node y = source.group / "grid/y";
  const std::vector<Index> shape = field.shape();
  std::string letters = "x";
  if (y && shape.size() > 2) {
    // Shallow water is stored x first, and diffusion-reaction, with its two channels, y first.
    const bool is_x_first = x.size() == y.size() ? shape.back() != 2 : shape[1] == x.size();
    letters = is_x_first ? "xy" : "yx";
  }
  said.axes = axes_for(field, 't' + letters + 'c');
  std::vector<std::string> coords{"grid/x"};
  if (y) coords.emplace_back("grid/y");
  said.coords = coords;
  said.time = source.name_of(source.group / "grid/t");
  said.geometry.location = Location::centres;
}

const Registration samples(
    {.name = "PDEBench",
     .recognises =
         [](const Source& source) {
           return is_sample(source.group) || (source.group == source.root &&
                                              source.asked.field.find('/') == std::string::npos &&
                                              is_sample(source.root / "0000"));
         },
     .find_field = find_sample_field,
     .describe = describe_sample,
     .find_groups = [](const Source& source) { return is_sample(source.group) ? "" : "[0-9]*"; }});

}  // namespace
}  // namespace divfree::layouts
