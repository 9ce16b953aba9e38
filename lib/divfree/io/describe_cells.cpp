#include "divfree/io/describe_cells.hpp"

#include <cmath>

#include "divfree/io/layouts/globe.hpp"
#include "divfree/metadata/cells.hpp"
#include "divfree/metadata/graticule.hpp"

namespace divfree {
namespace {

using layouts::Node;
using layouts::Source;

/// CF looks for a variable beside the one that names it, and then in the groups above. Another
/// input for the same times may also hold it.
Node find_variable(const Source& source, const Node& holder, const std::string& name) {
  for (Node group = holder.parent(); group && !name.empty(); group = group.parent()) {
    if (Node found = group / name; found.is_dataset()) return found;
    if (group.path().find_first_not_of('/') == std::string::npos) break;
  }
  for (const std::filesystem::path& file : source.scope.beside) {
    if (Node found = Node::open(file) / name; found.is_dataset()) return found;
  }
  return {};
}

class CellReader {
public:
  explicit CellReader(FieldSpec& spec) : spec_(spec), source_(spec.scope, spec.read) {}

  [[nodiscard]] bool has_field() const { return !source_.field.empty(); }

  void require_handled(const GeometrySpec& geometry) {
    const Node& field = source_.field[0];
    for (const auto& parts : {source_.field, source_.vector}) {
      for (const Node& part : parts) require_intensive(part.variable());
    }
    if (is_placed_by_user()) return;
    // A measure already counts only the water.
    const Node shares = find_variable(source_, field, wet_shares_name);
    if (shares && !named_measure(field.variable()))
      require_whole_cells(load(shares, 1).values, geometry.mask || geometry.solid);
    const std::string mapping = named_mapping(field.variable());
    // A sphere needs no map, and the user may have called the map flat.
    if (mapping.empty() || geometry.system) return;
    MappedField map{field.variable(),
                    find_variable(source_, field, mapping).text("grid_mapping_name"), 0,
                    variables_of(source_.vector), use() == StatedCells::Use::totals};
    const double metres = spec_.read.inferred.length.factor_to(Unit("m")).value_or(0);
    for (const NumberArray& line : *geometry.coords)
      map.span = std::max(map.span, std::abs(line.values.back() - line.values.front()) * metres);
    require_flat_map(map);
  }

  [[nodiscard]] StatedCells::Use use() const {
    using enum StatedCells::Use;
    if (spec_.read.quantity != Quantity::density) return differences;
    return spec_.read.flow.empty() ? totals : budgets;
  }

  NumberArray bounds_of(const std::string& name, double factor) {
    const Node coordinate = source_.find(name);
    const std::string bounds = coordinate.text("bounds");
    if (const Node found = find_variable(source_, coordinate, bounds)) return load(found, factor);
    if (NumberArray implied = implied_bounds(coordinate, factor); !implied.values.empty())
      return implied;
    return {.name = may_lack_cells() ? "" : bounds};
  }

  std::optional<CellMeasure> measure() {
    const Node& field = source_.field[0];
    const std::optional<MeasureName> named = named_measure(field.variable());
    if (!named) return std::nullopt;
    const Node found = find_variable(source_, field, named->name);
    // Climate archives keep the areas in a file of their own, and a sphere has its own.
    const bool is_implied = layouts::is_on_sphere(spec_.read) && !named->is_volume;
    if (!found && (may_lack_cells() || is_implied)) return std::nullopt;
    if (!found) refuse_absent_measure(field.variable(), named->name);
    const std::string axes = axes_of(found);
    const double factor =
        measure_factor(found.variable(), named->is_volume, spec_.read.inferred.length);
    return CellMeasure{load(found, factor), axes, named->is_volume};
  }

private:
  /// On the sphere, the bounds may follow from a list of edges, or from Gaussian weights.
  NumberArray implied_bounds(const Node& coordinate, double factor) {
    if (!layouts::is_on_sphere(spec_.read) || coordinate.rank() != 1) return {};
    const Index count = coordinate.size();
    const Node edges = find_variable(source_, coordinate, coordinate.text("edges"));
    if (edges.shape() == std::vector{count + 1}) {
      NumberArray bounds = load(edges, factor);
      bounds.values = bounds_from_edges(bounds.values);
      bounds.shape = {count, 2};
      return bounds;
    }
    if (sphere_letter(coordinate.variable()) != 'y') return {};
    for (const Node& weights : source_.arrays_in(coordinate.parent())) {
      if (weights.shape() != coordinate.shape() || !is_gaussian_weights(weights.variable()))
        continue;
      std::vector<double> latitudes = coordinate.line();
      for (double& latitude : latitudes) latitude *= factor;
      NumberArray bounds = load(weights, 1);
      bounds.values = bounds_from_weights(latitudes, bounds.values);
      bounds.shape = {count, 2};
      return bounds;
    }
    return {};
  }

