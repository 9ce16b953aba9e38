// Python's keywords fill a GeometrySpec here, and the core resolves it.

#include "geometry.hpp"

#include <map>
#include <memory>
#include <variant>

#include "array_transfer.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/resolve.hpp"
#include "divfree/operators/choose_scheme.hpp"

namespace divfree::python {
namespace {

using Doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
/// Text such as "x=periodic", or a dict.
using Assignments = std::variant<std::string, std::map<std::string, std::string>>;

NumberArray make_numbers(const Doubles& values, NumberType type, const std::string& name) {
  NumberArray array{
      .values = {values.data(), values.data() + values.size()}, .type = type, .name = name};
  for (std::size_t a = 0; a < values.ndim(); ++a)
    array.shape.push_back(static_cast<Index>(values.shape(a)));
  return array;
}

template <class Value>
std::map<std::string, Value> parse_entries(
    const Assignments& given, std::map<std::string, Value> (*parse_text)(std::string_view),
    Value (*parse_value)(std::string_view)) {
  if (const auto* text = std::get_if<std::string>(&given)) return parse_text(*text);
  std::map<std::string, Value> entries;
  for (const auto& [key, value] : std::get<1>(given)) entries[key] = parse_value(value);
  return entries;
}

/// These two make the Python method that sets a member of the spec. The second one's method parses
/// the value from text.
template <class Value>
auto setter(Setting<Value> GeometrySpec::*member) {
  return [member](GeometrySpec& spec, Value value) { spec.*member = std::move(value); };
}
template <class Value>
auto setter(Setting<Value> GeometrySpec::*member, Value (*parse)(std::string_view)) {
  return
      [member, parse](GeometrySpec& spec, const std::string& text) { spec.*member = parse(text); };
}

void bind_spec(nb::module_& module) {
  nb::enum_<NumberType>(module, "NumberType")
      .value("integer", NumberType::integer)
      .value("float16", NumberType::float16)
      .value("float32", NumberType::float32)
      .value("float64", NumberType::float64);
  nb::class_<NumberArray>(module, "NumberArray").def_static("of", make_numbers);

  using Spec = GeometrySpec;
  nb::class_<Spec>(module, "GeometrySpec")
      .def(nb::init<>())
      .def("set_spacing", setter(&Spec::spacing))
      .def("set_origin", setter(&Spec::origin))
      .def("set_coords", setter(&Spec::coords))
      .def("set_points", setter(&Spec::points))
      .def("set_cells",
           [](Spec& spec, NumberArray cells) { spec.cells = CellTable::of(std::move(cells)); })
      .def("set_shape", setter(&Spec::shape))
      .def("set_tags", setter(&Spec::tags))
      .def("add_tag",
           [](Spec& spec, const std::string& name, std::vector<std::vector<Index>> faces,
              std::vector<Index> nodes) {
             spec.named_tags.push_back({{name}, std::move(faces), std::move(nodes)});
           })
      .def("set_geometry", setter(&Spec::system, parse_coordinate_system))
      .def("set_radial", setter(&Spec::radial, parse_radial))
      .def("set_planet_radius", setter(&Spec::planet_radius))
      .def("set_location", setter(&Spec::location, parse_location))
      .def("set_faces", setter(&Spec::faces, parse_stored_faces))
      .def("set_crop", setter(&Spec::crop, parse_crop))
      .def("set_face_coords", setter(&Spec::face_coords))
      .def("set_scheme", setter(&Spec::scheme, parse_scheme))
      .def("set_ends", setter(&Spec::ends, parse_ends))
      .def("set_surface", setter(&Spec::surface, parse_surface))
      .def("set_bc",
           [](Spec& spec, const Assignments& kinds) {
             spec.bc = parse_entries(kinds, parse_side_kinds, parse_side);
           })
      .def("set_endpoint",
           [](Spec& spec, const Assignments& ends) {
             spec.endpoint = parse_entries(ends, parse_endpoints, parse_endpoint);
           })
      .def("add_mask", [](Spec& spec) { spec.mask = Threshold(); })
      .def("add_solid",
           [](Spec& spec, bool is_distance) {
             spec.solid = is_distance ? Threshold{Threshold::Relation::less, 0} : Threshold();
           })
      .def_rw("allows_fixed_mask_edge", &Spec::allows_fixed_mask_edge);
}

/// `shapes` and `labels` have an entry for each component, in the user's order.
Resolution resolve_field(const GeometrySpec& spec, FieldKind kind, const std::string& space,
                         const std::vector<Shape>& shapes, const std::vector<std::string>& labels) {
  FieldShape field{.kind = kind, .space = space};
  for (std::size_t c = 0; c < shapes.size(); ++c)
    field.components.push_back({shapes[c], labels.at(c)});
  Resolution resolution = resolve(spec, field);
  if (kind == FieldKind::vector) static_cast<void>(choose_scheme(resolution.geometry, spec));
  return resolution;
}

/// How many steps each axis of a grid spans, in x, y, z order. There is no answer if that depends
/// on a location that is not known.
std::optional<std::vector<Index>> steps_along_axes(const Resolution& found) {
  const Grid& grid = found.geometry.grid;
  std::vector<Index> steps;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    if (!axis.is_periodic() && !found.geometry.location_known) return std::nullopt;
    const bool has_both_ends =
        axis.is_periodic() ? axis.repeated_end : grid.location == Location::nodes;
    steps.push_back(axis.size() - (has_both_ends ? 1 : 0));
  }
  return steps;
}

Geometry make_geometry(const Resolution& resolution, const std::optional<Input>& mask,
                       const std::optional<Input>& solid) {
  Geometry geometry(Comm::self(), resolution.geometry);
  const auto slab = [](const std::optional<Input>& array) {
    return array ? std::make_unique<Slab>(slab_of(*array)) : nullptr;
  };
  geometry.use_obstacles(slab(mask).get(), slab(solid).get());
  return geometry;
}

void write_volumes(const Geometry& geometry, const Component<double>& result) {
  Field volumes;
  volumes.emplace_back(Comm::self(), geometry.resolved().scalar_shape()).assign(geometry.volumes());
  // The nodes of a column share its volume, which is what the transpose does.
  ArrayTransfer(geometry).write(volumes, {}, {result}, {}, true);
}

}  // namespace

