#pragma once

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

/// Measures the divergence of a mass flux, and how much of it the spacing of the points explains.
/// Norms are of balances per unit volume, under the volumes. Every function is collective.
class FluxMeter {
public:
  /// `steps` are a grid's largest along each component, or a mesh's typical one. On a mesh,
  /// truncation is of first order. Knowing the `grid` sharpens the estimates; it is not kept.
  FluxMeter(Discretisation parts, std::vector<double> steps, bool is_mesh,
            const Grid* grid = nullptr);

  /// Measures with other rows at the open sides from now on. The estimates of errors and the net
  /// outflow stay with those of the constructor, which must be one-sided there. Collective.
  void use_balances(Discretisation parts);

  /// That of the balances.
  [[nodiscard]] const SparseConstraint& constraint() const {
    return measured_ ? *measured_ : constraint_;
  }
  [[nodiscard]] const Slab& volumes() const { return volumes_; }

  /// Whether any side lets mass through.
  [[nodiscard]] bool is_open() const { return is_open_; }

  /// Multiplies or divides each value by a scalar at the nodes or cells.
  [[nodiscard]] Field times(const Field& u, const Slab& scalar, bool divides = false) const;
  [[nodiscard]] Slab balance(const Field& flux) const;
  /// The net outflow. Walls have none, whatever is stored on them.
  [[nodiscard]] double outflow(const Field& flux) const;
  [[nodiscard]] double norm(const Slab& balance) const;

  struct Terms {
    double size = 0;  ///< The sum of the norms of ∂ₐmₐ, or ‖m‖ over the length if more.
    double truncation = 0;  ///< An estimate of the error in their sum.
    double closure = 0;     ///< The further error at the sides.
    double rounding = 0;    ///< The error, if the flux's relative error were 1.
    double outflow = 0;     ///< An estimate of the error in the net outflow.
    double gross = 0;       ///< The flux through the sides, whichever its direction.
  };
  [[nodiscard]] Terms terms(const Field& flux) const;

  /// How far the sum of a density's values may be from its integral.
  [[nodiscard]] double quadrature_error(const Slab& density) const;

  /// The most that a density changes over one step, as a share of its range. A jump gives 1/2.
  [[nodiscard]] double steepness(const Slab& density) const;

  /// How many of its own length scales a density pattern is carried in unit time.
  [[nodiscard]] double transport_rate(const Slab& density, const Field& velocity,
                                      const Slab& flux_balance) const;

private:
  [[nodiscard]] Slab one_sided_balance(const Field& flux) const;
  [[nodiscard]] Slab per_volume(const Slab& balance) const;

  /// −∇ of values at the control volumes, times the local step to a power. 0 on open sides.
  [[nodiscard]] Field slopes(const Slab& local, int power) const;
  /// Σ volume · factor · |value|
  [[nodiscard]] double weighted_sum(const Field& values, const Field& factors) const;
  void find_mesh_steps();
  void add_mesh_truncation(const Field& flux, Terms& terms) const;

  double length_ = 0;           ///< The longest side of the bounding box.
  std::vector<Slab> sections_;  ///< Of a mesh, until its steps are found.
  Slab volumes_;
  SparseConstraint constraint_;
  std::optional<SparseConstraint> measured_;
  std::vector<double> steps_;
  bool is_mesh_;
  bool is_uniform_;
  bool on_grid_nodes_;
  std::vector<Axis> stretched_axes_;  ///< All of a grid that is not uniform.
  bool has_sides_ = false;
  bool is_open_ = false;
  double volume_ = 0;
  Field local_steps_;
  /// For face values: continues a scalar linearly to the faces on the sides.
  std::vector<TensorProduct> to_sides_;
  Field exits_;  ///< |∂ outflow / ∂ value|, per unit volume.
  Field rim_;    ///< 1 for the values next to those, and otherwise 0.
  /// On a mesh, for each direction: NaN where a uniform flow has a balance, as at a wall.
  std::vector<Slab> blocked_;
};

}  // namespace divfree
