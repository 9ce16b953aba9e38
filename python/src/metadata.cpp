// What names and attributes mean, for arrays that carry them.

#include <map>

#include "divfree/geometry/geometry_spec.hpp"
#include "divfree/metadata/cells.hpp"
#include "divfree/metadata/coordinates.hpp"
#include "divfree/metadata/cylindrical.hpp"
#include "divfree/metadata/graticule.hpp"
#include "divfree/metadata/missing_values.hpp"
#include "divfree/metadata/reconcile.hpp"
#include "divfree/metadata/usual_names.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

using Numbers = std::vector<double>;

/// A function that returns an entry of the table, or an empty one.
template <class Value>
auto reader_of(std::map<std::string, Value> table) {
  return [table = std::move(table)](const std::string& key) {
    const auto found = table.find(key);
    return found == table.end() ? Value() : found->second;
  };
}

std::string text_of(char letter) { return letter == 0 ? "" : std::string(1, letter); }

void bind_names(nb::module_& module) {
  nb::class_<Variable>(module, "Variable")
      .def_static("of", [](const std::string& name, const std::vector<Index>& shape,
                           std::map<std::string, std::string> texts,
                           std::map<std::string, Numbers> numbers) {
        return Variable{name, fmt::format("'{}'", name), shape, reader_of(std::move(texts)),
                        reader_of(std::move(numbers))};
      });
  nb::enum_<Quantity>(module, "Quantity")
      .value("flow", Quantity::flow)
      .value("density", Quantity::density)
      .value("stream_function", Quantity::stream_function)
      .value("potential", Quantity::potential)
      .value("vorticity", Quantity::vorticity)
      .value("any", Quantity::any);
  module.def("find_quantity", find_quantity);
  module.def("is_component_label", [](const std::string& label, const std::string& letter) {
    return is_component_label(label, letter.at(0));
  });
  module.def("is_counter", is_counter);
  module.def("letter_of", [](const Variable& variable) { return text_of(letter_of(variable)); });
  module.def("is_index", is_index);
  module.def("is_level", is_level);
  module.def("is_lead_time", is_lead_time);
  module.def("complete_axes",
             [](const std::vector<std::string>& named, const std::vector<Variable>& dimensions,
                const std::vector<Index>& shape, bool holds_vector, bool is_on_sphere) {
               std::string letters;
               for (const std::string& letter : named) letters += letter.empty() ? '\0' : letter[0];
               return complete_axes(letters, dimensions, shape, {holds_vector, is_on_sphere});
             });
  module.def("require_straight",
             [](const Variable& coordinate, const Numbers& values, bool has_axes, bool has_geometry,
                bool has_spacing, const std::string& geometry) {
               CoordinateRequest request{has_axes, has_geometry};
               request.is_on_sphere = geometry == "sphere";
               request.is_called_flat = geometry == "cartesian";
               if (has_spacing) request.values_beside_spacing = [&] { return values; };
               require_straight(coordinate, request);
             });
  module.def("require_height", require_height);
  module.def("orientation", orientation);
  module.def("missing_values", [](const Variable& variable, NumberType kind, int bits,
                                  bool is_signed, bool is_netcdf) {
    const MissingValues missing(variable, {kind, bits, is_signed, is_netcdf});
    return std::tuple(missing.marks, missing.lowest, missing.highest);
  });
}

void bind_cylindrical(nb::module_& module) {
  using Names = std::vector<std::string>;
  const auto letter = [](const std::string& text) { return text.empty() ? '\0' : text[0]; };
  module.def("is_radial", is_radial);
  module.def("has_radial_component", has_radial_component);
  module.def("radius_letter", [](const std::vector<Variable>& coordinates) {
    return text_of(radius_letter(coordinates));
  });
  module.def("radial_component_letter", [](const Names& components, const std::string& letters) {
    return text_of(radial_component_letter(components, letters));
  });
  module.def("is_radial_first",
             [=](const Names& components, const std::string& letters, const std::string& radial) {
               return is_radial_first(components, letters, letter(radial));
             });
  module.def("require_radial_along", [=](const std::string& found, const std::string& radial) {
    require_radial_along(letter(found), letter(radial));
  });
  module.def("straightened",
             [=](const Names& labels, const std::string& letters, const std::string& radial) {
               return straightened(labels, letters, letter(radial));
             });
}

