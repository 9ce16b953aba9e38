#include "divfree/check/scheme_comparison.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "divfree/base/error.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"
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

/// Sets the first and last `margin` layers along an axis to zero.
void clear_margins(Slab& values, int axis, Index margin) {
  const Shape& shape = values.shape();
  if (axis == 0) {
    std::ranges::fill(values.values({0, margin}), 0.0);
    std::ranges::fill(values.values({shape[0] - margin, shape[0]}), 0.0);
    return;
  }
  const Index layer = axis == 1 ? shape[2] : 1;
  const Index line = shape.at(axis) * layer;
  for (Index first = 0; first < values.size(); first += line) {
    const std::span<double> part = values.values().subspan(first, line);
    std::ranges::fill(part.first(margin * layer), 0.0);
    std::ranges::fill(part.last(margin * layer), 0.0);
  }
}

/// The largest relative divergence by a scheme, away from the sides, or any value of it that is
/// over `limit`. It is infinite if the scheme has no meaning on the grid, or if too few balances
/// are left to tell. Collective.
double inner_divergence(const Domain& domain, Scheme scheme, const Field& u,
                        const std::vector<double>& scales, double limit) {
  constexpr Index margin = 3;
  const Grid& grid = domain.grid();
  try {
    const GridDivergence divergence(domain, axis_operators(grid, scheme));
    Slab balance = divergence.make_balance();
    divergence.apply(u, balance);
    for (int a = 0; a < grid.dimension(); ++a) {
      if (grid.axes[a].is_periodic()) continue;
      if (balance.shape().at(a) < 3 * margin) return HUGE_VAL;
      clear_margins(balance, a, margin);
    }
    return divergence.relative_divergence_up_to(balance, scales, limit).value;
  } catch (const Error&) {
    return HUGE_VAL;
  }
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

std::vector<std::string> suggest_obeyed_scheme(const Comm& comm, const ResolvedGeometry& geometry,
                                               const Field& u) {
  // Rounding to float32 leaves less than this.
  constexpr double obeyed = 2e-7;
  constexpr double far_more = 100;
  const std::vector<double> scales = largest_magnitudes(u);
  if (geometry.grid.location == Location::faces || !std::isnormal(std::ranges::max(scales)))
    return {};
  const Domain domain(comm, geometry.grid);
  const Scheme chosen = geometry.scheme.value();
  std::map<double, Scheme> others;
  for (const Scheme scheme : all_schemes) {
    if (scheme != chosen && !duplicates_another(scheme, geometry))
      others.emplace(inner_divergence(domain, scheme, u, scales, obeyed), scheme);
  }
  const auto [least, best] = *others.begin();
  if (least > obeyed) return {};
  const double stated = inner_divergence(domain, chosen, u, scales, HUGE_VAL);
  if (stated < obeyed || std::isinf(stated) || far_more * least > stated) return {};
  return {fmt::format(
      "the input already obeys {}: away from the sides, the first frame's relative divergence is "
      "{:.2g} by that scheme, against {:.2g} by {}",
      Option{"scheme", std::string(name(best))}, least, stated, name(chosen))};
}

}  // namespace divfree
