#include "divfree/check/pde/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "divfree/check/pde/presets.hpp"

namespace divfree::pde {
namespace {

/// A field is flat if it spans less than this share of the problem's amplitude.
constexpr double flat_share = 0.05;
/// A flat field is no solution at all, not even a trivial one, once its residual is this large a
/// part of the terms.
constexpr double largest_trivial_residual = 0.5;
/// A frame cannot pass if less than this share of its volume has a residual.
constexpr double least_coverage = 0.5;
/// Unless the user gives a tolerance, a residual under this is harmless even beside a jump in time.
constexpr double harmless_residual = 1e-3;
/// The floor of a smooth solution varies by far less than this factor within a few frames.
constexpr double abrupt_rise = 30;
/// A residual cannot pass once it has changed a component by this share of its deviation.
constexpr double largest_accumulation = 0.02;
/// Nor can one that has this share of the terms in line with one of them. In an equation of two
/// terms, that is a coefficient which is wrong by 2.5%.
constexpr double largest_along_terms = 0.0125;

struct Amplitudes {
  std::vector<double> of_components;
  std::vector<double> magnitudes;  ///< An offset makes these larger than the amplitudes.
  bool is_flat = true;
};

/// The amplitude of a component is the range of its values and their targets, which no offset
/// changes. A constant has no range, and is measured by its magnitude. The components of a velocity
/// share one amplitude.
Amplitudes find_amplitudes(const Problem& problem, const std::vector<FrameFigures>& frames,
                           double precision) {
  std::vector<double> value_ranges;
  std::vector<double> ranges;
  std::vector<double> magnitudes;
  for (int c = 0; c < problem.components(); ++c) {
    Extent values;
    Extent all;
    for (const FrameFigures& frame : frames) {
      values.add(frame.components[c].values);
      all.add(frame.components[c].targets);
    }
    all.add(values);
    value_ranges.push_back(values.width());
    ranges.push_back(all.width());
    magnitudes.push_back(all.magnitude());
  }
  const std::vector<int> velocity = velocity_components(problem.words);
  for (const int c : velocity) {
    for (const int other : velocity) {
      ranges[c] = std::max(ranges[c], ranges[other]);
      magnitudes[c] = std::max(magnitudes[c], magnitudes[other]);
    }
  }
  // A range of a few units in the last place is rounding. In float16 that would be nearly 1%, which
  // may be real, so it is capped.
  const double constant_share = std::min(8 * precision, 1e-3);
  Amplitudes result{.magnitudes = magnitudes};
  for (int c = 0; c < problem.components(); ++c) {
    const double amplitude =
        ranges[c] <= constant_share * magnitudes[c] ? magnitudes[c] : ranges[c];
    result.of_components.push_back(amplitude);
    result.is_flat = result.is_flat && value_ranges[c] <= flat_share * amplitude;
  }
  return result;
}

/// Picks the residual and the floor of some of a frame's points.
struct Points {
  double ResidualSizes::*residual;
  double ResidualSizes::*floor;
};
constexpr Points all_points{&ResidualSizes::residual, &ResidualSizes::floor};
constexpr Points inner_points{&ResidualSizes::inner_residual, &ResidualSizes::inner_floor};

/// Judges one equation in each frame of a sample.
class EquationJudge {
public:
  EquationJudge(const Problem& problem, std::size_t equation, const SampleFigures& sample,
                const Amplitudes& amplitudes)
      : unknowns_(problem.equations[equation].unknowns()),
        equation_(equation),
        sample_(sample),
        amplitudes_(amplitudes.of_components),
        is_forced_(problem.equations[equation].uses("t")) {
    for (std::size_t f = 0; f < frame_count(); ++f) {
      typical_terms_ = std::hypot(typical_terms_, sizes(f).terms);
      typical_change_ = std::hypot(typical_change_, sizes(f).change);
      waves_outrun_ = waves_outrun_ || (sizes(f).waves > sizes(f).transport && outruns(f));
    }
    typical_terms_ /= std::sqrt(static_cast<double>(frame_count()));
    typical_change_ /= std::sqrt(static_cast<double>(frame_count()));
    // The stencils of this many frames reach back to the first.
    if (starts_stiffly()) stiff_frames_ = stencil_width(1) / 2 + 2;
    for (const Unknown& unknown : unknowns_) {
      const int c = unknown.component;
      is_forced_ = is_forced_ || is_forcing(c);
      if (unknown.order() == 0 && !is_forcing(c))
        offset_ = std::max(offset_, ratio(amplitudes.magnitudes[c], amplitudes_[c]));
    }
    first_accumulated_ = std::min(find_accumulation(), find_damping());
  }

