#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/check/extent.hpp"
#include "divfree/check/mass/few_weights.hpp"
#include "divfree/check/mass/quadrature_error.hpp"
#include "divfree/check/mass/regions.hpp"
#include "divfree/check/mass/wall_flux.hpp"
#include "divfree/check/verdict.hpp"
#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

class BoxBalances;

/// The sizes against which the divergence of a flux m is judged, and estimates of its errors.
struct FluxTerms {
  /// The sum of the norms of the terms ∂ₐmₐ. In a shear flow those vanish, so it is at least ‖m‖
  /// over the domain's longest side.
  double size = 0;
  double dilution = 1;       ///< The factor by which the mean of m has raised that size.
  double truncation = 0;     ///< The error that the differences make in the divergence.
  double closure = 0;        ///< The further error from one-sided differences at the sides.
  double dissipation = 0;    ///< The error by which a limited solver of second order damps m.
  double rounding = 0;       ///< The error in the divergence, if the relative error of m were 1.
  double misplacement = 0;   ///< The error in it from the rounding of the coordinates.
  double outflow_error = 0;  ///< The error in the net outflow.
  double gross_outflow = 0;  ///< The flux through the sides, whichever its direction.

  /// The errors in the divergence, if m has this relative precision.
  [[nodiscard]] FloorParts floor(double precision) const;
};

/// Calls visit(component, place) for each of this rank's values.
template <class Visit>
void for_each_place(const Field& field, const Visit& visit) {
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) visit(c, p);
  }
}

/// The extent of the values that have a volume. Collective.
[[nodiscard]] Extent extent_of(const Slab& values, const Slab& volumes);

/// A density at the position of each value of a flow.
struct DensityAtValues {
  const Slab* given;  ///< It serves every component, unless they sit on faces.
  Field on_faces;

  [[nodiscard]] const Slab& operator[](std::size_t c) const {
    return on_faces.empty() ? *given : on_faces[c];
  }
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
  /// The same operator as that constraint's, by the fastest way.
  [[nodiscard]] const Divergence& divergence() const;
  /// The divergence whose fluxes through the sides make up `outflow`.
  [[nodiscard]] const Divergence& one_sided_divergence() const;
  /// Whether any side lets mass through.
  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] const Slab& volumes() const { return rows_.volumes; }
  [[nodiscard]] const BlockRegions& regions() const { return regions_; }
  /// NaN in the control volumes beside a wall or a solid, and else 0.
  [[nodiscard]] Slab blocked_rows() const;
  /// That of the control volumes that have a balance.
  [[nodiscard]] double balanced_volume() const { return total_volume_; }

  /// The result may refer to the density.
  [[nodiscard]] DensityAtValues density_at_values(const Slab& density) const;
  /// ρ u, with the density brought from the nodes or cells to the position of each value.
  [[nodiscard]] Field mass_flux(const Field& velocity, const Slab& density) const;
  /// The same as a projection takes it: a face on a side has the density of its cell.
  [[nodiscard]] Field projected_flux(const Field& velocity, const Slab& density) const;
  /// Whether those two differ.
  [[nodiscard]] bool continues_density_to_sides() const { return !to_sides_.empty(); }
  /// m / ρ, which undoes `mass_flux`, and 0 where the density is 0.
  [[nodiscard]] Field velocity(const Field& mass_flux, const Slab& density) const;

  [[nodiscard]] Slab balance(const Field& flux) const;
  /// The one-sided balance of a flux that has only component c.
  [[nodiscard]] Slab term(std::size_t c, const Slab& component) const;
  /// Divides the integral over each control volume by its volume. Without a balance, that gives 0.
  [[nodiscard]] Slab per_volume(const Slab& integrals) const;
  /// The net outflow through all sides. Walls have none, whatever is stored on them.
  [[nodiscard]] double outflow(const Field& flux) const;
  /// How far an exact flow's net outflow may be off beyond `FluxTerms::outflow_error`, which does
  /// not see how few points lie across an opening.
  [[nodiscard]] double outflow_margin(const Field& flux) const;
  /// The mean speed at which the values on walls cross them, over `speed`, and its floor.
  [[nodiscard]] Measured wall_crossing(const Field& flux, double speed) const;
  /// The L² norm over the domain of an amount per unit volume, given its integral over each control
  /// volume.
  [[nodiscard]] double norm(const Slab& integrals) const;
  /// Whether no change of the values that a projection may change could lessen these balances.
  [[nodiscard]] bool is_unmatchable(const Slab& balance) const;
  [[nodiscard]] FluxTerms terms(const Field& flux) const { return measure_terms(flux, true); }
  /// The same without the errors of the differences, which take most of the time.
  [[nodiscard]] FluxTerms sizes(const Field& flux) const { return measure_terms(flux, false); }

  /// A copy of values at the nodes or cells, with NaN where they do not count.
  [[nodiscard]] Slab counted(const Slab& density) const;
  [[nodiscard]] Extent extent(const Slab& density) const;
  /// These leave the resolved part of noisy values, and return the size of the noise. They change
  /// no others, and return 0. `precision` is that of the stored type.
  double remove_noise(Slab& density, double precision) const;
  double remove_noise(Field& flow, double precision) const;
  /// Leaves the resolved part of a field that is known to be noisy.
  void smooth(Field& flux) const;

  [[nodiscard]] QuadratureError quadrature_error(const Slab& density) const;
  /// The most that a density changes over one step, as a share of its range. A jump gives 1/2.
  [[nodiscard]] double steepness(const Slab& density) const;
  /// How many of its own length scales a density's pattern is carried in unit time.
  /// `flux_balance` is the balance of ρ u.
  [[nodiscard]] double transport_rate(const Slab& density, const Field& velocity,
                                      const Slab& flux_balance) const;

