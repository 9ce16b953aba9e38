#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "divfree/base/option.hpp"
#include "divfree/check/patch_survey.hpp"
#include "divfree/check/term_survey.hpp"
#include "divfree/geometry/geometry_spec.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

// A flow that is read with the wrong axes, location, spacing or scale has a large divergence, and
// projecting it destroys it. The diagnosis looks for a reading that fits the values much better.

namespace divfree {

/// The axes have other names: the one that was called `from[k]` is `to[k]`.
struct OtherAxes {
  std::string from;
  std::string to;
};

/// The components are in another order: the kth in x, y, z order is now at the place `order[k]`.
struct OtherComponents {
  std::vector<int> order;
};

/// The values sit elsewhere. `faces` matters only if they are on faces.
struct OtherLocation {
  Location location = Location::centres;
  StoredFaces faces;
};

/// The terms of the divergence need factors, which are in x, y, z order like the steps.
struct OtherFactors {
  std::vector<double> factors;
  /// The steps that would have the same effect. There are none on a mesh or a list of points.
  std::vector<double> steps;
  /// The letter of the first axis whose factor is negative, if there is one.
  std::optional<char> mirrored_axis;
};

/// The field is axisymmetric, with the radius along the axis of this letter.
struct OtherGeometry {
  char radial = 'x';
};

using OtherReading =
    std::variant<OtherAxes, OtherComponents, OtherLocation, OtherFactors, OtherGeometry>;

/// The finding that other readings make a field's divergence several times smaller.
struct Misreading {
  /// How many times smaller. It may be infinite.
  double gain = 1;
  /// There is more than one if the values cannot tell them apart.
  std::vector<OtherReading> readings;
  /// Whether the field is so simple, as a plane wave is, that a compressible flow may look like it.
  bool may_be_compressible = false;
  /// Whether the evidence is so strong, and the divergence so large, that a projection of the field
  /// as stated would be a mistake.
  bool is_decisive = false;
};

/// How the user placed the points, which limits the other readings that they could give.
enum class Placement {
  steps,        ///< By a step for each axis, so any axis may take any name.
  coordinates,  ///< By coordinates for each axis, so only axes of one length may swap their names.
  points,       ///< By the place of every value, so neither the axes nor the location are in doubt.
};

/// `is_list` says whether the values are stored along one axis, p.
[[nodiscard]] Placement placement_of(const GeometrySpec& spec, bool is_list);

/// Compares the stated reading of a vector field with the others that are possible.
class Diagnosis {
public:
  /// The geometry and the surveys must outlive it. Without `patches`, the terms are taken to be
  /// those that were fitted to patches.
  Diagnosis(const ResolvedGeometry& geometry, const TermSurvey& terms, const PatchSurvey* patches,
            Placement placement);

  /// The best of the other orders of the axes and components, locations, signs and factors. It
  /// turns to the patches if the differences of neighbours leave the matter open.
  [[nodiscard]] std::optional<Misreading> find_misreading() const;
  /// Whether the values prove the stated order of the axes: the terms of the divergence cancel,
  /// each of them helps with that, and they cancel in no other order.
  [[nodiscard]] bool confirms_order() const;

private:
  struct Candidate {
    double divergence = 0;
    OtherReading reading;
    /// The same reading, as the survey takes it.
    TermSurvey::Reading terms;
  };
  struct Finding {
    Misreading misreading;
    TermSurvey::Reading terms;
  };
  using Measure = double (TermSurvey::*)(const TermSurvey::Reading&) const;

  /// The least of a measure over the stencils that suit the stated location.
  [[nodiscard]] double least(TermSurvey::Reading reading,
                             Measure measure = &TermSurvey::divergence) const;
  /// Whether the reading has terms, and they largely cancel.
  [[nodiscard]] bool cancels(const TermSurvey::Reading& reading) const;
  [[nodiscard]] bool components_have_one_shape() const;
  [[nodiscard]] std::vector<Candidate> other_orders() const;
  [[nodiscard]] std::optional<Candidate> with_axes_renamed(TermSurvey::Reading reading) const;
  [[nodiscard]] std::vector<Candidate> other_locations() const;
  [[nodiscard]] std::optional<Finding> best_of(const std::vector<Candidate>& candidates) const;
  [[nodiscard]] std::optional<Finding> find_factors() const;
  [[nodiscard]] std::optional<Finding> find_best() const;
  /// `fitted` are the terms of the patches as the field is stated.
  [[nodiscard]] std::optional<Misreading> find_axisymmetry(const TermSurvey& fitted) const;

  const ResolvedGeometry& geometry_;
  const Grid& grid_;
  const TermSurvey& terms_;
  const PatchSurvey* patches_;
  Placement placement_;
  std::vector<TermSurvey::Stencil> stencils_;
};

/// What the user of a front end can do about a misreading. Where there is no option for a remedy,
/// the advice is to change the arrays themselves.
struct Remedies {
  /// The letters of all the axes as the user gave them, such as "tcxy".
  std::string axes;
  /// Gives the option that selects the components in another order, if there is such an option.
  std::function<Option(const OtherComponents&)> select_components;
  /// Gives the entries of the scale option that put factors on the components, and whatever must
  /// follow them, if there is such an option.
  std::function<std::string(const OtherFactors&)> scale_entries;
  /// What stands between two options that are given together.
  std::string option_separator = " ";
};

/// A note that says what is probably wrong, and what to do about it.
[[nodiscard]] std::string describe(const Misreading& misreading, const Remedies& remedies);

}  // namespace divfree
