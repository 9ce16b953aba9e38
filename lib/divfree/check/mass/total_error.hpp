#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "divfree/check/mass/quadrature_error.hpp"
#include "divfree/check/noise_filter.hpp"

namespace divfree {

/// Estimates the term of order h² by which the total of a density misses its integral. Unlike a
/// FluxMeter it needs no operators, and on a uniform grid it reads only the values near the sides.
/// Noise adds far less to the estimate than to the total.
class TotalError {
public:
  /// The geometry must outlive it, and needs its mesh only here. Collective.
  explicit TotalError(const Geometry& geometry);

  /// Takes this rank's values, as float or double. Collective.
  template <class Value>
  [[nodiscard]] QuadratureError operator()(std::span<const Value> density) const {
    if (mesh_filter_) {
      Slab values(volumes_.comm(), volumes_.shape());
      std::ranges::copy(density, values.values().begin());
      return on_mesh(std::move(values));
    }
    double sum = 0;
    for (const auto& [point, weight] : grid_weights_) sum += weight * density[point];
    return {.with_sign = volumes_.comm().sum(sum)};
  }

private:
  [[nodiscard]] QuadratureError on_mesh(Slab density) const;

  const Slab& volumes_;
  std::vector<std::pair<Index, double>> grid_weights_;
  std::shared_ptr<const NoiseFilter> mesh_filter_;
  bool is_coarse_mesh_ = false;
  /// Of the cells of an axisymmetric mesh, whose total is the planar one of 2πrρ. Otherwise empty.
  std::vector<double> radii_;
};

}  // namespace divfree
