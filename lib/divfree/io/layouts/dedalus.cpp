// Dedalus: fields in /tasks, whose labelled axes lead to coordinates in /scales.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  // A virtual dataset whose parts are missing is empty. It is chosen all the same, so that
  // `describe` can tell the user.
  const std::vector<Node> tasks = (source.root / "tasks").children();
  const auto is_empty = [](const Node& task) { return task.size() == 0; };
  if (!tasks.empty() && std::ranges::all_of(tasks, is_empty)) return source.name_of(tasks[0]);
  return source.names_of(find_quantity(tasks, source.asked.quantity));
}

void describe(const Source& source, ReadOptions& said) {
  const Node& field = source.field[0];
  if (field.size() == 0) {
    refuse(
        "{} holds no writes. If it is a virtual dataset, its parts are missing: put the folder of "
        "the same name beside '{}'",
        field.path(), source.scope.file.string());
  }
  const std::vector<std::string> labels = field.texts("DIMENSION_LABELS");
  const std::vector<double> in_grid_space = field.numbers("grid_space");
  const auto is_wavenumber = [](const std::string& label) {
    return label.size() > 1 && (label[0] == 'k' || label[0] == 'T');
  };
  if (std::ranges::count(in_grid_space, 0) > 0 || std::ranges::any_of(labels, is_wavenumber)) {
    refuse("{} holds spectral coefficients, not values on a grid. Save the task with layout='g'",
           field.path());
  }
  if (std::ssize(labels) != field.rank()) return;
  std::string axes;
  std::string letters;
  std::vector<Node> coordinates;
  for (unsigned a = 0; a < labels.size(); ++a) {
    const char letter = labels[a].empty()         ? 'c'
                        : labels[a] == "constant" ? '1'
                                                  : axis_letter(labels[a]);
    if (is_angle(labels[a]) || is_one_of(labels[a], {"r", "phi"}))
      refuse_curved(fmt::format("{} has the axis {}", field.path(), labels[a]));
    const std::vector<Node> scales = field.scales(a);
    if (letter == 0 || (letter >= 'x' && scales.empty())) return;
    axes += letter;
    if (letter < 'x') continue;
    letters += letter;
    coordinates.push_back(scales[0]);
  }
  said.axes = axes;
  order_channels(source, letters, said);
  said.coords = source.each_name_of(in_xyz_order(letters, coordinates));
  said.time = source.name_of(source.root / "scales/sim_time");
  said.geometry.location = Location::nodes;
  said.geometry.endpoint = Endpoints{{"", Endpoint::distinct}};
}

const Registration dedalus({.name = "Dedalus",
                            .recognises =
                                [](const Source& source) {
                                  return source.root / "tasks" && source.root / "scales";
                                },
                            .find_field = find_field,
                            .describe = describe});

}  // namespace
}  // namespace divfree::layouts
