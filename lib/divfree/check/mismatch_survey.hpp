#pragma once

#include "divfree/geometry/mesh_domain.hpp"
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
  /// Looks at the sides that these options would spread from.
  MismatchSurvey(const Domain& domain, const CorrectionOptions& options);
  MismatchSurvey(const Comm& comm, const MeshDomain& domain, const CorrectionOptions& options);

  /// `states` are those of a grid's mask and solid in this frame, if it has any.
  void add(const Field& u, const FixedValues& fixed, const Slab* states = nullptr);
  /// Walls and fixed sides are judged apart. With no evidence either way, a mismatch is spread.
  [[nodiscard]] SpreadSides sides_to_spread() const;
  /// Whether some frames clearly ask for spreading, and others clearly do not.
  [[nodiscard]] bool frames_disagree() const;

  /// Spread evenly over a run, and ending with its last.
  static constexpr Index enough_frames = 4;
  /// The extrapolations run through 1, 2, 3 and 4 points. The best of them decides.
  static constexpr int orders = 4;

private:
  struct Lines;
  struct LineEnd {
    Side kind;
    Point place;
    Point normal{};  ///< Of a mesh's slip wall, which holds only the part along it.
  };
  struct Component {
    std::vector<LineEnd> ends;
    SparseMatrix side_values;
    std::vector<SparseMatrix> extrapolations;
  };
  /// For each order, the sums of squares by which it misses the input and the held values.
  struct Misses {
    std::array<double, orders> input{}, held{};
  };
  void add_component(const Shape& shape, const Lines& lines);
  void add_vote(Misses misses, std::vector<double>& votes) const;

  Comm comm_;
  std::vector<Component> components_;
  std::vector<double> wall_votes_, fixed_side_votes_;  ///< Of the frames; positive for spreading.
};

}  // namespace divfree
