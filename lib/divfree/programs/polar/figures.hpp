#pragma once

#include "divfree/programs/polar/inputs.hpp"

namespace divfree::polar {

/// The figures of one trajectory. Those that do not apply are 0.
struct Figures {
  double track = 0, sample = 0;
  double angular_momentum = 0, phi0 = 0;
  Point normal{};
  double drift_before = 0, drift_after = 0;
  double energy_before = 0, energy_after = 0;
  double change = 0, out_of_plane = 0, extrapolated = 0, largest_turn = 0, gaps = 0;
};

/// `original` is empty for radii.
[[nodiscard]] Figures measure(std::span<const double> times, std::span<const Point> original,
                              const Orbit& orbit, const PolarOptions& options);

/// Every rank's figures in the order of the input, on every rank. Collective.
[[nodiscard]] std::vector<Figures> gather(const Comm& world, const std::vector<Figures>& own);

void report_figures(Report& report, const std::vector<Figures>& rows, const Inputs& inputs,
                    const PolarOptions& options);

}  // namespace divfree::polar
