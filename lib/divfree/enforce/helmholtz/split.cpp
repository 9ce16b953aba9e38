#include "divfree/enforce/helmholtz/split.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/enforce/helmholtz/make_potentials.hpp"
#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/enforce/helmholtz/remove_mean.hpp"
#include "divfree/enforce/helmholtz/sphere_stream_function.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {
namespace {

/// The parts are orthogonal only as far as the projection has converged, so it goes as far as its
/// solver can be relied on to: a direct one on a whole box, and an iterative one elsewhere.
constexpr double direct_tolerance = 1e-12;
constexpr double iterative_tolerance = 1e-11;

bool averages_to_cells(const ResolvedGeometry& field) {
  return field.mesh && field.grid.location == Location::nodes;
}

bool is_whole_globe(const ResolvedGeometry& field) {
  return field.is_whole_box() && is_globe(field.grid);
}

SparseMatrix corner_means(const Geometry& nodes, const Geometry& cells) {
  const MeshDomain& domain = *cells.mesh();
  SparseRows rows;
  for (Index cell = 0; cell < domain.mesh.cell_count(); ++cell) {
    const std::span<const Index> corners = domain.mesh.corners(cell);
    for (const Index node : corners) rows.add(node, 1.0 / static_cast<double>(corners.size()));
    rows.end_row();
  }
  return {cells.comm(), domain.to_slabs()(domain.held_nodes().with_numbers(std::move(rows))),
          nodes.volumes().size()};
}

void require_exact_curl(const ResolvedGeometry& geometry) {
  const auto is_smooth = [](const Axis& axis) {
    return axis.has_smooth_end(0) || axis.has_smooth_end(1);
  };
  if (geometry.has_obstacles() && (geometry.walls.surface != Surface::staircase ||
                                   std::ranges::any_of(geometry.grid.axes, is_smooth))) {
    refuse("beside a mask or a solid, a decomposition needs {} and {}", Option{"ends", "numpy"},
           Option{"surface", "staircase"});
  }
}

}  // namespace

HelmholtzSplit::HelmholtzSplit(const Geometry& geometry) : geometry_(geometry) {
  const ResolvedGeometry parts = divfree::parts_geometry(geometry.resolved());
  require_exact_curl(parts);
  if (averages_to_cells(geometry.resolved())) {
    cells_ = make_related_geometry(geometry, parts);
    corner_means_ = corner_means(geometry, *cells_);
  }
  potentials_ = make_potentials(parts_geometry());
  constraint_ = make_constraint(parts_geometry(), by_volumes);
  if (parts.dimension != 2 || is_whole_globe(parts)) return;
  const auto make = parts.metric().is_sphere() ? make_sphere_stream_function : make_stream_function;
  stream_function_ = make(parts_geometry(), *constraint_);
}

void HelmholtzSplit::release_mesh() {
  if (cells_) cells_->release_mesh();
}

void HelmholtzSplit::set_up_solvers() {
  const bool is_direct = geometry_.resolved().is_whole_box();
  projector_.emplace(
      constraint_, ProjectorOptions{.tolerance = is_direct ? direct_tolerance : iterative_tolerance,
                                    .keep_multiplier = true});
  curl_fit_.emplace(potentials_, *constraint_, blocked_values(parts_geometry(), *constraint_));
}

bool HelmholtzSplit::uses(Index value) const {
  if (!cells_) return constraint_->norm().is_active(value);
  return geometry_.is_active(value % geometry_.volumes().size());
}

Field HelmholtzSplit::on_points_of_parts(const Field& field) const {
  if (!cells_) return copy_of(field);
  Field means;
  for (const Slab& component : field) {
    Slab& mean = means.emplace_back(cells_->comm(), cells_->resolved().scalar_shape());
    corner_means_->multiply(component.values(), mean.values());
  }
  return means;
}

HelmholtzParts HelmholtzSplit::operator()(const Field& u) {
  if (!curl_fit_) set_up_solvers();
  HelmholtzParts parts{.harmonic = on_points_of_parts(u)};
  parts.whole = copy_of(parts.harmonic);
  for_each_value(parts.whole, [&](Index number, double& value) {
    value = constraint_->norm().is_active(number) ? value : 0;
  });

  Field divergence_free = constraint_->make_field();
  parts.scale =
      std::ranges::max(projector_->project(parts.whole, divergence_free).component_scales);
  parts.phi.emplace_back(geometry_.comm(), parts_geometry().resolved().scalar_shape());
  constraint_->point_view()->multiplier(projector_->multiplier(), parts.phi[0]);
  parts.potential = curl_fit_->nearest(divergence_free);
  parts.solenoidal = potentials_.curl(parts.potential);
  if (stream_function_) {
    const Slab& level = parts.potential[0];
    parts.stream_function_misfit = stream_function_->find(
        divergence_free, level, parts.stream_function.emplace_back(level.comm(), level.shape()));
  }

  // The divergence-free field is not needed again, so the irrotational part takes its memory.
  parts.irrotational = std::move(divergence_free);
  for (std::size_t c = 0; c < parts.whole.size(); ++c) {
    const std::span<double> irrotational = parts.irrotational[c].values();
    std::ranges::transform(parts.whole[c].values(), irrotational, irrotational.begin(),
                           std::minus());
    parts.harmonic[c].add(-1, parts.irrotational[c]);
    parts.harmonic[c].add(-1, parts.solenoidal[c]);
  }
  if (is_whole_globe(geometry_.resolved())) complete_on_globe(parts);
  if (geometry_.resolved().metric().is_sphere()) {
    parts.chi = copy_of(parts.phi);
    for (double& value : parts.chi[0].values()) value = -value;
  }
  return parts;
}

/// A globe has no boundary, so ψ is already the stream function, and each potential has mean 0.
void HelmholtzSplit::complete_on_globe(HelmholtzParts& parts) const {
  remove_mean(parts.potential[0], geometry_.volumes());
  remove_mean(parts.phi[0], geometry_.volumes());
  parts.stream_function = copy_of(parts.potential);
  const double missed = constraint_->norm().of(parts.harmonic, parts.scale);
  const double whole = std::hypot(missed, constraint_->norm().of(parts.solenoidal, parts.scale));
  // If the flow is a gradient, all that is left of it is rounding.
  const bool is_rounding = whole <= 1e-9 * constraint_->norm().of(parts.whole, parts.scale);
  parts.stream_function_misfit = is_rounding ? 0 : missed / whole;
}

std::vector<std::string> advice_on_split(const ResolvedGeometry& field) {
  if (!averages_to_cells(field)) return {};
  return {"on a mesh the parts are cell values, so the field was first averaged to the cells"};
}

double split_values_per_point(const ResolvedGeometry& field) {
  constexpr double for_transforms = 40;  // The parts, and the vectors of conjugate gradients.
  constexpr double for_matrices = 200;   // The same, with sparse matrices and their solver.
  constexpr double for_sparse_factor = 150;
  const bool factorises = field.dimension == 2 && !has_direct_stream_function(field);
  return (field.is_whole_box() ? for_transforms : for_matrices) +
         (factorises ? for_sparse_factor : 0);
}

}  // namespace divfree
