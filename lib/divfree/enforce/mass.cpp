#include "divfree/enforce/mass.hpp"

#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/domain/totals.hpp"

namespace divfree {
namespace {

/// The fields clip(base + μ · direction). Their total is piecewise linear in μ, and does not fall.
class Family {
public:
  Family(const Slab& density, const Slab& volumes, Bounds bounds, MassMethod method, Slab& result)
      : density_(density.values()),
        volumes_(volumes),
        bounds_(bounds),
        scales_(method == MassMethod::scale),
        result_(result) {}

  struct State {
    Totals totals;
    double slope;
  };

  /// Sets the result to the member with this μ.
  State take(double mu) {
    double slope = 0;
    for (std::size_t p = 0; p < density_.size(); ++p) {
      const double volume = volumes_.values()[p];
      const double value = scales_ ? density_[p] + mu * density_[p] : density_[p] + mu;
      result_.values()[p] =
          volume == 0 ? density_[p] : std::clamp(value, bounds_.low, bounds_.high);
      if (volume > 0 && value >= bounds_.low && value <= bounds_.high)
        slope += volume * (scales_ ? density_[p] : 1);
    }
    return {integrate(result_, volumes_), result_.comm().sum(slope)};
  }

  /// Spreads what rounding has left over the values that have room, where μ itself is too coarse.
  void polish(double missing) {
    const auto has_room = [&](Index p) {
      const double value = result_.values()[p];
      return volumes_.values()[p] > 0 &&
             (missing > 0 ? value < bounds_.high : value > bounds_.low) && (!scales_ || value != 0);
    };
    double room = 0;
    for (Index p = 0; p < result_.size(); ++p) room += has_room(p) ? volumes_.values()[p] : 0;
    room = result_.comm().sum(room);
    for (Index p = 0; p < result_.size(); ++p) {
      if (has_room(p))
        result_.values()[p] =
            std::clamp(result_.values()[p] + missing / room, bounds_.low, bounds_.high);
    }
  }

private:
  std::span<const double> density_;
  const Slab& volumes_;
  Bounds bounds_;
  bool scales_;
  Slab& result_;
};

}  // namespace

void enforce_mass(const Slab& density, const Slab& volumes, double mass, Bounds bounds,
                  MassMethod method, Slab& result) {
  result.fill(1);
  const double volume = integrate(result, volumes).sum;
  const double slack = 1e-15 * std::abs(mass);
  if (volume == 0 || bounds.low > bounds.high || bounds.low * volume > mass + slack ||
      bounds.high * volume < mass - slack) {
    refuse(
        "no field between {:g} and {:g} has the total {:.12g} on a volume of {:.12g}. Widen --min "
        "and --max, or change --mass",
        bounds.low, bounds.high, mass, volume);
  }
  const Totals given = integrate(density, volumes);
  const bool scales = method == MassMethod::scale;
  Family family(density, volumes, bounds, method, result);
  // Newton's method within a bracket. A scale factor 1 + μ may not turn the sign.
  double low = scales ? -1 : -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  const double sense = scales && mass < 0 ? -1 : 1;
  const double unit = scales ? 1 : (given.magnitude + std::abs(mass)) / volume;
  double mu = 0;
  constexpr int most_steps = 200;
  for (int step = 0; step < most_steps; ++step) {
    const auto [totals, slope] = family.take(mu);
    const double missing = mass - totals.sum;
    if (std::abs(missing) <= 1e-15 * totals.magnitude) return;
    (sense * missing > 0 ? low : high) = mu;
    double next = mu + missing / slope;
    if (!(next > low && next < high)) {
      next = std::isinf(high - low) ? mu + std::copysign(unit + std::abs(mu), sense * missing)
                                    : (low + high) / 2;
    }
    if (next > low && next < high && std::abs(next - mu) > 4e-16 * std::abs(mu)) {
      mu = next;
      continue;
    }
    if (scales && std::abs(missing) > 1e-9 * std::abs(mass)) break;
    family.polish(missing);
    return;
  }
  if (!scales)
    fail("the total {:.12g} was not reached. Check that the values are of a reasonable size", mass);
  refuse(
      "no positive factor takes the total from {:.12g} to {:.12g} within the bounds. Use --method "
      "nearest",
      given.sum, mass);
}

}  // namespace divfree
