#include "divfree/check/split_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace divfree {
namespace {

/// On a smooth flow the misfit is a few percent even on a coarse mesh. More than this has a cause.
constexpr double large_misfit = 0.1;

/// Adds the energy of a part in each frame, and returns their mean.
double add_energy(NamedFigures& figures, std::span<const SplitFigures> frames,
                  const std::string& name, double PartEnergies::*part) {
  std::vector<double> energies;
  double mean = 0;
  for (const SplitFigures& frame : frames)
    mean += energies.emplace_back(frame.energy.*part) / static_cast<double>(frames.size());
  figures.emplace_back("frames.energy." + name, energies);
  figures.emplace_back("energy." + name, mean);
  return mean;
}

}  // namespace

SplitMeter::SplitMeter(const HelmholtzSplit& split)
    : split_(split), reach_(find_reach(split.parts_geometry(), split.constraint())) {}

SplitFigures SplitMeter::measure(const HelmholtzParts& parts) const {
  const auto energy = [&](const Field& part) {
    return std::pow(split_.constraint().norm().of(part, parts.scale), 2) / 2 *
           split_.parts_geometry().resolved().thickness();
  };
  return {.energy = {.solenoidal = energy(parts.solenoidal),
                     .irrotational = energy(parts.irrotational),
                     .harmonic = energy(parts.harmonic),
                     .total = energy(parts.whole)},
          .reach = reach_,
          .has_stream_function = !parts.stream_function.empty(),
          .stream_function_misfit = parts.stream_function_misfit};
}

SplitSummary summarise(std::span<const SplitFigures> frames) {
  SplitSummary summary{.has_stream_function = frames[0].has_stream_function};
  const double total = add_energy(summary.figures, frames, "total", &PartEnergies::total);
  for (const auto& [name, part] : {std::pair("solenoidal", &PartEnergies::solenoidal),
                                   std::pair("irrotational", &PartEnergies::irrotational),
                                   std::pair("harmonic", &PartEnergies::harmonic)}) {
    const double mean = add_energy(summary.figures, frames, name, part);
    summary.figures.emplace_back(std::string("share.") + name, total > 0 ? mean / total : 0);
  }
  double misfit = 0;
  for (const SplitFigures& frame : frames) {
    summary.reach = worse_reach(summary.reach, frame.reach);
    misfit = std::max(misfit, frame.stream_function_misfit);
  }
  add_reach(summary.figures, summary.reach);
  if (summary.has_stream_function) summary.figures.emplace_back("streamfunction.misfit", misfit);
  if (misfit > large_misfit) {
    summary.notes.emplace_back(
        "a flow has no stream function if it comes out of a hole or varies on the scale of the "
        "grid, so the result is that of the nearest flow that has one. If the hole is an obstacle, "
        "make its edge a wall");
  }
  return summary;
}

}  // namespace divfree
