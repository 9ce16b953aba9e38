#include "divfree/io/infer.hpp"

#include "divfree/base/option_text.hpp"
#include "divfree/io/hdf5/dataset.hpp"
#include "divfree/io/layouts/axisymmetric.hpp"
#include "divfree/io/layouts/globe.hpp"
#include "divfree/io/layouts/staggering.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

using namespace layouts;

std::string only_space(std::string axes) {
  std::erase_if(axes, [](char letter) { return letter < 'x'; });
  return axes;
}

/// The axes that are stored against their components, as a depth is. A user's --spacing gives only
/// the sizes of the steps.
std::string descending_axes(const Source& source, const ReadOptions& said) {
  std::string letters = only_space(*said.axes);
  std::ranges::sort(letters);
  std::string descending;
  for (std::size_t k = 0; k < letters.size() && said.coords->size() == letters.size(); ++k) {
    const Node coordinate = source.find((*said.coords)[k]);
    std::vector<double> line = coordinate.rank() == 1 ? coordinate.line() : std::vector<double>();
    if (orientation(source, coordinate) < 0) std::ranges::reverse(line);
    if (line.size() > 1 && std::ranges::adjacent_find(line, std::less_equal()) == line.end())
      descending += letters[k];
  }
  return descending;
}

/// A spatial axis of length 1 becomes the axis 1, and its step or coordinate goes.
void drop_flat_axes(const Node& field, ReadOptions& read) {
  std::string axes = *read.axes;
  const std::vector<Index> shape = field.shape();
  for (std::size_t a = 0; a < axes.size() && axes.size() == shape.size(); ++a) {
    const std::string space = only_space(axes);
    if (axes[a] < 'x' || shape[a] > 1 || space.size() <= (read.allows_line ? 1 : 2)) continue;
    const auto drop_entry = [&](auto& list) {
      auto entries = *list;
      if (entries.size() != space.size()) return;
      entries.erase(entries.begin() +
                    std::ranges::count_if(space, [&](char letter) { return letter < axes[a]; }));
      list = entries;
    };
    drop_entry(read.coords);
    drop_entry(read.face_coords);
    drop_entry(read.geometry.spacing);
    drop_entry(read.geometry.origin);
    axes[a] = '1';
    read.axes = axes;
  }
}

/// Refuses a component that was declared and never written, rather than leave it out in silence.
void require_written(const Source& source) {
  std::vector<Node> written = source.field;
  const auto unwritten =
      std::stable_partition(written.begin(), written.end(), [](const Node& part) {
        const std::vector<double> values = part.line();
        return part.has("_FillValue") ||
               std::ranges::count(values, netcdf_fill) < std::ssize(values);
      });
  if (unwritten == written.end()) return;
  const std::string path = unwritten->path();
  written.erase(unwritten, written.end());
  refuse("{} was never written: it reads as netCDF's fill value, {:.3g}. {}", path, netcdf_fill,
         written.size() < 2
             ? "Name a field that was"
             : fmt::format("Name the components that were, with {} {}", source.asked.field_option,
                           shell_word(source.names_of(written))));
}

void advise_on_density(const Source& source, ReadOptions& options) {
  const Quantity quantity = options.quantity;
  if (!options.is_field_from_layout() || !options.flow.empty() ||
      (quantity != Quantity::flow && quantity != Quantity::density))
    return;
  ReadOptions other = source.asked;
  other.field.clear();
  other.quantity = quantity == Quantity::flow ? Quantity::density : Quantity::flow;
  try {
    other = infer_field(source.scope, other);
  } catch (const Error&) {
    return;  // The file has no such field that can be used.
  }
  if (other.field.empty() || other.field == source.asked.field || is_magnetic(source.field[0]))
    return;
  const std::string name = shell_word(other.field);
  const std::string plain = plain_name(other.field);
  if (quantity == Quantity::density) {
    if (has_only_totals(source)) return;
    options.inferred.advice.push_back(
        fmt::format("if mass crosses the sides, add the flow, as in --velocity {}", name));
  } else if (options.lacks_density &&
             (plain.ends_with("density") || plain.ends_with("rho") || plain.ends_with("height"))) {
    options.inferred.advice.push_back(
        fmt::format("the file also holds {}. A compressible flow is not divergence-free: --density "
                    "{} asks for continuity instead",
                    other.field, name));
  }
}

}  // namespace

