#pragma once

#include <map>
#include <string>
#include <vector>

#include "divfree/check/checked_projector.hpp"
#include "divfree/check/named_figures.hpp"

namespace divfree {

/// Which scheme a reference obeys best. That is likely to be the one that made the training data.
struct SchemeComparison {
  /// For each scheme that suits the grid: how far its projection moves the reference, as a share.
  std::map<Scheme, double> reference_moved;
  NamedFigures figures;
  /// Names a scheme that does clearly better than the geometry's own, if there is one.
  std::vector<std::string> notes;
};

/// Whether each scheme can be tried at the cost of one direct solve.
[[nodiscard]] bool can_compare_schemes(const ResolvedGeometry& geometry, bool has_medium);

/// Projects one frame of a reference by each scheme. Collective.
[[nodiscard]] SchemeComparison compare_schemes(const Comm& comm, const ResolvedGeometry& geometry,
                                               const CorrectionOptions& correction,
                                               const Field& reference, FixedValues fixed);

/// A note that names a scheme by which a frame has no divergence, if it has some by the geometry's
/// own. Balances near a side do not count, since codes differ there. Collective.
[[nodiscard]] std::vector<std::string> suggest_obeyed_scheme(const Comm& comm,
                                                             const ResolvedGeometry& geometry,
                                                             const Field& u);

}  // namespace divfree
