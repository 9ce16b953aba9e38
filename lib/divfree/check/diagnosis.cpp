#include "divfree/check/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

namespace divfree {
namespace {

using Reading = TermSurvey::Reading;
using Difference = TermSurvey::Stencil;

/// Another reading is only worth a note if it makes the divergence this many times smaller.
constexpr double least_gain = 3;
/// A divergence below this part of the gradient needs no explanation.
constexpr double negligible = 1e-3;
/// Terms cancel if their imbalance is under this. A flipped component makes it up to √2.
constexpr double cancelling = 0.35;
/// A finding is decisive only with this gain, and with a divergence over this part of the gradient.
constexpr double decisive_gain = 6;
constexpr double harmful = 0.15;
/// A flow that varies by less than this part of its speed is a stream with a ripple.
constexpr double ripple = 0.05;

/// One standing wave has 2 patterns in 2-D and 4 in 3-D.
bool is_one_wave(int patterns, int dimension) { return patterns <= (dimension == 2 ? 2 : 4); }

double mean_step(const Axis& axis) {
  const std::vector<double>& x = axis.points();
  return (x.back() - x.front()) / static_cast<double>(x.size() - 1);
}

double gain_of(double before, double after) { return after > 0 ? before / after : HUGE_VAL; }

/// Whether no factor is more than `ratio` times larger or smaller than ±1.
bool is_near_signs(const Reading& reading, double ratio) {
  return std::ranges::all_of(reading.factors, [&](double factor) {
    return std::abs(factor) < ratio && std::abs(factor) * ratio > 1;
  });
}

bool is_flip(const Reading& reading) {
  return std::ranges::min(reading.factors) == -1 && is_near_signs(reading, 1.001);
}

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

std::string remedy(const OtherGeometry& other, const Remedies& remedies) {
  return Option{"geometry", "axisymmetric"}.spelt() + remedies.option_separator +
         Option{"radial", {other.radial}}.spelt();
}

std::string remedy(const OtherFactors& other, const Remedies& remedies) {
  const std::string finding =
      fmt::format("the factors {:.3g} on its terms", fmt::join(other.factors, ", "));
  const bool has_option = static_cast<bool>(remedies.scale_entries);
  const std::string entries = has_option ? remedies.scale_entries(other)
                                         : fmt::format("{:.3g}", fmt::join(other.factors, ","));
  if (other.mirrored_axis) {
    const bool are_signs =
        std::ranges::all_of(other.factors, [](double factor) { return std::abs(factor) == 1; });
    return fmt::format("{}. Axis {} may run against its component, as the rows of an image do{} {}",
                       finding, *other.mirrored_axis,
                       are_signs ? ": reverse the sign of its coordinates, or"
                                 : ", and the channels may still be normalised:",
                       has_option ? fmt::format("pass {} {}", Option{"scale"}, entries)
                                  : "multiply the components by those factors");
  }
  const Option spacing{"spacing", fmt::format("{:.3g}", fmt::join(other.steps, ","))};
  return fmt::format(
      "{}. Either {}, or the channels are still normalised, and need {} in the ratio {}", finding,
      other.steps.empty() ? "the coordinates differ in their units"
                          : "the spacing is wrong, and nearer " + spacing.spelt(),
      has_option ? Option{"scale"}.spelt() : "to be multiplied by scales", entries);
}

}  // namespace

Placement placement_of(const GeometrySpec& spec, bool is_list) {
  if (is_list) return Placement::points;
  return spec.spacing ? Placement::steps : Placement::coordinates;
}

Diagnosis::Diagnosis(const ResolvedGeometry& geometry, const TermSurvey& terms,
                     const PatchSurvey* patches, Placement placement)
    : geometry_(geometry),
      grid_(geometry.grid),
      terms_(terms),
      patches_(patches),
      // The angles of a sphere can neither swap their names nor have other steps.
      placement_(geometry.mesh || geometry.metric().is_sphere() ? Placement::points : placement) {
  if (grid_.location != Location::faces) {
    stencils_ = {Difference::central2, Difference::central4};
  } else {
    stencils_ = {Difference::forward};
  }
}

std::optional<Misreading> Diagnosis::find_misreading() const {
  std::optional<Finding> found = find_best();
  const bool fits_as_stated =
      !terms_.is_silent() && (least({}) < 0.02 || least({}, &TermSurvey::imbalance) < 0.25);
  if (patches_ != nullptr && !fits_as_stated && !(found && found->misreading.is_decisive)) {
    const TermSurvey fitted = patches_->fit();
    if (std::optional<Misreading> rings = find_axisymmetry(fitted)) return rings;
    std::optional<Finding> coarse = Diagnosis(geometry_, fitted, nullptr, placement_).find_best();
    // Noise favours no reading. If the differences favour the stated one, they saw a real flow.
    const bool is_contradicted =
        coarse && !terms_.is_silent() &&
        least(coarse->terms, &TermSurvey::imbalance) > 1.05 * least({}, &TermSurvey::imbalance);
    if (coarse && !is_contradicted && (!found || coarse->misreading.gain > found->misreading.gain))
      found = std::move(coarse);
  }
  if (!found) return std::nullopt;
  return std::move(found->misreading);
}

std::optional<Misreading> Diagnosis::find_axisymmetry(const TermSurvey& fitted) const {
  // The term u_r / r that a planar reading lacks is typically a third of the others.
  constexpr double least_imbalance = 0.15;
  const double before = fitted.is_silent() ? 0 : fitted.imbalance({});
  if (geometry_.dimension != 2 || geometry_.metric().is_curved() || before < least_imbalance)
    return std::nullopt;
  for (int a = 0; a < 2; ++a) {
    if (!geometry_.mesh && grid_.axes[a].is_periodic()) continue;
    const TermSurvey rings = patches_->fit_as_rings(a);
    const double after = rings.imbalance({});
    if (rings.is_silent() || after == 0 || after > least_imbalance || least_gain * after > before)
      continue;
    return Misreading{.gain = before / after,
                      .readings = {OtherGeometry{"xyz"[geometry_.direction(a)]}},
                      .is_decisive = before > decisive_gain * after};
  }
  return std::nullopt;
}

std::optional<Diagnosis::Finding> Diagnosis::find_best() const {
  if (terms_.is_silent() || least({}) < negligible) return std::nullopt;
  // Each kind must do clearly better than those before it, which are the likelier mistakes.
  std::optional<Finding> best;
  for (const auto& finding :
       {best_of(other_orders()), best_of(other_locations()), find_factors()}) {
    if (!finding) continue;
    const double gain = std::min(finding->misreading.gain, 1 / negligible);
    if (!best || gain > 2 * best->misreading.gain) {
      best = finding;
    } else if (is_flip(finding->terms) && 2 * gain > std::min(best->misreading.gain, 20.0)) {
      // In a flow without vorticity, a wrong sign and swapped components look alike.
      best->misreading.readings.push_back(finding->misreading.readings.front());
    }
  }
  if (!best) return std::nullopt;
  Misreading& misreading = best->misreading;
  // A gradient explains a large divergence too, and does so better if its curl is the smaller.
  const double remaining = least({}) / misreading.gain;
  if (remaining > 2 * terms_.curl(stencils_.front()) + 0.02) return std::nullopt;
  // One faint wave on a stream is as likely to be a model's error as to be the flow.
  if (terms_.variation() < ripple && is_one_wave(terms_.patterns(best->terms), geometry_.dimension))
    misreading.may_be_compressible = true;
  misreading.is_decisive =
      !misreading.may_be_compressible && misreading.gain >= decisive_gain && least({}) > harmful;
  return best;
}

std::optional<Diagnosis::Finding> Diagnosis::best_of(
    const std::vector<Candidate>& candidates) const {
  if (candidates.empty()) return std::nullopt;
  const Candidate& best = *std::ranges::min_element(candidates, {}, &Candidate::divergence);
  Misreading misreading{.gain = gain_of(least({}), best.divergence)};
  // A wave of compression reads as a shear flow once its components are swapped. That reading has
  // no terms that cancel, and needs a larger gain to make up for it.
  const bool is_order = !std::holds_alternative<OtherLocation>(best.reading);
  const bool is_shear = is_order && !cancels(best.terms);
  if (misreading.gain < (is_shear ? 2 * least_gain : least_gain)) return std::nullopt;
  misreading.may_be_compressible = is_shear || terms_.patterns(best.terms) < 2;
  for (const Candidate& candidate : candidates) {
    // The values cannot decide between readings that are within 10% of each other.
    if (candidate.divergence <= 1.1 * best.divergence + negligible / 10)
      misreading.readings.push_back(candidate.reading);
  }
  return Finding{std::move(misreading), best.terms};
}

bool Diagnosis::confirms_order() const {
  if (terms_.is_silent()) return false;
  const double stated = least({});
  // In a shear flow the terms hardly cancel, but they are small beside the whole gradient.
  const bool is_solenoidal = least({}, &TermSurvey::imbalance) < 0.5 || stated < 0.05;
  std::vector<double> rivals;
  for (const Candidate& candidate : other_orders()) {
    // A Taylor-Green vortex cancels in either order, and only its errors tell the two apart.
    if (cancels(candidate.terms)) return false;
    rivals.push_back(candidate.divergence);
  }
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

bool Diagnosis::cancels(const Reading& reading) const {
  // Terms that are all zero have no imbalance either, but then a change of sign makes no
  // difference.
  Reading flipped = reading;
  flipped.factors.at(1) *= -1;
  Reading flipped_first = reading;
  flipped_first.factors.at(0) *= -1;
  return least(reading, &TermSurvey::imbalance) < cancelling &&
         std::max(least(flipped), least(flipped_first)) > negligible;
}

bool Diagnosis::components_have_one_shape() const {
  return std::ranges::count(geometry_.component_shapes(), geometry_.scalar_shape()) ==
         geometry_.dimension;
}

std::vector<Diagnosis::Candidate> Diagnosis::other_orders() const {
  std::vector<Candidate> candidates;
  if (!components_have_one_shape()) return candidates;
  const std::vector<int> xyz = geometry_.xyz_order();
  Reading reading;
  const std::span components = std::span(reading.components).first(xyz.size());
  while (std::next_permutation(components.begin(), components.end())) {
    if (const std::optional<Candidate> renamed = with_axes_renamed(reading))
      candidates.push_back(*renamed);
    OtherComponents reordered;
    for (const int a : xyz)
      reordered.order.push_back(std::ranges::find(xyz, components[a]) - xyz.begin());
    candidates.push_back({least(reading), reordered, reading});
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
  return Candidate{least(reading), renamed, reading};
}

std::vector<Diagnosis::Candidate> Diagnosis::other_locations() const {
  if (!components_have_one_shape() || placement_ == Placement::points || patches_ == nullptr)
    return {};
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
  return {{terms_.divergence({Difference::forward}), on_faces(false), {Difference::forward}},
          {terms_.divergence({Difference::backward}), on_faces(true), {Difference::backward}},
          // Central differences see only half as much of any noise, which must not favour them.
          {2 * terms_.divergence({Difference::central2}), OtherLocation{Location::centres}, {}}};
}

std::optional<Diagnosis::Finding> Diagnosis::find_factors() const {
  // Below this imbalance, the truncation error of a coarse grid would look like a factor.
  constexpr double truncation = 0.06;
  const double before = least({}, &TermSurvey::imbalance);
  Reading best = terms_.best_factors(stencils_.back());
  // Only the ratios matter, so make the factor of x ±1, with the sign that mirrors the fewest axes.
  const auto negatives = std::ranges::count_if(best.factors, [](double f) { return f < 0; });
  const double along_x = best.factors.at(geometry_.xyz_order()[0]);
  const double unit =
      geometry_.dimension == 2 ? along_x : std::abs(along_x) * (negatives == 2 ? -1 : 1);
  for (int a = 0; a < geometry_.dimension; ++a) best.factors.at(a) /= unit;
  // Factors near ±1 are signs and some noise, unless they do far better than the signs alone.
  Reading signs = best;
  for (double& factor : signs.factors) factor = std::copysign(1, factor);
  const bool are_signs = negatives > 0 && is_near_signs(best, 1.4) &&
                         terms_.imbalance(signs) < 2 * terms_.imbalance(best) + truncation;
  if (are_signs) best = signs;
  const double after = terms_.imbalance(best);
  if (before < truncation || least_gain * after > before) return std::nullopt;
  // Free factors fit more fields by chance than signs do, and fits to patches are not exact.
  if (after > (are_signs ? cancelling : 0.2)) return std::nullopt;
  if (patches_ == nullptr && negatives == 0 && is_near_signs(best, 1.3)) return std::nullopt;
  // Some factors make any linear field or plane wave cancel, so those prove nothing.
  const int patterns = terms_.patterns(best);
  if (patterns < 2) return std::nullopt;

  OtherFactors other;
  for (const int a : geometry_.xyz_order()) {
    const double factor = best.factors.at(a);
    other.factors.push_back(factor);
    if (placement_ != Placement::points) other.steps.push_back(mean_step(grid_.axes[a]) / factor);
    if (factor < 0 && !other.mirrored_axis) other.mirrored_axis = "xyz"[geometry_.direction(a)];
  }
  // Free factors also cancel any one standing wave.
  const bool may_be_compressible = !are_signs && is_one_wave(patterns, geometry_.dimension);
  return Finding{{gain_of(before, after), {other}, may_be_compressible}, best};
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
  const OtherReading& last = misreading.readings.back();
  if (std::holds_alternative<OtherGeometry>(last)) {
    finding += ", so it is probably not planar";
  } else if (!std::holds_alternative<OtherFactors>(last)) {
    finding +=
        fmt::format(", so {} is probably wrong", std::holds_alternative<OtherLocation>(last)
                                                     ? "the location"
                                                     : "the order of the axes or components");
  }
  return misreading.may_be_compressible ? "the flow may just be compressible, but " + finding
                                        : finding;
}

}  // namespace divfree