void bind_units(nb::module_& module) {
  nb::class_<Unit>(module, "Unit")
      .def(nb::init<const std::string&>())
      .def_prop_ro("text", &Unit::text)
      .def("factor_to", &Unit::factor_to)
      .def("__mul__", &Unit::operator*)
      .def("__truediv__", &Unit::operator/);
  nb::class_<UnitFactors>(module, "UnitFactors")
      .def_ro("coordinates", &UnitFactors::coordinates)
      .def_ro("vector", &UnitFactors::vector)
      .def_ro("time", &UnitFactors::time)
      .def_ro("length", &UnitFactors::length)
      .def_ro("rate_fault", &UnitFactors::rate_fault);
  module.def(
      "reconcile",
      [](const std::vector<Variable>& coordinates, const std::optional<Variable>& time,
         const std::vector<Variable>& vector, const std::optional<Variable>& density,
         bool allows_other_quantities, bool is_on_sphere) {
        return reconcile({coordinates, time, vector, density, allows_other_quantities,
                          ", or pass `coords` and `time` as plain numbers that suit the field",
                          is_on_sphere});
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("factor_between",
             [](const Variable& from, const Variable& to) { return factor_between(from, to, ""); });
  module.def("factor_for", factor_for);
  module.def("change_of_clock", [](const Variable& from, const Variable& to) {
    const std::optional<Clock::Change> change = Clock(from).change_to(Clock(to));
    return change ? std::optional(std::tuple(change->factor, change->shift)) : std::nullopt;
  });
}

NumberArray scaled(NumberArray array, double factor) {
  for (double& value : array.values) value *= factor;
  array.factor *= factor;
  return array;
}

void bind_cells(nb::module_& module) {
  module.def("scaled", scaled);
  module.def("absent_array", [](const std::string& name) { return NumberArray{.name = name}; });
  module.def("named_measure", [](const Variable& field) {
    const std::optional<MeasureName> named = named_measure(field);
    return named ? std::optional(std::tuple(named->name, named->is_volume)) : std::nullopt;
  });
  module.def("refuse_absent_measure", refuse_absent_measure);
  module.def("refuse_changing_measure", refuse_changing_measure);
  module.def("measure_factor", measure_factor);
  module.def("require_intensive", require_intensive);
  module.attr("wet_shares_name") = wet_shares_name;
  module.def("require_whole_cells", require_whole_cells);
  module.def("named_mapping", named_mapping);
  module.def("require_flat_map",
             [](const Variable& field, const std::string& projection, double span,
                const std::vector<Variable>& vector, bool needs_only_totals) {
               require_flat_map({field, projection, span, vector, needs_only_totals});
             });
  nb::enum_<StatedCells::Use>(module, "CellUse")
      .value("differences", StatedCells::Use::differences)
      .value("budgets", StatedCells::Use::budgets)
      .value("totals", StatedCells::Use::totals);
  module.def("state_descending",
             [](GeometrySpec& spec, const std::string& axes) { spec.descending = axes; });
  module.def("state_bounds", [](GeometrySpec& spec, std::vector<NumberArray> bounds) {
    spec.stated_cells.bounds = std::move(bounds);
  });
  module.def("state_measure", [](GeometrySpec& spec, const NumberArray& sizes,
                                 const std::string& axes, bool is_volume, StatedCells::Use use) {
    spec.stated_cells.measure = {sizes, axes, is_volume};
    spec.stated_cells.use = use;
  });
}

void bind_graticule(nb::module_& module) {
  nb::class_<FieldCoordinate>(module, "FieldCoordinate")
      .def_static("of", [](const Variable& variable, Numbers values, std::vector<std::size_t> axes,
                           bool is_scale) {
        return FieldCoordinate{variable, std::move(values), std::move(axes), is_scale};
      });
  nb::class_<Graticule>(module, "Graticule")
      .def_ro("longitude", &Graticule::longitude)
      .def_ro("latitude", &Graticule::latitude)
      .def_ro("is_rectilinear", &Graticule::is_rectilinear)
      .def_ro("axes", &Graticule::axes);
  module.def("sphere_letter",
             [](const Variable& variable) { return text_of(sphere_letter(variable)); });
  module.def("find_graticule", find_graticule);
  module.def("require_measured_totals", require_measured_totals);
  module.def("factors_to_degrees", factors_to_degrees);
  module.def("stated_radius", stated_radius);
  module.def("require_components_along_grid", require_components_along_grid);
  module.def("bounds_from_edges", bounds_from_edges);
  module.def("is_gaussian_weights", is_gaussian_weights);
  module.def("bounds_from_weights", bounds_from_weights);
}

}  // namespace

void bind_metadata(nb::module_& module) {
  bind_names(module);
  bind_cylindrical(module);
  bind_units(module);
  bind_cells(module);
  bind_graticule(module);
}

}  // namespace divfree::python
