#include "divfree/programs/pde/judgement.hpp"

#include <cmath>

#include "divfree/programs/pde/presets.hpp"

namespace divfree::pde {
namespace {

/// A field is flat if it spans less than this share of the problem's amplitude.
constexpr double flat_share = 0.05;

double ratio(double value, double scale) { return value == 0 ? 0 : value / scale; }

/// The amplitude is the range of the values and their targets, which no offset changes. Only a
/// constant has to be measured by its magnitude. Returns whether the field is flat.
bool find_amplitudes(const Problem& problem, const std::vector<Figures>& frames, double precision,
                     std::vector<double>& amplitudes) {
  std::vector<double> spans;
  std::vector<double> magnitudes;
  for (int c = 0; c < problem.components(); ++c) {
    Extent values;
    Extent all;
    for (const Figures& frame : frames) {
      values.add(frame.components[c].values);
      all.add(frame.components[c].targets);
    }
    all.add(values);
    spans.push_back(values.width());
    amplitudes.push_back(all.width());
    magnitudes.push_back(all.magnitude());
  }
  const std::vector<int> velocity = velocity_components(problem.words);
  for (const int c : velocity) {
    for (const int other : velocity) {
      amplitudes[c] = std::max(amplitudes[c], amplitudes[other]);
      magnitudes[c] = std::max(magnitudes[c], magnitudes[other]);
    }
  }
  bool is_flat = true;
  for (int c = 0; c < problem.components(); ++c) {
    if (amplitudes[c] <= std::min(8 * precision, 1e-3) * magnitudes[c])
      amplitudes[c] = magnitudes[c];
    is_flat = is_flat && spans[c] <= flat_share * amplitudes[c];
  }
  return is_flat;
}

/// The size of the terms for a field that varies by its amplitude over the domain and the duration.
/// It is the lesser of those with and without d/dt, so that a short record hides nothing.
double natural_size(const Statement& equation, const std::vector<double>& slopes,
                    const Point& lengths, double duration, const std::vector<double>& amplitudes) {
  double in_time = 0;
  double in_space = 0;
  for (std::size_t s = 0; s < slopes.size(); ++s) {
    const auto& [component, space, time] = equation.unknowns()[s];
    double size = slopes[s] * amplitudes[component] / std::pow(duration, time);
    for (int d = 0; d < 3; ++d) size /= std::pow(lengths.at(d), space.at(d));
    (time > 0 ? in_time : in_space) += size;
  }
  return in_time > 0 && in_space > 0 ? std::min(in_time, in_space) : in_time + in_space;
}

/// Whether transport or waves would change the field by half its amplitude within a step, which is
/// a quarter of a sine's period. The frames may then alias, and look smooth in time though they are
/// not. Noise swells derivatives of higher order, so those count only beyond the floor.
bool outruns(const Statement& equation, const Figures& frame, std::size_t e,
             const std::vector<double>& amplitudes) {
  double capacity = 0;
  for (std::size_t s = 0; s < equation.unknowns().size(); ++s) {
    const Unknown& unknown = equation.unknowns()[s];
    if (unknown.time > 0 && unknown.order() == unknown.time)
      capacity +=
          frame.slopes[e][s] * amplitudes[unknown.component] / std::pow(frame.step, unknown.time);
  }
  const ResidualSizes& sizes = frame.residuals[e];
  return capacity > 0 && std::max(sizes.transport, sizes.waves - 2 * sizes.floor) > capacity / 2;
}

/// Whether the equation itself asks for a first change that is over within a step, as rough initial
/// values do. A field that changes faster than the equation asks has no such excuse.
bool starts_stiffly(const std::vector<Figures>& frames, std::size_t e) {
  if (frames.size() < 2) return false;
  const ResidualSizes& first = frames[0].residuals[e];
  const double later =
      std::max(frames[1].residuals[e].drive,
               frames[std::min<std::size_t>(2, frames.size() - 1)].residuals[e].drive);
  return first.change > 0 && first.drive > 3 * later && first.change < 1.5 * first.drive;
}

/// Whether a frame's floor towers over those shortly before and after it. A jump in time raises the
/// floor as much as the residual, and must not pass on it. Pairs step over a wave's zeros.
bool is_abrupt(const std::vector<Figures>& frames, std::size_t f, std::size_t e) {
  constexpr std::size_t reach = 9;  // Beyond the stencils that cross the jump.
  const auto floor = [&](std::size_t k) { return frames[k].residuals[e].floor; };
  const auto calmest = [&](std::size_t first, std::size_t last) {
    double lowest = floor(f);
    for (std::size_t k = first; k < last; ++k)
      lowest = std::min(lowest, std::max(floor(k), floor(k + 1)));
    return lowest;
  };
  const double before = calmest(f - std::min(f, reach), f);
  const double after = f + reach < frames.size() ? calmest(f, f + reach) : 0;
  return floor(f) > 30 * std::max(before, after);
}

}  // namespace

bool Finding::is_better_than(const Finding& other) const {
  const auto rank = [](const Finding& finding) {
    return std::tuple(finding.applies, finding.verdict, std::isnan(finding.measured.value),
                      finding.measured.value);
  };
  return rank(*this) < rank(other);
}

Judgement judge_sample(const Problem& problem, const std::vector<Figures>& frames, double duration,
                       std::optional<double> tolerance, double precision) {
  Judgement result;
  result.is_trivial = find_amplitudes(problem, frames, precision, result.amplitudes);
  result.findings.resize(frames.size());
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    const Statement& equation = problem.equations[e];
    // A frame that has decayed to rounding is measured by the terms of the whole sample.
    double typical = 0;
    for (const Figures& frame : frames) typical = std::hypot(typical, frame.residuals[e].terms);
    typical /= std::sqrt(static_cast<double>(frames.size()));
    const auto is_outrun = [&](const Figures& frame) {
      return outruns(equation, frame, e, result.amplitudes);
    };
    // A standing wave shows its speed only away from its zeros in time.
    const bool waves_outrun = std::ranges::any_of(frames, [&](const Figures& frame) {
      return frame.residuals[e].waves > frame.residuals[e].transport && is_outrun(frame);
    });
    // The stencils of this many frames reach back to the first.
    const std::size_t stiff_frames = starts_stiffly(frames, e) ? stencil_width(1) / 2 + 2 : 0;
    for (std::size_t f = 0; f < frames.size(); ++f) {
      const Figures& frame = frames[f];
      const ResidualSizes& sizes = frame.residuals[e];
      const double scale = std::max(
          {sizes.terms, typical,
           natural_size(equation, frame.slopes[e], frame.lengths, duration, result.amplitudes)});
      Measured measured{ratio(sizes.residual, scale), with_higher_terms(ratio(sizes.floor, scale))};
      Verdict verdict = judge(measured, tolerance, precision);
      if (frame.bad_values > 0) measured.value = std::nan("");
      if (!std::isfinite(measured.value)) {
        verdict = Verdict::violation;
      } else if (verdict == Verdict::violation && f < stiff_frames) {
        verdict = Verdict::cannot_judge;
        measured.floor = std::max(1.0, measured.value);
        result.starts_stiffly = true;
      } else if (verdict == Verdict::violation && (waves_outrun || is_outrun(frame))) {
        verdict = Verdict::cannot_judge;
        measured.floor = std::max(1.0, measured.value);
        result.outruns_frames = true;
      } else if (verdict != Verdict::violation && measured.value > tolerance.value_or(1e-3) &&
                 is_abrupt(frames, f, e)) {
        verdict = Verdict::cannot_judge;
        result.jumps = true;
      } else if (sizes.coverage < 0.5) {
        verdict = std::max(verdict, Verdict::cannot_judge);
      }
      result.is_trivial = result.is_trivial && measured.value < 0.5 && sizes.coverage > 0;
      result.findings[f].push_back(
          {true, measured, verdict, sizes.residual, sizes.largest, sizes.coverage});
    }
  }
  for (std::size_t f = 0; f < frames.size(); ++f) {
    for (std::size_t k = 0; k < condition_names.size(); ++k) {
      Finding& worst = result.findings[f].emplace_back();
      for (int c = 0; c < problem.components(); ++c) {
        const auto& [weight, rms, largest, floor] = frames[f].components[c].misfits.at(k);
        const Measured measured{ratio(rms, result.amplitudes[c]),
                                ratio(floor, result.amplitudes[c])};
        const Finding own{weight > 0, measured, judge(measured, tolerance, precision),
                          rms,        largest,  weight};
        if (worst.is_better_than(own)) worst = own;
      }
    }
  }
  return result;
}

}  // namespace divfree::pde