  Finding judge_frame(std::size_t f, std::optional<double> tolerance, double precision) const {
    const auto [in_time, in_space] = natural_sizes(f);
    // The lesser of the two counts, so that a short record hides nothing.
    const double natural =
        in_time > 0 && in_space > 0 ? std::min(in_time, in_space) : in_time + in_space;
    const double scale = std::max({sizes(f).terms, typical_terms_, natural});
    // An offset in a factor, such as a density's, swells terms that then cancel each other.
    const double dilution =
        in_time > 0 ? std::clamp(scale / (2 * typical_change_ + in_time), 1.0, offset_) : 1;
    Measured measured{ratio(sizes(f).residual, scale),
                      with_higher_terms(ratio(sizes(f).floor, scale))};
    if (sample_.frames[f].bad_values > 0) measured.value = std::nan("");
    const Measured inner{ratio(sizes(f).inner_residual, scale),
                         with_higher_terms(ratio(sizes(f).inner_floor, scale))};
    // A far larger residual at the sides, as at a discontinuity there, spills into the inner
    // points.
    const bool is_inner_sound = !is_abrupt(f, inner_points) && measured.value <= 3 * inner.value;
    if (measured.value <= measured.floor && is_inner_sound &&
        judge(measured, tolerance, precision, dilution) != Verdict::pass &&
        judge(inner, tolerance, precision) == Verdict::violation)
      measured = inner;
    Verdict verdict = judge(measured, tolerance, precision, dilution);
    // One-sided formulas amplify rounding, which widens the floor but cannot hide a smooth fault.
    const double narrowed = std::max(ratio(central_floor(f), scale), 2 * measured.value);
    if (verdict == Verdict::cannot_judge && sizes(f).limit == Limit::values &&
        narrowed < measured.floor)
      verdict = judge({measured.value, narrowed}, tolerance, precision, dilution);
    const bool is_within_tolerance =
        measured.value <= tolerance.value_or(default_tolerance(precision));
    const bool matters =
        dilution * measured.value > tolerance.value_or(harmless_residual) && !is_within_tolerance;
    const bool is_jump =
        matters && (is_uncaused_jump(f, all_points) || is_uncaused_jump(f, inner_points));

    Doubt doubt = judge(measured, tolerance, precision) == verdict ? Doubt::floor : Doubt::offset;
    const auto withhold = [&](Doubt reason) {
      if (verdict == Verdict::violation) measured.floor = std::max(1.0, measured.value);
      verdict = Verdict::cannot_judge;
      doubt = reason;
    };
    if (!std::isfinite(measured.value)) {
      verdict = Verdict::violation;
    } else if (is_jump) {
      verdict = Verdict::violation;
      measured.floor = std::min(calm_floor(f, all_points), calm_floor(f, inner_points)) / scale;
    } else if (verdict != Verdict::pass && f < stiff_frames_) {
      withhold(Doubt::starts_stiffly);
    } else if (verdict != Verdict::pass && (waves_outrun_ || outruns(f))) {
      withhold(Doubt::outruns_frames);
    } else if (verdict != Verdict::violation && matters && is_abrupt(f, all_points)) {
      withhold(Doubt::jumps);
    } else if (verdict != Verdict::violation && sizes(f).coverage < least_coverage) {
      withhold(Doubt::coverage);
    } else if (verdict == Verdict::pass && !is_within_tolerance && f >= first_accumulated_) {
      withhold(Doubt::accumulates);
    } else if (verdict == Verdict::pass && !is_within_tolerance &&
               dilution * sizes(f).along_terms > largest_along_terms * scale) {
      withhold(Doubt::coefficient);
    }
    return {.applies = true,
            .measured = measured,
            .verdict = verdict,
            .doubt = doubt,
            .limit = sizes(f).limit,
            .is_jump = is_jump,
            .rms = sizes(f).residual,
            .largest = sizes(f).largest,
            .weight = sizes(f).coverage};
  }

private:
  [[nodiscard]] std::size_t frame_count() const { return sample_.frames.size(); }
  [[nodiscard]] bool is_forcing(int component) const {
    return component >= std::ssize(amplitudes_);
  }
  [[nodiscard]] const ResidualSizes& sizes(std::size_t f) const {
    return sample_.frames[f].residuals[equation_];
  }

  /// The sizes that the terms with and without d/dt would have, if the field varied by its
  /// amplitude over the domain and the duration.
  [[nodiscard]] std::pair<double, double> natural_sizes(std::size_t f) const {
    double in_time = 0;
    double in_space = 0;
    for (std::size_t s = 0; s < unknowns_.size(); ++s) {
      const auto& [component, space, time] = unknowns_[s];
      if (is_forcing(component)) continue;
      double size = sizes(f).slopes[s] * amplitudes_[component] / std::pow(sample_.duration, time);
      for (int d = 0; d < 3; ++d) size /= std::pow(sample_.frames[f].lengths.at(d), space.at(d));
      (time > 0 ? in_time : in_space) += size;
    }
    return {in_time, in_space};
  }

