#include "divfree/check/scheme_comparison.hpp"

#include <algorithm>
#include <memory>

#include "divfree/base/error.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {
namespace {

/// Another scheme is worth a note if it moves the reference by under this share of what the chosen
/// one does, unless that is itself no more than the solver's tolerance explains.
constexpr double clearly_less = 0.8;
constexpr double negligible_move = 1e-9;

/// Without a uniform periodic axis, spectral is central2, so only one of the two is tried.
bool duplicates_another(Scheme scheme, const ResolvedGeometry& geometry) {
  const Scheme twin = geometry.scheme == Scheme::spectral ? Scheme::central2 : Scheme::spectral;
  return scheme == twin && std::ranges::none_of(geometry.grid.axes, has_fourier_modes);
}

}  // namespace

bool can_compare_schemes(const ResolvedGeometry& geometry, bool has_medium) {
  return geometry.is_whole_box() && !has_medium;
}

SchemeComparison compare_schemes(const Comm& comm, const ResolvedGeometry& geometry,
                                 const CorrectionOptions& correction, const Field& reference,
                                 FixedValues fixed) {
  fixed.balance = true;
  const Domain domain(comm, geometry.grid);
  const std::unique_ptr<FieldComparison> comparison = grid_comparison(domain, nullptr, {});
  Field moved = domain.make_field();
  SchemeComparison result;
  for (const Scheme scheme : all_schemes) {
    if (duplicates_another(scheme, geometry)) continue;
    try {
      const Geometry candidate(comm, ResolvedGeometry(geometry.grid, scheme));
      Projector projector(make_constraint(candidate, correction), {.petsc = PetscOptions::ignored});
      const double scale =
          std::ranges::max(projector.project(reference, moved, fixed).component_scales);
      const double share = comparison->compare(moved, reference, scale).values.relative();
      result.reference_moved[scheme] = share;
      result.figures.emplace_back(fmt::format("error.reference_moved_by.{}", name(scheme)), share);
    } catch (const Error&) {
      continue;  // A scheme that cannot serve here is no candidate.
    }
  }

  const auto chosen = result.reference_moved.find(geometry.scheme.value());
  if (chosen == result.reference_moved.end()) return result;
  const auto [best, least] = *std::ranges::min_element(
      result.reference_moved, {}, [](const auto& entry) { return entry.second; });
  if (least < clearly_less * chosen->second && chosen->second >= negligible_move) {
    result.notes.push_back(fmt::format(
        "{} suits the reference better: it moves the first frame by {:.3g}%, against {:.3g}%",
        Option{"scheme", std::string(name(best))}, 100 * least, 100 * chosen->second));
  }
  return result;
}

}  // namespace divfree
