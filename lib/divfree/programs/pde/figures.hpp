#pragma once

#include <limits>

#include "divfree/check/reach.hpp"
#include "divfree/programs/pde/problem.hpp"

namespace divfree::pde {

constexpr std::array<const char*, 3> condition_names{"initial", "boundary", "reference"};

/// The least and the greatest of some values. NaN is passed over.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(const Extent& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  [[nodiscard]] double width() const { return std::max(0.0, high - low); }
  [[nodiscard]] double magnitude() const { return std::max({0.0, -low, high}); }
};

/// The distance of a component from given values, in its own units.
struct Misfit {
  double weight = 0;  ///< 0 if nothing was compared.
  double rms = 0;
  double largest = 0;
  double floor = 0;
};

struct ComponentFigures {
  Extent values;
  Extent targets;
  std::array<Misfit, condition_names.size()> misfits;
};

/// What is measured of one frame. Scaling has to wait until the whole sample is known.
struct Figures {
  Figures() = default;
  explicit Figures(const Problem& problem);

  double bad_values = 0;  ///< How many count and are not finite.
  double step = 0;        ///< The time to the next frame, or from the one before the last.
  Point lengths{};
  Peak blank_region;  ///< Too thin for derivatives anywhere.
  std::vector<ComponentFigures> components;
  std::vector<ResidualSizes> residuals;
  std::vector<std::vector<double>> slopes;  ///< For each equation and unknown.

  friend auto members_of(Figures& f) {
    return std::tie(f.bad_values, f.step, f.lengths, f.blank_region, f.components, f.residuals,
                    f.slopes);
  }
};

}  // namespace divfree::pde