  /// The first frame by which the residual has added up to a real change of the field, or else the
  /// number of frames. A slow loss is a tiny part of the terms, but unlike the errors of rounding
  /// and of central differences it always has the same sign.
  [[nodiscard]] std::size_t find_accumulation() const {
    const auto rate = std::ranges::find_if(unknowns_, [](const Unknown& unknown) {
      return unknown.time == 1 && unknown.order() == 1;
    });
    if (rate == unknowns_.end()) return frame_count();
    // A field that is uniform in space has no deviation, so a share of its amplitude serves.
    double size = amplitudes_[rate->component] / 20;
    for (std::size_t f = 0; f < frame_count(); ++f) size = std::max(size, sizes(f).deviation);
    double mean = 0;
    double deviation = 0;
    for (std::size_t f = 1; f < frame_count(); ++f) {
      const double half_step = sample_.frames[f - 1].step / 2;
      mean += half_step * (sizes(f - 1).mean_rate + sizes(f).mean_rate);
      deviation += half_step * (sizes(f - 1).deviation_rate + sizes(f).deviation_rate);
      if (std::hypot(mean, deviation) > largest_accumulation * size) return f;
    }
    return frame_count();
  }

  /// The same for a wave. If R damps it, the amplitude falls at the rate power / (2 speed²).
  [[nodiscard]] std::size_t find_damping() const {
    double speed_squared = 0;
    for (std::size_t f = 0; f < frame_count(); ++f)
      speed_squared += sizes(f).speed_squared / static_cast<double>(frame_count());
    double work = 0;
    for (std::size_t f = 1; f < frame_count(); ++f) {
      work += sample_.frames[f - 1].step * (sizes(f - 1).power + sizes(f).power) / 2;
      if (std::abs(work) > largest_accumulation * 2 * speed_squared) return f;
    }
    return frame_count();
  }

  /// Whether transport or waves would change the field by half its amplitude within a step, which
  /// is a quarter of a sine's period. The frames may then alias, and look smooth in time though
  /// they are not. Roughness swells derivatives of higher order, so waves count only beyond the
  /// floor.
  [[nodiscard]] bool outruns(std::size_t f) const {
    // This is how large the terms in time can be if the field changes by its amplitude in a step.
    double capacity = 0;
    for (std::size_t s = 0; s < unknowns_.size(); ++s) {
      const Unknown& unknown = unknowns_[s];
      if (unknown.time == 0 || total(unknown.space) > 0) continue;
      capacity += sizes(f).slopes[s] * amplitudes_[unknown.component] /
                  std::pow(sample_.frames[f].step, unknown.time);
    }
    const double speed = std::max(sizes(f).transport, sizes(f).waves - 2 * sizes(f).floor);
    return capacity > 0 && speed - sizes(f).noise > capacity / 2;
  }

  /// Whether the equation itself asks for a first change that is over within a step, as rough
  /// initial values do. A field that changes faster than the equation asks has no such excuse.
  [[nodiscard]] bool starts_stiffly() const {
    // The change is over if the drive falls by this factor, which is a little more than e.
    constexpr double least_decay = 3;
    // A difference across such a change is rough, so it may exceed the drive by this factor.
    constexpr double most_overshoot = 1.5;
    if (frame_count() < 2) return false;
    const ResidualSizes& first = sizes(0);
    const double later =
        std::max(sizes(1).drive, sizes(std::min<std::size_t>(2, frame_count() - 1)).drive);
    return first.change > 0 && first.drive > least_decay * later &&
           first.change < most_overshoot * first.drive;
  }

  /// The floor of the inner points, in the nearest frame whose formulas in time are central.
  [[nodiscard]] double central_floor(std::size_t f) const {
    const std::size_t reach = std::min<std::size_t>(stencil_width(1) / 2, (frame_count() - 1) / 2);
    return sizes(std::clamp(f, reach, frame_count() - 1 - reach)).inner_floor;
  }

  /// The floor that a frame has shortly before and after it, whichever is the higher.
  [[nodiscard]] double calm_floor(std::size_t f, Points points) const {
    // This many frames away, no stencil crosses a jump.
    constexpr std::size_t reach = 9;
    // Floors are taken in pairs, so that a wave's zero does not count as calm.
    const auto calmest = [&](std::size_t first, std::size_t last) {
      double lowest = sizes(f).*points.floor;
      for (std::size_t k = first; k < last; ++k)
        lowest = std::min(lowest, std::max(sizes(k).*points.floor, sizes(k + 1).*points.floor));
      return lowest;
    };
    const bool has_before = f >= reach;
    const bool has_after = f + reach < frame_count();
    const double before = has_before || !has_after ? calmest(f - std::min(f, reach), f) : 0;
    return std::max(before, has_after ? calmest(f, f + reach) : 0);
  }

