#pragma once

#include <memory>
#include <span>

#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// How much a field varies from one point to the next, beyond what a polynomial can follow.
struct Roughness {
  double level = 0;  ///< As a root mean square, in the field's units.
  /// The size of the noise, if the roughness is that. It is 0 if the roughness could be rounding,
  /// or true detail that the points do not resolve, such as a shock.
  double noise = 0;
};

/// Tells noise in an array from what its points resolve. NaN marks a value that does not count.
/// Every function is collective.
class NoiseFilter {
public:
  virtual ~NoiseFilter() = default;

  /// Roughness up to the level `harmless` is never called noise.
  [[nodiscard]] virtual Roughness roughness(const Slab& values, double harmless) const = 0;
  /// Removes what varies within a few points, and keeps what is linear.
  virtual void smooth(Slab& values) const = 0;
};

/// For a scalar at the nodes or cells. The geometry needs its mesh only here. Collective.
[[nodiscard]] std::shared_ptr<const NoiseFilter> make_noise_filter(const Geometry& geometry);
[[nodiscard]] std::shared_ptr<const NoiseFilter> make_mesh_noise_filter(const Comm& comm,
                                                                        const MeshDomain& domain);

/// The roughness that rounding explains, in values of this magnitude whose storage has moved them
/// by up to `rounding`. They may also have been computed in float32, or printed to six digits.
[[nodiscard]] double harmless_roughness(double rounding, double magnitude);

/// The sizes of some differences of high order, whose weights have the norm 1.
struct Spread {
  double count = 0;
  double mean = 0;  ///< Of the magnitudes.
  double rms = 0;

  /// Whether many values contribute, unlike at a spike. The evenness is the mean over the rms,
  /// which is 0.8 for Gaussian noise.
  [[nodiscard]] bool is_even(double least_evenness) const;
  /// Whether both could come from the same noise.
  [[nodiscard]] bool agrees_with(const Spread& other) const;
};

/// Passes over NaN. Collective.
[[nodiscard]] Spread spread_of(const Comm& comm, std::span<const double> differences);
[[nodiscard]] inline Spread spread_of(const Slab& differences) {
  return spread_of(differences.comm(), differences.values());
}

}  // namespace divfree
