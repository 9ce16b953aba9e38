#pragma once

#include <span>
#include <string>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/enforce/helmholtz/split.hpp"

namespace divfree {

/// ½ ∫ |u|² of each part, and of the field. The parts are orthogonal, so the first three sum to the
/// last.
struct PartEnergies {
  double solenoidal = 0;
  double irrotational = 0;
  double harmonic = 0;
  double total = 0;
};

/// What is measured on the parts of one frame.
struct SplitFigures {
  PartEnergies energy;
  Reach reach;
  bool has_stream_function = false;
  double stream_function_misfit = 0;
};

/// Checks that a field can be split, and measures its parts.
class SplitMeter {
public:
  /// The split must still have its mesh, and must outlive this. Collective.
  explicit SplitMeter(const HelmholtzSplit& split);

  /// @throws Error if the balances miss a whole region, whose parts would then mean nothing.
  void require_reach() const { reach_.require_enough(); }
  /// Collective.
  [[nodiscard]] SplitFigures measure(const HelmholtzParts& parts) const;

private:
  const HelmholtzSplit& split_;
  Reach reach_;
};

/// The splits of all frames together.
struct SplitSummary {
  bool has_stream_function = false;
  Reach reach;
  /// The energies, their means over the frames, the parts' shares, and the largest misfit.
  NamedFigures figures;
  std::vector<std::string> notes;
};

/// There must be a frame.
[[nodiscard]] SplitSummary summarise(std::span<const SplitFigures> frames);

}  // namespace divfree