  /// Whether a frame's floor towers over those near it. A jump in time raises the floor as much as
  /// the residual, and must not pass on it.
  [[nodiscard]] bool is_abrupt(std::size_t f, Points points) const {
    // One-sided differences raise the floors of the outermost frames by themselves.
    const double at_end = f < 2 || f + 2 >= frame_count() ? 10 : 1;
    return sizes(f).*points.floor > at_end * abrupt_rise * calm_floor(f, points);
  }

  /// Whether the field jumps near this frame, and the terms that drive it do not. They would if the
  /// change were a true one that is merely too fast for the frames. A term that depends on the time
  /// itself may act between two frames, unseen.
  [[nodiscard]] bool is_uncaused_jump(std::size_t f, Points points) const {
    // A value that is suddenly changed on a side, and then diffuses inward, gives 0.4 or more.
    constexpr double most_drive = 0.25;
    constexpr std::size_t reach = stencil_width(1) / 2;
    if (is_forced_ || !is_abrupt(f, points) ||
        !(sizes(f).*points.residual > abrupt_rise * calm_floor(f, points)))
      return false;
    for (std::size_t k = f - std::min(f, reach); k <= f + reach && k < frame_count(); ++k) {
      if (is_abrupt(k, points) && !(sizes(k).jolt_drive < most_drive * sizes(k).jolt_change))
        return false;
    }
    return true;
  }

  const std::vector<Unknown>& unknowns_;
  std::size_t equation_;
  const SampleFigures& sample_;
  const std::vector<double>& amplitudes_;
  bool is_forced_;
  /// The largest ratio of magnitude to amplitude, among components that are factors of a term.
  double offset_ = 1;
  /// The terms' size over the whole sample, by which a frame that has decayed is measured.
  double typical_terms_ = 0;
  double typical_change_ = 0;
  std::size_t first_accumulated_ = 0;
  /// A standing wave shows its speed only away from its zeros in time, so one frame that outruns
  /// casts doubt on all.
  bool waves_outrun_ = false;
  std::size_t stiff_frames_ = 0;
};

/// Returns the finding of the worst component. A normal derivative is measured by its prescribed
/// size. That may be 0, so it counts as at least a quarter of the amplitude over the length.
Finding judge_condition(const FrameFigures& frame, std::size_t condition,
                        const std::vector<double>& amplitudes, std::optional<double> tolerance,
                        double precision) {
  Finding worst;
  for (std::size_t c = 0; c < amplitudes.size(); ++c) {
    const Misfit& misfit = frame.components[c].misfits.at(condition);
    const double scale =
        condition == neumann_condition
            ? std::max(misfit.target, amplitudes[c] / 4 / std::ranges::max(frame.lengths))
            : amplitudes[c];
    const Measured measured{ratio(misfit.rms, scale), ratio(misfit.floor, scale)};
    const Finding own{.applies = misfit.weight > 0,
                      .measured = measured,
                      .verdict = judge(measured, tolerance, precision),
                      .limit = misfit.limit,
                      .rms = misfit.rms,
                      .largest = misfit.largest,
                      .weight = misfit.weight};
    if (worst.is_better_than(own)) worst = own;
  }
  return worst;
}

}  // namespace

bool Finding::is_better_than(const Finding& other) const {
  const auto rank = [](const Finding& finding) {
    return std::tuple(finding.applies, finding.verdict, std::isnan(finding.measured.value),
                      finding.measured.value);
  };
  return rank(*this) < rank(other);
}

SampleJudgement judge_sample(const Problem& problem, const SampleFigures& sample,
                             double precision) {
  const Amplitudes amplitudes = find_amplitudes(problem, sample.frames, precision);
  SampleJudgement result{.amplitudes = amplitudes.of_components,
                         .is_trivial = amplitudes.is_flat && !problem.equations.empty()};
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    const EquationJudge equation(problem, e, sample, amplitudes);
    std::vector<Finding>& findings = result.findings.emplace_back();
    for (std::size_t f = 0; f < sample.frames.size(); ++f) {
      const Finding& finding =
          findings.emplace_back(equation.judge_frame(f, problem.tolerance, precision));
      result.is_trivial = result.is_trivial && finding.weight > 0 &&
                          finding.measured.value < largest_trivial_residual;
    }
  }
  for (std::size_t k = 0; k < condition_names.size(); ++k) {
    std::vector<Finding>& findings = result.findings.emplace_back();
    for (const FrameFigures& frame : sample.frames)
      findings.push_back(
          judge_condition(frame, k, result.amplitudes, problem.tolerance, precision));
  }
  return result;
}

}  // namespace divfree::pde