private:
  /// What the meter needs of a Discretisation's rows, which the constraint then takes over.
  struct ControlVolumes {
    explicit ControlVolumes(const Discretisation& parts);

    Slab volumes;
    std::vector<Slab> sections;  ///< For each direction, the area across it.
    double longest_side = 0;     ///< Of the box that holds them all.
  };
  /// How the steps along an axis of a grid differ from each other.
  struct Stretching {
    Slab growth;  ///< At each value of its component: the change of the step, over the step.
    /// For each control volume: how far half the distance between its neighbours is from its width,
    /// over that width. A central difference of a linear field is off by that share.
    Slab skew;
  };
  /// The latitude's part in the estimates.
  struct Sphere {
    int north;        ///< The axis of the latitude.
    double meridian;  ///< The length of a degree along it.
    /// Its cosine and its tangent in each control volume. The tangent is NaN beside a cap.
    Slab row_cosines, row_tangents;
    std::vector<double> tangents;  ///< For each row of points.
    Field value_cosines;           ///< These are infinite there.
  };
  /// The radius's part in the estimates of an axisymmetric flow.
  struct Rings {
    std::size_t radial;  ///< The component that points along the radius.
    Slab radii;          ///< Of the control volumes.
    /// The divergence of a unit flow along the radius. It is 1 / r away from walls.
    Slab widening;
  };
  static std::optional<Rings> find_rings(const ResolvedGeometry& geometry,
                                         const Discretisation& parts);
  FluxMeter(const Geometry& geometry, Discretisation one_sided);

  void prepare_grid(const Geometry& geometry);
  void find_grid_steps(const Grid& grid, int axis);
  void find_mesh_steps();
  void use_true_lengths(const Grid& grid);
  /// Returns the volumes for `rim_volumes_`.
  Field find_open_sides();
  void find_blocked_rows();
  void find_values_near_sides(const Field& rim_volumes);
  /// 1 at the values that a balance which is NaN involves, and else 0.
  [[nodiscard]] Field touched_by(const Slab& balances) const;

  [[nodiscard]] Slab one_sided_balance(const Field& flux) const;
  /// The L² norm over the domain of a flow's active values.
  [[nodiscard]] double norm_of_values(const Field& values) const;
  /// −∇ of one value for each control volume, times the local step to the power 1 or 2. It is 0 at
  /// the open sides, where the gradient would see a jump to zero that is not in the data.
  [[nodiscard]] Field slopes(const Slab& means, int power) const;
  /// The slopes of the balance of one term ∂ₐmₐ, times the local step.
  [[nodiscard]] Field slopes_of_term(const Slab& term) const;
  [[nodiscard]] double quadrature_error_of_bands(const Slab& density) const;
  [[nodiscard]] double quadrature_error_of_rings(const Slab& density) const;
  /// Takes the divergence of a flow m along the radius to ∂m/∂r.
  void remove_widening(const Slab& flow, Slab& divergence) const;
  [[nodiscard]] FluxTerms measure_terms(const Field& flux, bool with_errors) const;
  void add_grid_truncation(std::size_t component, const Slab& term, double size,
                           FluxTerms& terms) const;
  void add_mesh_truncation(const Field& flux, FluxTerms& terms) const;

  bool is_mesh_;
  Location location_;
  ControlVolumes rows_;
  std::optional<Rings> rings_;
  BlockRegions regions_;
  WallFlux wall_flux_;
  /// These two stand in for the divergences of the next two, if the domain is a plain box.
  std::shared_ptr<const BoxBalances> one_sided_box_, box_with_smooth_ends_;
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
  /// The step along its component at each value, and its inverse in each control volume.
  Field local_steps_;
  std::vector<Slab> inverse_row_steps_;
  Point rounding_{};  ///< Of the coordinates along each component.
  /// The volume that each node or cell stands for, and likewise each value of a flow.
  Slab point_volumes_;
  Field value_volumes_;
  bool is_open_ = false;
  /// For each value, how much a unit change of it changes the net outflow.
  FewWeights exit_areas_;
  /// The volumes of the values that share a balance with one that has an exit area.
  FewWeights rim_volumes_;
  /// The same for each component by itself: only its own values with an exit area count.
  FewWeights own_rim_volumes_;

  std::shared_ptr<const NoiseFilter> scalar_filter_;
  std::vector<std::shared_ptr<const NoiseFilter>> component_filters_;

  /// These three are for grids alone.
  std::optional<GridLines> scalar_lines_;
  std::vector<std::optional<Stretching>> stretchings_;  ///< Set for each axis that is not uniform.
  FewWeights near_sides_;  ///< The volumes of the values next to a side or an obstacle.
  /// For values on a grid's faces: continues a scalar linearly to the faces on the sides.
  std::vector<TensorProduct> to_sides_;
  /// For each direction: NaN where a uniform flow does not balance, as at a wall, and
  /// else 0. Adding it to a derivative keeps those control volumes out of the estimates.
  std::vector<Slab> blocked_;
  std::optional<Sphere> sphere_;
};

}  // namespace divfree
