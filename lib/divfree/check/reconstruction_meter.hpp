#pragma once

#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "divfree/enforce/helmholtz/reconstruction.hpp"

namespace divfree {

/// What is measured on one field that was rebuilt from a potential.
struct ReconstructionFigures {
  /// The largest relative divergence, with the closed sides open.
  double divergence = 0;
  /// The same once the walls hold their values, or 0 where that is not measured.
  double divergence_with_walls = 0;
  /// See `Reconstruction::mean_vorticity`.
  double mean_vorticity = 0;
  bool is_axisymmetric = false;
  /// The name of each side, and the net outflow through it.
  std::vector<std::pair<std::string, double>> outflows;

  friend auto members_of(ReconstructionFigures& f) {
    return std::tie(f.divergence, f.divergence_with_walls, f.mean_vorticity, f.is_axisymmetric,
                    f.outflows);
  }
};

/// Measures the divergence and the outflows of rebuilt fields.
class ReconstructionMeter {
public:
  /// The reconstruction must still have its mesh, and must outlive this. Collective.
  explicit ReconstructionMeter(Reconstruction& reconstruction);

  /// `u` is the field of `potential`. Balances that touch NaN are left out. Collective.
  [[nodiscard]] ReconstructionFigures measure(const Field& potential, Field u) const;

private:
  const Reconstruction& reconstruction_;
  const Constraint& open_;
  std::shared_ptr<Constraint> with_walls_;  ///< Null if there is nothing to measure with it.
};

/// Checks a field that was rebuilt beside obstacles. One frame serves for all that share them.
/// Collective.
/// @throws Error if a whole region of the fluid, other than a speck, is too thin to have the field.
void require_field_in_each_region(Reconstruction& reconstruction, const Field& u);

/// The rebuilt fields of all frames together.
struct ReconstructionSummary {
  /// The largest of each figure, and the outflows of the first frame.
  ReconstructionFigures largest;
  NamedFigures figures;
  std::vector<std::string> notes;
};

/// There must be a frame.
[[nodiscard]] ReconstructionSummary summarise(std::span<const ReconstructionFigures> frames,
                                              PotentialKind kind);

}  // namespace divfree
