#pragma once

#include <array>
#include <vector>

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/correction_options.hpp"

namespace divfree {

/// Finds out whether a mismatch between an input and its held values should be spread inward.
///
/// It should if the input's values on those sides continue its interior, which then shares their
/// error. It should not if they stand apart: where they are noise, or garbage because the network
/// left wall nodes out of its loss. So the interior is extrapolated along lines to the sides, to
/// see whether it comes nearer to the input's values there or to the held ones.
/// Every function is collective.
class MismatchSurvey {
public:
  /// Looks at the sides that these options would spread from. The geometry must still have its
  /// mesh, and must outlive the survey.
  MismatchSurvey(const Geometry& geometry, const CorrectionOptions& options);

  /// Adds a frame's vote. The geometry must have the obstacles of that frame.
  void add(const Field& u, const FixedValues& fixed);
  /// Walls and fixed sides are judged apart. With no evidence either way, a mismatch is spread.
  [[nodiscard]] SpreadSides sides_to_spread() const;
  /// Whether some frames clearly ask for spreading, and others clearly do not.
  [[nodiscard]] bool frames_disagree() const;

private:
  /// The extrapolations run through 1, 2, 3 and 4 points. Noise favours the first and curvature the
  /// last, so whichever comes nearest decides.
  static constexpr int orders = 4;

  struct Lines;
  /// Where a line meets its side.
  struct LineEnd {
    Side kind;
    Point place;
    /// Set on a mesh's slip wall, which holds only the part of the velocity along this normal.
    Point normal{};
  };
  /// The lines of one component. Each matrix takes its values to a number for each line.
  struct Component {
    std::vector<LineEnd> ends;
    SparseMatrix side_values;
    std::vector<SparseMatrix> extrapolations;
  };
  /// For each order, the sums of squares by which it misses the input and the held values.
  struct Misses {
    std::array<double, orders> input{}, held{};
  };
  void add_grid_lines(const Grid& grid, const CorrectionOptions& options);
  void add_mesh_lines(const MeshDomain& domain, const CorrectionOptions& options);
  void add_component(const Shape& shape, const Lines& lines);
  void add_vote(Misses misses, std::vector<double>& votes) const;

  const Geometry& geometry_;
  std::vector<Component> components_;
  /// Each frame's vote is log₁₀ of the ratio of its two misses, and is positive for spreading.
  std::vector<double> wall_votes_, fixed_side_votes_;
};

}  // namespace divfree