  /// Whether the user has said where the points are, in this run or in an earlier one.
  [[nodiscard]] bool is_placed_by_user() const {
    const auto is_users = [](const auto& setting) {
      return setting.is_given() || setting.source == record_source;
    };
    const ReadOptions& read = spec_.read;
    return is_users(read.coords) || is_users(read.geometry.spacing) || is_users(read.points) ||
           is_users(read.mesh);
  }

  /// Whether bounds or a measure that the file names may be absent. An excerpt leaves out those of
  /// other files, and its record has the coordinates even if the user never named them.
  [[nodiscard]] bool may_lack_cells() const {
    const ReadOptions& read = spec_.read;
    return is_placed_by_user() &&
           !(read.recalled.first_frame && read.coords.source == record_source);
  }

  NumberArray load(const Node& node, double factor) {
    constexpr Index most_values = Index{1} << 30;
    const bool is_elsewhere = !std::filesystem::equivalent(node.file(), spec_.scope.file) &&
                              !(source_.root / node.path());
    SmallArray array = read_small_array(
        spec_.scope, (is_elsewhere ? node.file().string() + ':' : "") + node.path(),
        "a CF attribute", most_values);
    spec_.note_coordinates(array);
    for (double& value : array.values) value *= factor;
    array.factor = factor;
    array.name = source_.name_of(node);
    return static_cast<NumberArray&&>(array);
  }

  /// A measure shares the field's dimensions. Without names for those, it has the field's last axes
  /// of space.
  [[nodiscard]] std::string axes_of(const Node& measure) const {
    const Node& field = source_.field[0];
    const std::string& known = spec_.field.arrays[0].axes;
    const std::string& space = spec_.field.space;
    const std::vector<Index> shape = measure.shape();
    std::string axes(shape.size(), '1');
    for (unsigned a = 0; a < shape.size(); ++a) {
      const std::vector<Node> scales = measure.scales(a);
      if (const std::size_t from_end = shape.size() - a; scales.empty() && from_end <= space.size())
        axes[a] = space[space.size() - from_end];
      for (unsigned b = 0; b < known.size() && !scales.empty(); ++b) {
        if (field.scales(b) == scales) axes[a] = known[b];
      }
      if (shape[a] > 1 && space.find(axes[a]) == std::string::npos)
        refuse_changing_measure(measure.variable());
    }
    return axes;
  }

  FieldSpec& spec_;
  Source source_;
};

}  // namespace

GeometrySpec with_stated_cells(FieldSpec& spec, GeometrySpec geometry) {
  CellReader reader(spec);
  if (!reader.has_field()) return geometry;
  reader.require_handled(geometry);
  StatedCells& cells = geometry.stated_cells;
  for (std::size_t k = 0; k < geometry.coords->size(); ++k)
    cells.bounds.push_back(
        reader.bounds_of(spec.read.coords->at(k), geometry.coords->at(k).factor));
  cells.measure = reader.measure();
  cells.use = reader.use();
  return geometry;
}

}  // namespace divfree
