#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/enforce/helmholtz/stream_function.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// The parts of one frame, and their potentials.
struct HelmholtzParts {
  /// The field that was split, on the points of the parts. It is 0 where values do not count.
  Field whole;
  /// The nearest curl of a potential whose tangential part is zero on the boundary.
  Field solenoidal;
  /// The nearest gradient of a potential that is zero on the open sides.
  Field irrotational;
  /// The remainder: mean flow, flow through open sides, and circulation round holes. It also keeps
  /// the values that do not count, so that the three parts sum to the field everywhere.
  Field harmonic;
  /// ψ or A, whose curl is `solenoidal`.
  Field potential;
  /// The scalar φ, with `irrotational` = −∇φ.
  Field phi;
  /// In 2-D, the stream function of `solenoidal` + `harmonic`. In 3-D it is empty.
  Field stream_function;
  /// On a sphere, the velocity potential χ = −φ of meteorology. Elsewhere it is empty.
  Field chi;
  /// The norm of what the stream function does not describe, over that of its flow.
  double stream_function_misfit = 0;
  /// The largest magnitude of a value. In this unit, squares stay in range.
  double scale = 0;
};

/// Splits a vector field into a curl, a gradient and a harmonic remainder, which are orthogonal
/// under the volumes. The gradient is what a projection removes, and the curl is the one nearest to
/// what the projection leaves. Every function that takes a field is collective.
class HelmholtzSplit {
public:
  /// `geometry` is the field's, and must outlive this. Its settings must have been through
  /// `use_exact_curl`. Collective.
  /// @throws Error if a field cannot be split there.
  explicit HelmholtzSplit(const Geometry& geometry);
  HelmholtzSplit(const HelmholtzSplit&) = delete;
  HelmholtzSplit& operator=(const HelmholtzSplit&) = delete;

  /// Where the parts lie, and the constraint there, which holds no values.
  [[nodiscard]] const Geometry& parts_geometry() const { return cells_ ? *cells_ : geometry_; }
  [[nodiscard]] const Constraint& constraint() const { return *constraint_; }
  /// Frees any mesh of its own, once nothing more is to be made from `parts_geometry`.
  void release_mesh();

  /// Whether a value of the field, by its number on this rank, counts and so must be finite.
  [[nodiscard]] bool uses(Index value) const;
  /// Brings any number of components from the field's points to those of the parts.
  [[nodiscard]] Field on_points_of_parts(const Field& field) const;

  /// The first call sets up the solvers, which need balances that reach the field. So a caller can
  /// look at the constraint first, and say what is wrong with one that does not.
  /// @throws Error if a value that counts is not finite, or a solve fails.
  [[nodiscard]] HelmholtzParts operator()(const Field& u);

private:
  void set_up_solvers();
  void complete_on_globe(HelmholtzParts& parts) const;

  const Geometry& geometry_;
  /// For values on a mesh's nodes: its cells, and the mean over each cell's corners.
  std::optional<Geometry> cells_;
  std::optional<SparseMatrix> corner_means_;
  std::shared_ptr<Constraint> constraint_;
  Potentials potentials_;
  std::unique_ptr<StreamFunction> stream_function_;
  std::optional<Projector> projector_;
  std::optional<CurlFit> curl_fit_;
};

/// What the user should know before a field of this geometry is split.
[[nodiscard]] std::vector<std::string> advice_on_split(const ResolvedGeometry& field);

/// The float64 values for each point that a split and its solvers keep.
[[nodiscard]] double split_values_per_point(const ResolvedGeometry& field);

}  // namespace divfree