void bind_geometry(nb::module_& module) {
  bind_spec(module);
  nb::enum_<FieldKind>(module, "FieldKind")
      .value("vector", FieldKind::vector)
      .value("scalar", FieldKind::scalar)
      .value("potential", FieldKind::potential)
      .value("any", FieldKind::any);

  nb::class_<Halo>(module, "Halo")
      .def("kept",
           [](const Halo& halo, int axis, Index extent) {
             const Range kept = halo.axes.at(axis).kept(extent);
             return std::array{kept.begin, kept.end};
           })
      .def("sources", [](const Halo& halo, int axis,
                         Index extent) { return halo.axes.at(axis).sources(extent); })
      .def("around", &Halo::around)
      .def("round_field", [](const Halo& halo, const std::vector<Shape>& shapes) {
        return halo.round_field(shapes);
      });

  nb::class_<Resolution>(module, "Resolution")
      .def_ro("space", &Resolution::space)
      .def_ro("unflattened", &Resolution::unflattened)
      .def_ro("reversed", &Resolution::reversed)
      .def_ro("is_vector", &Resolution::is_vector)
      .def_ro("third_component", &Resolution::third_component)
      .def_ro("advice", &Resolution::advice)
      .def_prop_ro("halo",
                   [](const Resolution& found) {
                     const Halo halo = found.geometry.halo.wrapped_like(found.geometry.grid);
                     return halo ? std::optional(halo) : std::nullopt;
                   })
      .def_prop_ro("scalar_shape",
                   [](const Resolution& found) { return found.geometry.scalar_shape(); })
      .def_prop_ro("steps", steps_along_axes)
      .def_prop_ro("xyz_order", [](const Resolution& found) { return found.geometry.xyz_order(); })
      .def_prop_ro("third_may_vary",
                   [](const Resolution& found) { return found.geometry.keeps_third_component(); });
  module.def("staggering_of",
             [](const std::vector<double>& centres, const std::vector<double>& faces,
                double shift) { return std::string(name(staggering_of(centres, faces, shift))); });
  module.def("resolve", resolve_field, Turn());

  nb::class_<Geometry>(module, "Geometry")
      .def_static("of", make_geometry, nb::arg(), nb::arg().none(), nb::arg().none(), Turn())
      .def("has_side",
           [](const Geometry& geometry, const std::string& kind) {
             return geometry.resolved().has_side(parse_side(kind));
           })
      .def("volumes", write_volumes, Turn());
}

}  // namespace divfree::python
