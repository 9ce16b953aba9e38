#include "divfree/check/projection_summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "divfree/base/option.hpp"
#include "divfree/check/wind_note.hpp"

namespace divfree {
namespace {

using Frames = std::span<const ProjectionFigures>;
using Figure = std::function<double(const ProjectionFigures&)>;

/// A relative error under this is rounding, or the tolerance of the solver.
constexpr double negligible_error = 1e-9;
/// An error has grown if it did so by more than this share, which float32's rounding cannot cause.
constexpr double least_growth = 1e-6;
/// A resolved field has a relative divergence far under this by any scheme. White noise has 1.
constexpr double large_divergence = 0.1;
/// A trained network is seldom so far off, but a field with wrong axes or sides usually is.
constexpr double large_change = 0.25;
/// The divergent part of real winds is well over this share, even in a monthly mean.
constexpr double least_divergent_wind = 0.005;

std::size_t highest(Frames frames, const Figure& figure) {
  return std::ranges::max_element(frames, {}, figure) - frames.begin();
}

double largest(Frames frames, const Figure& figure) {
  return figure(frames[highest(frames, figure)]);
}

void add_column(NamedFigures& figures, Frames frames, const std::string& name,
                const Figure& figure) {
  std::vector<double> values(frames.size());
  std::ranges::transform(frames, values.begin(), figure);
  figures.emplace_back("frames." + name, std::move(values));
}

/// Adds a frame to a total, as if all frames were one long field.
void pool(FieldDifference& total, const FieldDifference& frame) {
  for (const auto part :
       {&FieldDifference::values, &FieldDifference::gradients, &FieldDifference::shear}) {
    total.*part = {std::hypot((total.*part).distance, (frame.*part).distance),
                   std::hypot((total.*part).norm, (frame.*part).norm)};
  }
  if (frame.largest.value > total.largest.value) total.largest = frame.largest;
}

void summarise_divergence(ProjectionSummary& summary, Frames frames) {
  const Figure before = [](const auto& frame) { return frame.divergence_before.value; };
  const Figure after = [](const auto& frame) { return frame.divergence_after.value; };
  const std::string& independent_scheme = frames[0].independent_scheme;
  const double independent_after = largest(frames, &ProjectionFigures::independent_after);
  summary.worst_divergence = highest(frames, before);
  NamedFigures& figures = summary.figures;
  figures.emplace_back("divergence.before", largest(frames, before));
  figures.emplace_back("divergence.after", largest(frames, after));
  figures.emplace_back("divergence.second.scheme", independent_scheme);
  figures.emplace_back("divergence.second.before",
                       largest(frames, &ProjectionFigures::independent_before));
  figures.emplace_back("divergence.second.after", independent_after);
  add_column(figures, frames, "divergence_before", before);
  add_column(figures, frames, "divergence_after", after);
  if (independent_after > large_divergence) {
    summary.notes.push_back(fmt::format(
        "{} still sees a large divergence: the field has a pattern on the scale of the grid that "
        "the enforced scheme cannot see",
        independent_scheme));
  }
}

void summarise_change(ProjectionSummary& summary, Frames frames) {
  const Figure share = [](const auto& frame) { return frame.change.values.relative(); };
  const Figure in_a_value = [](const auto& frame) { return frame.change.largest.value; };
  for (const ProjectionFigures& frame : frames) pool(summary.change, frame.change);
  summary.worst_change = highest(frames, share);
  summary.worst_value = highest(frames, in_a_value);
  const double peak = summary.change.largest.value;
  const double typical = frames[summary.worst_value].change.typical;

  NamedFigures& figures = summary.figures;
  figures.emplace_back("change", summary.change.values.relative());
  figures.emplace_back("worst.change.value", largest(frames, share));
  figures.emplace_back("largest_change", peak);
  figures.emplace_back("worst.largest_change.relative",
                       Distance{peak, typical > 0 ? typical : peak}.relative());
  figures.emplace_back("gradient_change", summary.change.gradients.relative());
  add_column(figures, frames, "change", share);
  add_column(figures, frames, "largest_change", in_a_value);
  add_column(figures, frames, "gradient_change",
             [](const auto& frame) { return frame.change.gradients.relative(); });
  if (summary.has_walls) {
    figures.emplace_back("shear_change", summary.change.shear.relative());
    add_column(figures, frames, "shear_change",
               [](const auto& frame) { return frame.change.shear.relative(); });
  }
  if (frames[0].may_be_wind && largest(frames, share) > least_divergent_wind)
    summary.notes.emplace_back(wind_note);
  if (largest(frames, share) > large_change) {
    summary.notes.emplace_back(
        "the change is large. Unless the input is that far off, check the axes, the spacing, the "
        "sides, and whether it is still normalised");
  }
}

void summarise_sides(ProjectionSummary& summary, Frames frames) {
  SolvabilityAdjustment& fixed = summary.fixed;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const SolvabilityAdjustment& own = frames[k].fixed;
    if (std::abs(own.imbalance) > std::abs(fixed.imbalance)) fixed.imbalance = own.imbalance;
    fixed.adjustment = std::max(fixed.adjustment, own.adjustment);
    fixed.source_adjustment = std::max(fixed.source_adjustment, own.source_adjustment);
    for (const SideOutflow& outflow : frames[k].outflows) {
      summary.outflows_after.try_emplace(outflow.side, frames.size(), std::nan(""))
          .first->second[k] = outflow.after;
    }
  }
  summary.figures.emplace_back("fixed.imbalance", fixed.imbalance);
  summary.figures.emplace_back("fixed.adjustment", fixed.adjustment);
  summary.figures.emplace_back("source.adjustment", fixed.source_adjustment);
}

/// An orthogonal projection never takes a field further from a reference than it moves the
/// reference itself. Growth within that bound is the reference's doing, and more is the norm's or
/// the fixed values'.
void explain_errors(std::vector<std::string>& notes, const ReferenceErrors& errors,
                    bool has_fixed_side) {
  const double before = errors.before.values.relative();
  const double after = errors.after.values.relative();
  const bool exceeds_bound =
      after > before + errors.reference_moved.values.relative() + negligible_error;
  if (exceeds_bound && has_fixed_side) {
    notes.push_back(
        fmt::format("the correction made the error larger. If the fixed values differ from the "
                    "reference's, give better ones with {}, or open those sides",
                    Option{"boundary-values"}));
  } else if (exceeds_bound) {
    notes.push_back(
        fmt::format("the correction made the error larger, because its norm trusts some values "
                    "less than others. Check the sides, and any {} or {}",
                    Option{"weight"}, Option{"density"}));
  } else if (after > before * (1 + least_growth)) {
    notes.emplace_back(
        "the correction made the error larger, because the reference does not obey this "
        "constraint. Check the sides, the end points, the spacing and the scheme");
  }
  for (const auto& [name, part] : {std::pair("gradients", &FieldDifference::gradients),
                                   std::pair("wall shear", &FieldDifference::shear)}) {
    if ((errors.after.*part).relative() <= 2 * (errors.before.*part).relative() + negligible_error)
      continue;
    notes.push_back(fmt::format(
        "the correction more than doubled the error of {}. Check the sides and any fixed values "
        "before taking derivatives of the result. Where the size of cells jumps, try {}",
        name, Option{"norm", "volume"}));
  }
}

void summarise_errors(ProjectionSummary& summary, Frames frames, bool has_fixed_side) {
  NamedFigures& figures = summary.figures;
  add_column(figures, frames, "error_before", [](const auto& frame) {
    return frame.errors ? frame.errors->before.values.relative() : NAN;
  });
  add_column(figures, frames, "error_after", [](const auto& frame) {
    return frame.errors ? frame.errors->after.values.relative() : NAN;
  });
  const auto lacking =
      std::ranges::count_if(frames, [](const auto& frame) { return !frame.errors; });
  if (lacking > 0) {
    summary.notes_on_errors.push_back(fmt::format(
        "frames whose reference has NaN or infinite values are left out of the error: {} of {}",
        lacking, frames.size()));
  }
  if (lacking == std::ssize(frames)) return;

  ReferenceErrors& errors = summary.errors.emplace();
  for (const auto& [name, stage] :
       {std::pair("before", &ReferenceErrors::before), std::pair("after", &ReferenceErrors::after),
        std::pair("reference_moved", &ReferenceErrors::reference_moved)}) {
    FieldDifference& total = errors.*stage;
    for (const ProjectionFigures& frame : frames) {
      if (frame.errors) pool(total, *frame.errors.*stage);
    }
    figures.emplace_back(fmt::format("error.{}", name), total.values.relative());
    figures.emplace_back(fmt::format("error.gradient.{}", name), total.gradients.relative());
    if (summary.has_walls)
      figures.emplace_back(fmt::format("error.shear.{}", name), total.shear.relative());
    figures.emplace_back(fmt::format("error.largest.{}", name), total.largest.value);
  }
  explain_errors(summary.notes_on_errors, errors, has_fixed_side);
}

}  // namespace

ProjectionSummary summarise(std::span<const ProjectionFigures> frames,
                            const ProjectionCircumstances& circumstances) {
  ProjectionSummary summary{.has_walls =
                                std::ranges::any_of(frames, &ProjectionFigures::has_walls)};
  summarise_divergence(summary, frames);
  for (const ProjectionFigures& frame : frames)
    summary.reach = worse_reach(summary.reach, frame.reach);
  add_reach(summary.figures, summary.reach);
  summarise_change(summary, frames);
  summarise_sides(summary, frames);
  if (circumstances.has_reference) summarise_errors(summary, frames, circumstances.has_fixed_side);
  summary.figures.emplace_back("solver", frames.back().solver);
  summary.figures.emplace_back("passes",
                               static_cast<Index>(largest(frames, &ProjectionFigures::passes)));
  summary.figures.emplace_back("iterations",
                               static_cast<Index>(largest(frames, &ProjectionFigures::iterations)));
  return summary;
}

}  // namespace divfree
