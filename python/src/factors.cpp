#include "factors.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "axis_matrices.hpp"
#include "divfree/operators/grid/grid_held_values.hpp"
#include "divfree/operators/imbalance.hpp"
#include "divfree/solve/axis_modes.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

std::vector<double> wavenumbers_of(Index length) {
  std::vector<double> wavenumbers(length / 2 + 1);
  for (Index k = 0; k <= length / 2; ++k) wavenumbers[k] = FourierDerivative::wavenumber(k, length);
  return wavenumbers;
}

AxisFactors plain_factors(const AxisOperator& axis) {
  const AxisBasis basis(axis);
  const AxisModes modes(axis, basis);
  const Index n = axis.rows();
  std::vector<double> vectors;
  if (!basis.is_fourier) {
    // Each mode is the synthesis of a unit vector.
    vectors.resize(n * n);
    for (Index k = 0; k < n; ++k) vectors[k * n + k] = 1;
    modes.synthesise({vectors.data(), n, n, 1, n, 0});
  }
  return {.difference = axis.difference,
          .area = axis.area,
          .normal_gradient = axis.free_inverse_weights(true) * axis.difference.transposed(),
          .tangential_gradient = axis.free_inverse_weights(false) * axis.area.transposed(),
          .steps = axis.row_steps,
          .wavenumbers = axis.spectral ? wavenumbers_of(n) : std::vector<double>(),
          .modes = std::move(vectors),
          .stiffness = modes.stiffness(),
          .mass = modes.mass(),
          .positions = axis.row_positions};
}

AxisFactors axis_factors(AxisOperator axis) {
  if (!axis.volume) return plain_factors(axis);
  // The steps only set the scale of the modes, and those of a longitude are in degrees.
  const double span = axis.row_positions.back() - axis.row_positions.front();
  const double length = std::reduce(axis.row_steps.begin(), axis.row_steps.end());
  for (double& step : axis.row_steps) step *= span / length;
  AxisFactors factors = plain_factors(axis);
  for (const int end : {0, 1}) {
    if (axis.ends.at(end).is_pole_row) factors.pole_rows.push_back(end);
  }
  for (AxisOperator& wave : axis.waves) {
    // Any of the solutions for the zonal mean serves here, so all waves take the true mass.
    wave.area = axis.area;
    wave.tangential_weights = axis.tangential_weights;
    wave.ends = axis.ends;
    wave.row_steps = axis.row_steps;
    factors.waves.push_back(plain_factors(wave));
  }
  return factors;
}

SideFactors side_factors(int component, const Trace& trace) {
  const auto& [axis, read, lift] = trace.factors();
  return {component, axis, read, lift};
}

std::vector<ModePartFactors> mode_factors(const GridHeldValues::Mode& mode) {
  const auto values = [](const Slab& slab) {
    return std::vector(slab.values().begin(), slab.values().end());
  };
  std::vector<ModePartFactors> parts;
  for (const auto& [side, weights, change] : mode) {
    parts.push_back(
        {side_factors(side->axis, side->normal_component), values(weights), values(change)});
  }
  return parts;
}

bool are_products(const std::vector<SpreadingStep>& steps) {
  return std::ranges::none_of(steps, [](const SpreadingStep& step) {
    return step.system || step.read.factors.empty() || step.extend.factors.empty();
  });
}

std::vector<StepFactors> step_factors(const std::vector<SpreadingStep>& steps) {
  std::vector<StepFactors> factors;
  factors.reserve(steps.size());
  for (const SpreadingStep& step : steps)
    factors.push_back({step.component, step.read.factors, step.extend.factors});
  return factors;
}

}  // namespace

std::optional<BoxFactors> box_factors(const Constraint& constraint, Index longest_dense_axis) {
  const auto* values = dynamic_cast<const GridHeldValues*>(&constraint.held_values());
  const auto axes = constraint.laplacian().structure().box_axes;
  const auto is_too_long = [&](const AxisOperator& axis) {
    return !axis.circulant && axis.rows() > longest_dense_axis;
  };
  if (values == nullptr || std::ranges::any_of(axes, is_too_long)) return {};
  const Spreading& spreading = values->spreading();
  if (!are_products(spreading.held) || !are_products(spreading.leaks)) return {};

  BoxFactors box;
  for (const AxisOperator& axis : axes) box.axes.push_back(axis_factors(axis));
  for (const GridHeldValues::Held& held : values->held())
    (held.is_fixed ? box.fixed_sides : box.walls)
        .push_back(side_factors(held.component, held.trace));
  for (const auto& [component, first, last] : values->seams())
    box.seams.emplace_back(side_factors(component, first), side_factors(component, last));
  for (const GridHeldValues::Mode& mode : values->modes()) box.modes.push_back(mode_factors(mode));
  box.inverse_coupling = values->inverse_coupling();
  box.closed_area = values->is_closed() ? values->fixed_area() : 0;
  box.mismatch_steps = step_factors(spreading.held);
  box.leak_steps = step_factors(spreading.leaks);
  return box;
}

