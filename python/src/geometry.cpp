#include "geometry.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "array_transfer.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/check/side_survey.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree::python {
namespace {

template <class Value>
using Table = nb::ndarray<const Value, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Geometry make_grid(const std::string& location, bool location_known, const std::vector<Axis>& axes,
                   const std::optional<std::string>& scheme, const std::optional<Input>& mask,
                   const std::optional<Input>& solid, bool is_distance, const std::string& surface,
                   const std::string& solid_kind, const std::string& mask_kind) {
  ResolvedGeometry resolved(Grid{parse_location(location), axes});
  resolved.location_known = location_known;
  resolved.scheme = scheme ? parse_scheme(*scheme) : default_scheme(resolved.grid, mask || solid);
  if (mask || solid) require_scheme_for_obstacles(*resolved.scheme);
  if (mask) resolved.mask.emplace();
  if (solid) resolved.solid = is_distance ? Threshold{Threshold::Relation::less, 0} : Threshold();
  resolved.mask_edge = parse_side(mask_kind);
  resolved.walls = {parse_surface(surface), parse_side(solid_kind), resolved.mask_edge};
  Geometry geometry(Comm::self(), resolved);
  const auto slab = [](const std::optional<Input>& array) {
    return array ? std::make_unique<Slab>(slab_of(*array)) : nullptr;
  };
  geometry.use_obstacles(slab(mask).get(), slab(solid).get());
  return geometry;
}

/// Rows of `cells` may be padded with −1.
Mesh mesh_of(int dimension, const Table<double>& points, const Table<Index>& cells) {
  Mesh mesh{.dimension = dimension, .points = std::vector<Point>(points.shape(0))};
  for (std::size_t p = 0; p < points.shape(0); ++p) {
    for (std::size_t a = 0; a < points.shape(1); ++a) mesh.points[p].at(a) = points(p, a);
  }
  for (std::size_t cell = 0; cell < cells.shape(0); ++cell) {
    std::span row(&cells(cell, 0), cells.shape(1));
    while (!row.empty() && row.back() == -1) row = row.first(row.size() - 1);
    const std::optional<CellType> type = cell_type(dimension, std::ssize(row));
    if (!type) {
      refuse("cell {} has {} nodes, which no cell in {}-D has. Give {} a row for each cell", cell,
             row.size(), dimension, Option{"cells"});
    }
    mesh.add_cell(*type, row);
  }
  return mesh;
}

/// A tag has faces or nodes.
Geometry make_mesh(int dimension, const Table<double>& points, const Table<Index>& cells,
                   const std::map<std::string, std::vector<std::vector<Index>>>& faces,
                   const std::map<std::string, std::vector<Index>>& nodes, bool on_nodes,
                   const std::map<std::string, std::string>& sides) {
  Mesh mesh = mesh_of(dimension, points, cells);
  for (const auto& [tag, members] : faces) mesh.tags.push_back({{tag}, members, {}});
  for (const auto& [tag, members] : nodes) mesh.tags.push_back({{tag}, {}, members});
  std::map<std::string, Side> kinds;
  for (const auto& [key, kind] : sides) kinds[key] = parse_side(kind);
  mesh = flatten_if_one_cell_thick(std::move(mesh));
  const Shape shape{on_nodes ? std::ssize(mesh.points) : mesh.cell_count(), 1, 1};
  const Location location = on_nodes ? Location::nodes : Location::centres;
  return {Comm::self(), ResolvedGeometry(std::make_shared<const MeshDomain>(
                            std::move(mesh), location, shape, kinds))};
}

void write_volumes(const Geometry& geometry, const Component<double>& result) {
  Field volumes;
  volumes.emplace_back(Comm::self(), geometry.resolved().scalar_shape()).assign(geometry.volumes());
  // The nodes of a column share its volume.
  ArrayTransfer(geometry).write(volumes, {}, {result}, {}, true);
}

/// For each axis: whether its ends repeat, whether they jump, and the leak through each side.
std::vector<std::tuple<bool, bool, std::array<double, 2>>> survey(const Geometry& geometry,
                                                                  const Inputs& u, bool is_vector,
                                                                  double precision) {
  const Grid& grid = geometry.domain()->grid();
  SideSurvey sides(grid.dimension(), precision);
  const auto shapes = is_vector ? grid.component_shapes() : std::vector(u.size(), grid.shape());
  for_each_frame(u.at(0),
                 [&](Frame frame) { sides.add(grid, field_of(u, frame, shapes), is_vector); });
  std::vector<std::tuple<bool, bool, std::array<double, 2>>> found;
  for (int a = 0; a < grid.dimension(); ++a) {
    found.emplace_back(sides.ends_repeat(a), sides.jumps_between_ends(a),
                       std::array{sides.leak(a, 0), sides.leak(a, 1)});
  }
  return found;
}

}  // namespace

void bind_geometry(nb::module_& module) {
  nb::enum_<Faces>(module, "Faces")
      .value("both", Faces::both)
      .value("low", Faces::low)
      .value("high", Faces::high);
  module.def("location",
             [](const std::string& text) { return std::string(name(parse_location(text))); });
  module.def("side", [](const std::string& text) { return std::string(name(parse_side(text))); });
  module.def(
      "is_one_cell_thick",
      [](const Table<double>& points, const Table<Index>& cells) {
        return flatten_if_one_cell_thick(mesh_of(3, points, cells)).extrusion != nullptr;
      },
      Turn());
  module.def("difference_weights", [](const std::vector<double>& places, int order) {
    return difference_weights(places, order);
  });

  nb::class_<Axis>(module, "Axis")
      .def_static("uniform", Axis::uniform)
      .def_static("from_points", Axis::from_points)
      .def_static("from_edges", Axis::from_edges)
      .def_prop_ro("direction", &Axis::direction)
      .def_prop_ro("points", &Axis::points)
      .def_prop_ro("is_uniform", &Axis::is_uniform)
      .def_prop_ro("is_periodic", &Axis::is_periodic)
      .def_prop_rw(
          "sides",
          [](const Axis& axis) {
            return std::array{std::string(name(axis.sides[0])), std::string(name(axis.sides[1]))};
          },
          [](Axis& axis, const std::array<std::string, 2>& kinds) {
            axis.sides = {parse_side(kinds[0]), parse_side(kinds[1])};
          })
      .def("set_ends",
           [](Axis& axis, const std::string& ends) { axis.ends.fill(parse_ends(ends)); })
      .def("opened", &Axis::opened)
      .def_rw("repeated_end", &Axis::repeated_end)
      .def_rw("faces", &Axis::faces);

  nb::class_<Geometry>(module, "Geometry")
      .def_static("grid", make_grid, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  Turn())
      .def_static("mesh", make_mesh, Turn())
      .def("advice",
           [](const Geometry& geometry) {
             return geometry.mesh() ? geometry.mesh()->advice : std::vector<std::string>();
           })
      .def("component_shapes",
           [](const Geometry& geometry) { return geometry.resolved().component_shapes(); })
      .def("volumes", write_volumes, Turn())
      .def("survey", survey, Turn());
}

}  // namespace divfree::python
