#pragma once

#include <optional>
#include <string>
#include <vector>

#include "divfree/check/diagnosis.hpp"
#include "divfree/check/halo_survey.hpp"
#include "divfree/check/patch_survey.hpp"
#include "divfree/check/side_survey.hpp"
#include "divfree/check/term_survey.hpp"
#include "divfree/geometry/geometry.hpp"
#include "divfree/geometry/resolve.hpp"

namespace divfree {

/// What a field stands for, which decides what its values can tell.
enum class FieldRole {
  scalars,           ///< Scalars only tell whether periodic axes repeat their ends.
  vector_potential,  ///< It tells no more than scalars, since it says nothing about walls.
  vector,            ///< It also tells whether the sides suit it.
  flow,              ///< It should have little divergence, so it also tells whether it is misread.
};

/// The role of a field that was taken for this kind, and turned out to be a vector or not.
[[nodiscard]] FieldRole role_of(FieldKind kind, bool is_vector);

struct SideAdvice {
  std::string text;
  /// Whether the values contradict what the user said. Otherwise the text is only a suggestion.
  bool is_warning = false;
};

/// Looks at a few frames of a field before any work is done on it. It settles what only the values
/// can tell, and finds what they contradict. The programs and Python both use it like this:
///
///     Survey survey(geometry.resolved(), role, precision, frame_count);
///     while (const std::optional<Index> k = survey.next_frame()) survey.add(geometry, frame(*k));
///
/// On a mesh, the only question is whether a flow is misread.
class Survey {
public:
  /// `precision` is the relative rounding error of the values. The frames of the whole input count,
  /// whichever are selected for work, so that a selection does not change the decisions.
  Survey(const ResolvedGeometry& geometry, FieldRole role, double precision, Index frame_count);

  /// Whether a survey of such a field would look at any frame.
  [[nodiscard]] static bool has_questions(const ResolvedGeometry& geometry, FieldRole role);
  /// Whether fields on two geometries can be in one survey: their axes are in the same order.
  [[nodiscard]] static bool can_share(const ResolvedGeometry& a, const ResolvedGeometry& b);

  /// The number of the frame to add next, or nothing once the survey has seen enough. The frames
  /// are spread over the whole input, coarsely at first.
  [[nodiscard]] std::optional<Index> next_frame() const;
  /// Adds the frame that `next_frame` asked for. Values that the geometry's obstacles hide are left
  /// out. Collective.
  void add(const Geometry& geometry, const Field& u);

  /// Settles the undecided ends of a geometry that shares this survey. Returns the decisions.
  /// @throws Error if the ends overlap as a halo does, or if they agree but the location, which
  /// says what that means, is unknown.
  Endpoints decide_ends(ResolvedGeometry& geometry) const;
  /// What the values say about the sides. Call it once the ends are decided.
  [[nodiscard]] std::vector<SideAdvice> advise_on_sides(const ResolvedGeometry& geometry) const;
  /// The geometry and this survey must outlive the result. It finds nothing unless this is a flow.
  [[nodiscard]] Diagnosis diagnose(const ResolvedGeometry& geometry, Placement placement) const {
    return {geometry, terms_, &patches_, placement};
  }

private:
  FieldRole role_;
  std::vector<int> undecided_ends_;
  std::vector<Index> frame_order_;
  Index frames_seen_ = 0;
  double points_seen_ = 0;
  SideSurvey sides_;
  HaloSurvey halo_;
  TermSurvey terms_;
  PatchSurvey patches_;
};

/// Whether the rms of a field where the geometry's obstacles hide it is at most a tenth of its rms
/// elsewhere. That tells a true mask from the marks of a solid. Collective.
[[nodiscard]] bool vanishes_outside(const Geometry& geometry, const Field& u);

/// What a 2-D vector field with three components holds in the one that points along no axis.
enum class ThirdComponent {
  zero,       ///< It is no larger than the rounding errors of the other two.
  unwritten,  ///< No value is finite.
  nonzero,    ///< The field is refused, since it may be a 3-D one whose axes were misnamed.
};
/// `others` are the other two, and `precision` their relative rounding error. Collective.
[[nodiscard]] ThirdComponent inspect_third_component(const Slab& values, const Field& others,
                                                     double precision);
/// Refuses a third component that is not zero. `place` names its array, and `example` is empty or
/// shows how to select the other two.
[[noreturn]] void refuse_third_component(const std::string& place, const std::string& example);

}  // namespace divfree
