#include "divfree/operators/constraint.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"

namespace divfree {

Peak highest(const Comm& comm, const Peak& own) {
  const std::vector<double> all =
      comm.concatenate(std::array{own.value, own.place[0], own.place[1], own.place[2]});
  Peak peak;
  for (std::size_t at = 0; at < all.size(); at += 4) {
    if (all[at] > peak.value) peak = {all[at], {all[at + 1], all[at + 2], all[at + 3]}};
  }
  return peak;
}

double rounding_imbalance(double precision) { return std::max(precision / 2, 1e-12); }

void refuse_imbalance(std::string_view region, double excess, const std::vector<SideFlux>& fluxes,
                      const Source* source, double total_source) {
  std::vector<std::string> sides;
  for (const auto& [side, kind, outflow] : fluxes) {
    sides.push_back(fmt::format("{} ({}) {:.6g}", side, name(kind), outflow));
  }
  const std::string outflows = fmt::format("Outflow through each side: {}", fmt::join(sides, ", "));
  if (source == nullptr) {
    refuse(
        "{} has no open side, yet a net flux of {:.6g} {} it. {}. Open a side, or pass --balance "
        "to change the fixed values by the least amount",
        region, std::abs(excess), excess < 0 ? "enters" : "leaves", outflows);
  }
  if (source->from_density) {
    refuse(
        "{} has no open side, yet its mass drifts by {:.6g} per unit time beyond what flows in. "
        "{}. Repair the density first, as enforce_mass does, or pass --balance to remove the drift "
        "from the equation",
        region, excess, outflows);
  }
  refuse(
      "{} has no open side, yet its source totals {:.6g} against a net outflow of {:.6g}. {}. Open "
      "a side, or pass --balance to change the fixed values or the source by the least amount",
      region, total_source, excess + total_source, outflows);
}

std::vector<double> Constraint::apply_and_measure_scale(const Field& u, Slab& balance) const {
  apply(u, balance);
  return component_scales(u);
}

void Constraint::correct_copy(const Slab& multiplier, const Field& u, Field& v) const {
  assign(v, u);
  correct(multiplier, v, false);
}

void Constraint::apply_laplacian(const Slab& multiplier, Slab& balance) const {
  Field gradient = make_field();
  correct(multiplier, gradient, false);
  apply(gradient, balance);
  for (double& value : balance.values()) value = -value;
}

void require_sparse(std::span<const AxisOperator> factors) {
  if (std::ranges::none_of(factors, &AxisOperator::spectral)) return;
  refuse(
      "scheme spectral has no sparse matrix on periodic axes, so it cannot use the PETSc "
      "preconditioner that was asked for. Drop -pc_type, or use --scheme central2 or central4");
}

}  // namespace divfree
