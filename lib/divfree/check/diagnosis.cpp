#include "divfree/check/diagnosis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

namespace divfree {
namespace {

using Reading = TermSurvey::Reading;
using Difference = TermSurvey::Stencil;

/// Another reading is only worth a note if it makes the divergence this many times smaller.
constexpr double least_gain = 3;
/// A divergence below this part of the gradient needs no explanation.
constexpr double negligible = 1e-3;

double mean_step(const Axis& axis) {
  const std::vector<double>& x = axis.points();
  return (x.back() - x.front()) / static_cast<double>(x.size() - 1);
}

double gain_of(double before, double after) { return after > 0 ? before / after : HUGE_VAL; }

std::string remedy(const OtherAxes& other, const Remedies& remedies) {
  std::string axes = remedies.axes;
  for (char& letter : axes) {
    if (const std::size_t k = other.from.find(letter); k != std::string::npos) letter = other.to[k];
  }
  return Option{"axes", fmt::format("{}", fmt::join(axes, ","))}.spelt();
}

std::string remedy(const OtherComponents& other, const Remedies& remedies) {
  if (remedies.select_components) return remedies.select_components(other).spelt();
  return fmt::format("the components reordered as [{}]", fmt::join(other.order, ", "));
}

std::string remedy(const OtherLocation& other, const Remedies& remedies) {
  std::string options = Option{"location", std::string(name(other.location))}.spelt();
  if (other.location != Location::faces) return options;
  return options + remedies.option_separator + Option{"faces", text_of(other.faces)}.spelt();
}

std::string remedy(const OtherFactors& other, const Remedies& remedies) {
  const std::string finding =
      fmt::format("the factors {:.3g} on its terms", fmt::join(other.factors, ", "));
  const std::string factors = fmt::format("{:.3g}", fmt::join(other.factors, ","));
  if (other.mirrored_axis) {
    return fmt::format(
        "{}. Axis {} may run against its component, as the rows of an image do: pass coordinates "
        "that descend, or {}",
        finding, *other.mirrored_axis,
        remedies.has_scale_option ? Option{"scale", factors}.spelt()
                                  : "multiply the components by those factors");
  }
  return fmt::format(
      "{}. Either the spacing is wrong, and nearer {}, or the channels are still normalised, and "
      "need {} in the ratio {}",
      finding, Option{"spacing", fmt::format("{:.3g}", fmt::join(other.steps, ","))},
      remedies.has_scale_option ? Option{"scale"}.spelt() : "to be multiplied by scales", factors);
}

}  // namespace

Placement placement_of(const GeometrySpec& spec, bool is_list) {
  if (is_list) return Placement::points;
  return spec.spacing ? Placement::steps : Placement::coordinates;
}

Diagnosis::Diagnosis(const ResolvedGeometry& geometry, const TermSurvey& terms, Placement placement)
    : grid_(geometry.grid), terms_(terms), placement_(placement) {
  if (grid_.location != Location::faces) {
    stencils_ = {Difference::central2, Difference::central4};
  } else {
    stencils_ = {Difference::forward};
  }
}

std::optional<Misreading> Diagnosis::find_misreading() const {
  if (terms_.is_silent()) return std::nullopt;
  const double stated = least({});
  if (stated < negligible) return std::nullopt;
  for (const std::vector<Candidate>& candidates : {other_orders(), other_locations()}) {
    if (candidates.empty()) continue;
    const double best =
        std::ranges::min_element(candidates, {}, &Candidate::divergence)->divergence;
    if (least_gain * best > stated) continue;
    Misreading misreading{.gain = gain_of(stated, best)};
    for (const Candidate& candidate : candidates) {
      // The values cannot decide between readings that are within 10% of each other.
      if (candidate.divergence <= 1.1 * best + negligible / 10)
        misreading.readings.push_back(candidate.reading);
    }
    return misreading;
  }
  return find_factors();
}

bool Diagnosis::confirms_order() const {
  if (terms_.is_silent()) return false;
  const double stated = least({});
  // In a shear flow the terms hardly cancel, but they are small beside the whole gradient.
  const bool is_solenoidal = least({}, &TermSurvey::imbalance) < 0.5 || stated < 0.05;
  std::vector<double> rivals;
  for (const Candidate& candidate : other_orders()) rivals.push_back(candidate.divergence);
  // If two terms cancel without the third, the field may be a 2-D flow and some other channel.
  for (int a = 0; a < 3 && grid_.dimension() == 3; ++a) {
    Reading without_term;
    without_term.factors.at(a) = 0;
    rivals.push_back(least(without_term));
  }
  const double clearly_worse = 1.5 * stated + negligible;
  return is_solenoidal &&
         std::ranges::all_of(rivals, [&](double rival) { return rival > clearly_worse; });
}

double Diagnosis::least(Reading reading, Measure measure) const {
  double value = HUGE_VAL;
  for (const Difference stencil : stencils_) {
    reading.stencil = stencil;
    value = std::min(value, (terms_.*measure)(reading));
  }
  return value;
}

bool Diagnosis::components_have_one_shape() const {
  return std::ranges::count(grid_.component_shapes(), grid_.shape()) == grid_.dimension();
}

std::vector<Diagnosis::Candidate> Diagnosis::other_orders() const {
  std::vector<Candidate> candidates;
  if (!components_have_one_shape()) return candidates;
  const std::vector<int> xyz = grid_.xyz_order();
  Reading reading;
  const std::span components = std::span(reading.components).first(xyz.size());
  while (std::next_permutation(components.begin(), components.end())) {
    if (const std::optional<Candidate> renamed = with_axes_renamed(reading))
      candidates.push_back(*renamed);
    OtherComponents reordered;
    for (const int a : xyz)
      reordered.order.push_back(std::ranges::find(xyz, components[a]) - xyz.begin());
    candidates.push_back({least(reading), reordered});
  }
  return candidates;
}

/// Axis a takes the letter and the step of the axis `reading.components[a]`.
std::optional<Diagnosis::Candidate> Diagnosis::with_axes_renamed(Reading reading) const {
  if (placement_ == Placement::points) return std::nullopt;
  OtherAxes renamed;
  for (int a = 0; a < grid_.dimension(); ++a) {
    const Axis& own = grid_.axes[a];
    const Axis& other = grid_.axes[reading.components.at(a)];
    if (placement_ == Placement::coordinates && own.size() != other.size()) return std::nullopt;
    reading.factors.at(a) = mean_step(own) / mean_step(other);
    renamed.from += own.letter();
    renamed.to += other.letter();
  }
  return Candidate{least(reading), renamed};
}

std::vector<Diagnosis::Candidate> Diagnosis::other_locations() const {
  if (!components_have_one_shape() || placement_ == Placement::points) return {};
  const auto on_faces = [&](bool is_opposite) {
    StoredFaces faces;
    for (const Axis& axis : grid_.axes)
      faces[{axis.letter()}] =
          (axis.faces == Faces::high) == is_opposite ? Faces::low : Faces::high;
    const Faces first = faces.begin()->second;
    if (std::ranges::all_of(faces, [&](const auto& entry) { return entry.second == first; }))
      faces = first;
    return OtherLocation{Location::faces, faces};
  };
  return {{terms_.divergence({Difference::forward}), on_faces(false)},
          {terms_.divergence({Difference::backward}), on_faces(true)},
          // Central differences see only half as much of any noise, which must not favour them.
          {2 * terms_.divergence({Difference::central2}), OtherLocation{Location::centres}}};
}

std::optional<Misreading> Diagnosis::find_factors() const {
  // Below this imbalance, the truncation error of a coarse grid would look like a factor.
  constexpr double truncation = 0.06;
  const double before = least({}, &TermSurvey::imbalance);
  Reading best = terms_.best_factors(stencils_.back());
  // Only the ratios matter, so make the factor of x ±1, with the sign that mirrors the fewest axes.
  const auto negatives = std::ranges::count_if(best.factors, [](double f) { return f < 0; });
  const double along_x = best.factors.at(grid_.xyz_order()[0]);
  const double unit =
      grid_.dimension() == 2 ? along_x : std::abs(along_x) * (negatives == 2 ? -1 : 1);
  for (double& factor : best.factors) factor /= unit;
  const double after = terms_.imbalance(best);
  if (before < truncation || least_gain * after > before) return std::nullopt;

  OtherFactors other;
  for (const int a : grid_.xyz_order()) {
    const double factor = best.factors.at(a);
    other.factors.push_back(factor);
    other.steps.push_back(mean_step(grid_.axes[a]) / factor);
    if (factor < 0 && !other.mirrored_axis) other.mirrored_axis = grid_.axes[a].letter();
  }
  return Misreading{gain_of(before, after), {other}};
}

std::string describe(const Misreading& misreading, const Remedies& remedies) {
  std::vector<std::string> choices;
  for (const OtherReading& reading : misreading.readings)
    choices.push_back(
        std::visit([&](const auto& other) { return remedy(other, remedies); }, reading));
  std::string finding =
      fmt::format("the input's divergence is {} times smaller with {}",
                  misreading.gain > 1000 ? "over 1000" : fmt::format("{:.0f}", misreading.gain),
                  fmt::join(choices, " or with "));
  const OtherReading& first = misreading.readings.at(0);
  if (std::holds_alternative<OtherFactors>(first)) return finding;
  return fmt::format("{}, so {} is probably wrong", finding,
                     std::holds_alternative<OtherLocation>(first)
                         ? "the location"
                         : "the order of the axes or components");
}

}  // namespace divfree
