#include "divfree/check/mass/open_rim.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {

OpenRim::OpenRim(const Geometry& geometry, const FluxMeter& meter) : meter_(meter) {
  const Grid& grid = geometry.domain()->grid();
  rim_ = rows_at(grid, -1, {0, 2});
  // A grid that is mostly rim has too little else to be judged by.
  if (rim_.volume > meter.balanced_volume() / 2) rim_ = {};
  next_layers_ = rows_at(grid, -1, {2, 4});
  for (int a = 0; a < grid.dimension(); ++a) last_layers_.push_back(rows_at(grid, a, {0, 1}));
}

OpenRim::Rows OpenRim::rows_at(const Grid& grid, int axis, Range depths) const {
  const Slab& volumes = meter_.volumes();
  Slab marks(volumes.comm(), grid.shape());
  for (Index p = 0; p < marks.size(); ++p) {
    const auto index = marks.index_of(p);
    Index depth = depths.end;
    for (int a = 0; a < grid.dimension(); ++a) {
      const Axis& own = grid.axes[a];
      if (own.is_periodic() || (axis >= 0 && a != axis)) continue;
      if (!is_wall(own.sides[0])) depth = std::min<Index>(depth, index.at(a));
      if (!is_wall(own.sides[1])) depth = std::min<Index>(depth, own.size() - 1 - index.at(a));
    }
    marks.values()[p] = depths.contains(depth) ? 1 : 0;
  }
  const Slab marked = meter_.constraint().divergence().integrate(marks);
  Rows rows;
  for (Index r = 0; r < marked.size(); ++r) {
    if (!(marked.values()[r] > 0)) continue;
    rows.numbers.push_back(r);
    rows.volume += volumes.values()[r];
  }
  rows.volume = volumes.comm().sum(rows.volume);
  return rows;
}

double OpenRim::rms(const Slab& integrals, const Rows& rows) const {
  double sum = 0;
  for (const Index r : rows.numbers)
    sum += integrals.values()[r] * integrals.values()[r] / meter_.volumes().values()[r];
  return std::sqrt(ratio(integrals.comm().sum(sum), rows.volume));
}

std::vector<Slab> OpenRim::terms_of(const Field& flux) const {
  std::vector<Slab> terms;
  terms.reserve(flux.size());
  for (std::size_t c = 0; c < flux.size(); ++c) terms.push_back(meter_.term(c, flux[c]));
  return terms;
}

double OpenRim::ghost_residual(const Slab& by_scheme, const Slab& sharp, const Field& flux) const {
  // The rim stands out if its residual is this many times that of the rest.
  constexpr double contrast = 2;
  // A residual under this share of the terms is the ordinary error of one-sided differences.
  constexpr double least_of_terms = 0.03;
  if (rim_.volume == 0) return 0;
  const double volume = meter_.balanced_volume();
  const double in_rim = rms(by_scheme, rim_);
  const double norm = in_rim * std::sqrt(rim_.volume);
  const double elsewhere = std::sqrt(std::fdim(std::pow(meter_.norm(by_scheme), 2), norm * norm) /
                                     (volume - rim_.volume));
  if (!(in_rim > contrast * elsewhere)) return 0;

  // A wrong value in the rim would swell the terms there, so they are measured further in.
  const std::vector<Slab> terms = terms_of(flux);
  double size = 0;
  // With central fluxes, the last cell sees only half of the term across the side.
  Slab halved = meter_.constraint().make_balance();
  halved.assign(by_scheme);
  halved.add(-1, meter_.balance(flux));
  for (const Slab& term : terms) halved.add(1, term);
  for (std::size_t a = 0; a < terms.size(); ++a) {
    size += std::max(rms(terms[a], next_layers_), meter_.norm(terms[a]) / std::sqrt(volume));
    for (const Index r : last_layers_[a].numbers) halved.values()[r] -= terms[a].values()[r] / 2;
  }
  const bool fits =
      rms(sharp, rim_) > least_of_terms * size && std::min(in_rim, rms(halved, rim_)) <= size;
  return fits ? norm : 0;
}

/// The side is half a cell from the last value. Twice the change over that distance is allowed.
double OpenRim::ghost_outflow(const Field& flux) const {
  const std::vector<Slab> terms = terms_of(flux);
  double sum = 0;
  for (std::size_t a = 0; a < terms.size(); ++a) {
    for (const Index r : last_layers_[a].numbers) sum += std::abs(terms[a].values()[r]);
  }
  return flux[0].comm().sum(sum);
}

void OpenRim::clear(Slab& integrals) const {
  for (const Index r : rim_.numbers) integrals.values()[r] = 0;
}

}  // namespace divfree
