#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// An energy, split among shells of wavenumbers. Shell j has the modes whose |k| is nearest to
/// j · `shell_width`.
struct Spectrum {
  double shell_width = 0;
  std::vector<double> energies;  ///< Empty if there is no spectrum.

  friend auto members_of(Spectrum& s) { return std::tie(s.shell_width, s.energies); }
};

/// Splits ½ Σ w² of a field w by its wavenumber along the axes that are periodic and uniform. Along
/// any other axes it sums. The width of a shell is 2π over the longest period.
class SpectrumMeter {
public:
  /// Returns nothing if the geometry has no such axis. Collective.
  [[nodiscard]] static std::optional<SpectrumMeter> make(const Geometry& geometry);

  /// Overwrites the field. Collective.
  [[nodiscard]] Spectrum measure(Field& w);

private:
  SpectrumMeter(const Comm& comm, const Grid& grid);
  void add_to_shells(const Slab& modes, std::vector<double>& energies) const;

  /// Each of these two has an entry for each axis that is transformed.
  std::array<std::optional<Sinusoids>, 3> transforms_;
  std::array<std::vector<double>, 3> squared_wavenumbers_;  ///< In units of the shell's width.
  /// For each component that repeats an end: joins the two copies, which each have half a weight.
  std::vector<std::optional<TensorProduct>> folds_;
  double shell_width_ = 0;
  Index shells_ = 0;
  double modes_ = 1;  ///< The product of the transforms' lengths.
  LineSweep sweep_;
};

}  // namespace divfree
