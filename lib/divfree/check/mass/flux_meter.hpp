#pragma once

#include <optional>
#include <vector>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

/// The sizes against which the divergence of a flux m is judged, and estimates of its errors.
struct FluxTerms {
  /// The sum of the norms of the terms ∂ₐmₐ. In a shear flow those vanish, so it is at least ‖m‖
  /// over the domain's longest side.
  double size = 0;
  double truncation = 0;     ///< The error that the differences make in the divergence.
  double closure = 0;        ///< The further error from one-sided differences at the sides.
  double rounding = 0;       ///< The error in the divergence, if the relative error of m were 1.
  double outflow_error = 0;  ///< The error in the net outflow.
  double gross_outflow = 0;  ///< The flux through the sides, whichever its direction.
};

/// Measures the divergence of a mass flux, and how much of it the spacing of the points explains.
///
/// A balance is the net outflow of each control volume. The errors of differences are estimated
/// from higher differences of the data itself. Every function that takes values is collective.
class FluxMeter {
public:
  /// Needs a Geometry that still has its mesh, and keeps no reference to it. Collective.
  explicit FluxMeter(const Geometry& geometry);

  /// The constraint that gives the balances. It is the one that a projection would enforce.
  [[nodiscard]] const SparseConstraint& constraint() const {
    return with_smooth_ends_ ? *with_smooth_ends_ : one_sided_;
  }
  /// The divergence whose fluxes through the sides make up `outflow`.
  [[nodiscard]] const Divergence& one_sided_divergence() const { return one_sided_.divergence(); }
  /// Whether any side lets mass through.
  [[nodiscard]] bool is_open() const { return is_open_; }

  /// ρ u, with the density brought from the nodes or cells to the position of each value.
  [[nodiscard]] Field mass_flux(const Field& velocity, const Slab& density) const;
  /// m / ρ likewise, and 0 where the density is 0.
  [[nodiscard]] Field velocity(const Field& mass_flux, const Slab& density) const;

  [[nodiscard]] Slab balance(const Field& flux) const;
  /// The net outflow through all sides. Walls have none, whatever is stored on them.
  [[nodiscard]] double outflow(const Field& flux) const;
  /// The L² norm over the domain of an amount per unit volume, given its integral over each control
  /// volume.
  [[nodiscard]] double norm(const Slab& integrals) const;
  [[nodiscard]] FluxTerms terms(const Field& flux) const;

  /// How far the weighted sum of a density's values may be from its integral.
  [[nodiscard]] double quadrature_error(const Slab& density) const;
  /// The most that a density changes over one step, as a share of its range. A jump gives 1/2.
  [[nodiscard]] double steepness(const Slab& density) const;
  /// How many of its own length scales a density's pattern is carried in unit time.
  /// `flux_balance` is the balance of ρ u.
  [[nodiscard]] double transport_rate(const Slab& density, const Field& velocity,
                                      const Slab& flux_balance) const;

private:
  /// What the meter needs of a Discretisation's rows, which the constraint then takes over.
  struct ControlVolumes {
    explicit ControlVolumes(const Discretisation& parts, bool with_sections);

    Slab volumes;
    std::vector<Slab> sections;  ///< For each direction, the area across it.
    double longest_side = 0;     ///< Of the box that holds them all.
  };
  FluxMeter(const Geometry& geometry, Discretisation one_sided);

  void prepare_grid(const Geometry& geometry);
  void find_mesh_steps();
  void find_open_sides();
  void find_blocked_rows();

  [[nodiscard]] Field density_at_values(const Slab& density) const;
  [[nodiscard]] Slab one_sided_balance(const Field& flux) const;
  [[nodiscard]] Slab per_volume(const Slab& integrals) const;
  /// −∇ of one value for each control volume, times the local step to the power 1 or 2. It is 0 at
  /// the open sides, where the gradient would see a jump to zero that is not in the data.
  [[nodiscard]] Field slopes(const Slab& means, int power) const;
  void add_grid_truncation(std::size_t component, const Slab& term, double size,
                           FluxTerms& terms) const;
  void add_mesh_truncation(const Field& flux, FluxTerms& terms) const;

  bool is_mesh_;
  ControlVolumes rows_;
  /// Takes one-sided differences at the open sides, so that its balances sum to the flux through
  /// them. The net outflow and all estimates of errors use it.
  SparseConstraint one_sided_;
  /// Set where the geometry's own scheme continues the values past an open side instead.
  std::optional<SparseConstraint> with_smooth_ends_;

  Slab is_balanced_;  ///< 1 for each control volume that has a balance, and 0 for the others.
  double total_volume_;
  double width_;  ///< The side of a square or cube of that volume.
  /// For each component: a grid's largest step along it, or a mesh's typical step.
  std::vector<double> steps_;
  /// The same at each value. Only on a mesh does it vary.
  Field local_steps_;
  bool has_sides_ = false;
  bool is_open_ = false;
  /// For each value, how much a unit change of it changes the net outflow.
  Field exit_areas_;
  /// The volumes of the values that share a balance with one that has an exit area, and else 0.
  Field rim_volumes_;

  bool is_uniform_grid_ = false;
  bool is_on_grid_nodes_ = false;
  std::vector<Axis> stretched_axes_;  ///< All axes of a grid that is not uniform.
  /// For values on a grid's faces: continues a scalar linearly to the faces on the sides.
  std::vector<TensorProduct> to_sides_;
  /// On a mesh, for each direction: NaN where a uniform flow does not balance, as at a wall, and
  /// else 0. Adding it to a derivative keeps those control volumes out of the estimates.
  std::vector<Slab> blocked_;
};

}  // namespace divfree