std::optional<std::vector<TermFactors>> term_factors(const FieldMap& map) {
  std::vector<TermFactors> terms;
  for (const FieldMap::Term& term : map.terms) {
    if (!term.factors) return {};
    const auto& [first, axis, last] = *term.factors;
    terms.push_back({term.from, term.to, first, last, axis,
                     axis ? wavenumbers_of(first[*axis].rows()) : std::vector<double>()});
  }
  return terms;
}

void bind_factors(nb::module_& module) {
  nb::class_<Stencil>(module, "Stencil")
      .def_prop_ro("shape",
                   [](const Stencil& matrix) { return std::pair(matrix.rows(), matrix.columns()); })
      .def("entries", entries_of);
  nb::class_<AxisFactors>(module, "AxisFactors")
      .def_ro("difference", &AxisFactors::difference)
      .def_ro("area", &AxisFactors::area)
      .def_ro("normal_gradient", &AxisFactors::normal_gradient)
      .def_ro("tangential_gradient", &AxisFactors::tangential_gradient)
      .def_ro("steps", &AxisFactors::steps)
      .def_ro("wavenumbers", &AxisFactors::wavenumbers)
      .def_prop_ro("modes",
                   [](const AxisFactors& axis) {
                     const std::size_t n = axis.modes.empty() ? 0 : axis.steps.size();
                     return nb::ndarray<nb::numpy, const double>(axis.modes.data(), {n, n});
                   })
      .def_ro("stiffness", &AxisFactors::stiffness)
      .def_ro("mass", &AxisFactors::mass)
      .def_ro("positions", &AxisFactors::positions)
      .def_ro("pole_rows", &AxisFactors::pole_rows)
      .def_ro("waves", &AxisFactors::waves);
  nb::class_<SideFactors>(module, "SideFactors")
      .def_ro("component", &SideFactors::component)
      .def_ro("axis", &SideFactors::axis)
      .def_ro("read", &SideFactors::read)
      .def_ro("lift", &SideFactors::lift);
  nb::class_<ModePartFactors>(module, "ModePartFactors")
      .def_ro("side", &ModePartFactors::side)
      .def_ro("weights", &ModePartFactors::weights)
      .def_ro("change", &ModePartFactors::change);
  nb::class_<StepFactors>(module, "StepFactors")
      .def_ro("component", &StepFactors::component)
      .def_ro("read", &StepFactors::read)
      .def_ro("extend", &StepFactors::extend);
  nb::class_<BoxFactors>(module, "BoxFactors")
      .def_ro("axes", &BoxFactors::axes)
      .def_ro("fixed_sides", &BoxFactors::fixed_sides)
      .def_ro("walls", &BoxFactors::walls)
      .def_ro("seams", &BoxFactors::seams)
      .def_ro("modes", &BoxFactors::modes)
      .def_ro("inverse_coupling", &BoxFactors::inverse_coupling)
      .def_ro("closed_area", &BoxFactors::closed_area)
      .def_ro("mismatch_steps", &BoxFactors::mismatch_steps)
      .def_ro("leak_steps", &BoxFactors::leak_steps);
  nb::class_<TermFactors>(module, "TermFactors")
      .def_ro("source", &TermFactors::source)
      .def_ro("target", &TermFactors::target)
      .def_ro("first", &TermFactors::first)
      .def_ro("last", &TermFactors::last)
      .def_ro("fourier_axis", &TermFactors::fourier_axis)
      .def_ro("wavenumbers", &TermFactors::wavenumbers);
  module.def("rounding_imbalance", rounding_imbalance);
  module.def("columns_of_nodes", [](const Geometry& geometry) {
    const ResolvedGeometry& resolved = geometry.resolved();
    return resolved.is_one_cell_thick() ? resolved.mesh->columns->of_node : std::vector<Index>();
  });
}

}  // namespace divfree::python