std::string infer_groups(const Scope& scope, const ReadOptions& options) {
  const Source source(scope, options);
  const Layout& layout = layout_of(source);
  return layout.find_groups && source.field.empty() ? layout.find_groups(source) : "";
}

ReadOptions infer_field(const Scope& scope, ReadOptions options) {
  if (!options.field.empty()) return options;
  const Source source(scope, options);
  const Layout& layout = layout_of(source);
  options.field = layout.find_field(source);
  if (options.field.empty()) return options;
  options.inferred.layout = options.field_source = layout.name;
  if (std::vector<std::string> parts = split_list(options.field); parts.size() == 3) {
    // A level of the atmosphere has only the horizontal wind.
    ReadOptions trial = options;
    recognise_sphere(scope, trial);
    parts.pop_back();
    if (is_on_sphere(trial)) options.field = listed(parts);
  }
  return options;
}

ReadOptions infer_reading(const Scope& scope, ReadOptions options) {
  recognise_sphere(scope, options);
  recognise_axisymmetry(scope, options);
  const ReadOptions asked = options;
  const Source source(scope, asked);
  if (source.field.empty()) return options;
  for (const std::string& name : *asked.coords) {
    if (const Node coordinate = source.find(name)) require_straight(source, coordinate);
  }
  const Layout& layout = layout_of(source);
  ReadOptions said;
  layout.describe(source, said);
  if (is_on_sphere(asked)) describe_planet(source, said);
  if (asked.is_field_from_layout()) require_written(source);
  if (asked.geometry.spacing) options.geometry.descending = descending_axes(source, said);
  options.inferred = said.inferred;
  options.inferred.layout = layout.name;
  if (asked.axes) options.inferred.guess = asked.inferred.guess;
  fill_in(options, said, layout.name);
  if (!said.field.empty()) options.field = said.field;  // The layout has selected its channels.
  drop_flat_axes(source.field[0], options);
  settle_radius(source, options);
  reconcile_units(source, options);
  advise_on_density(source, options);
  return options;
}

std::string find_usual_name(const Scope& scope, std::initializer_list<std::string_view> names) {
  const ReadOptions nothing;
  const Source source(scope, nothing);
  return source.name_of(find_named(source.arrays_in(source.group), names));
}

std::string starting_options(const Scope& scope, const ReadOptions& options) {
  ReadOptions start = options;
  try {
    start = infer_field(scope, start);
  } catch (const Error&) {
    start.field.clear();  // The caller is already reporting the same fault.
  }
  if (start.field.empty() || start.field.find("%T") != std::string::npos)
    start.field = largest_dataset(scope.file);
  const Source source(scope, start);
  if (source.field.empty()) return options.field_option + " NAME";
  std::string text = fmt::format("{} {}", options.field_option, shell_word(start.field));
  if (!start.has_geometry()) start.geometry.spacing = std::vector{1.0};
  ReadOptions said;
  try {
    layout_of(source).describe(source, said);
  } catch (const Error&) {
    said = {};
  }
  std::string axes = options.axes.value_or(*said.axes);
  if (axes.empty()) {
    const bool has_channels = options.kind == FieldKind::vector && source.field.size() == 1;
    const std::size_t rank = source.field[0].rank();
    const std::string most =
        std::string(has_channels ? "ntcxy" : "ntxy") + (rank > (has_channels ? 5 : 4) ? "z" : "");
    axes = most.substr(most.size() - std::min(rank, most.size()));
  }
  text += " --axes " + shell_word(listed(axes));
  if (options.has_geometry() || said.mesh) return text;
  return text + (said.coords ? " --coords " + shell_word(listed(*said.coords)) : " --spacing DX");
}

}  // namespace divfree
