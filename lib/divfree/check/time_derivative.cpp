#include "divfree/check/time_derivative.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/check/differences.hpp"

namespace divfree {

std::vector<TimeWeight> time_derivative(Index frame, Index frame_count,
                                        const std::function<double(Index)>& time_of) {
  if (frame_count < 2) return {};
  const Index used = std::min<Index>(3, frame_count);
  const Index first = std::clamp<Index>(frame - 1, 0, frame_count - used);
  std::vector<double> lapses;
  for (Index k = 0; k < used; ++k) lapses.push_back(time_of(first + k) - time_of(frame));
  const std::vector<double> slopes = difference_weights(lapses, 1);
  std::vector<TimeWeight> weights;
  for (Index k = 0; k < used; ++k)
    weights.push_back({.frame = first + k, .weight = slopes[k], .lapse = lapses[k]});
  return weights;
}

double subtract_density_rate(const ResolvedGeometry& geometry, std::span<const TimeWeight> weights,
                             const std::function<DensityFrame(Index)>& density_in, double precision,
                             Slab& divergence) {
  struct Term {
    DensityFrame frame;
    double weight;
    double lapse;

    [[nodiscard]] double at(Index point) const { return frame.density->values()[point]; }
  };
  std::vector<Term> terms;
  for (const auto& [frame, weight, lapse] : weights)
    terms.push_back({density_in(frame), weight, lapse});
  // The derivative's own frame comes first, and the nearer neighbour second.
  std::ranges::sort(terms, {}, [](const Term& term) { return std::abs(term.lapse); });

  double largest_size = 0;
  for (Index p = 0; p < divergence.size(); ++p) {
    const auto is_fluid = [&](const Term& term) {
      return geometry.state_at(p, term.frame.mask, term.frame.solid) == CellState::fluid;
    };
    double rate = 0;
    double size = 0;
    if (std::ranges::all_of(terms, is_fluid)) {
      for (const Term& term : terms) {
        rate += term.weight * term.at(p);
        size += std::abs(term.weight * term.at(p));
      }
    } else if (const auto other = std::find_if(terms.begin() + 1, terms.end(), is_fluid);
               other != terms.end()) {
      rate = (other->at(p) - terms[0].at(p)) / other->lapse;
    }
    divergence.values()[p] -= rate;
    largest_size = std::max(largest_size, size);
  }
  // Even a float64 density has been through some tens of roundings in the solver that made it.
  constexpr double least_relative_error = 1e-14;
  return std::max(precision / 2, least_relative_error) * divergence.comm().max(largest_size);
}

}  // namespace divfree
