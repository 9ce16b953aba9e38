#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "divfree/check/pde/neumann_meter.hpp"

namespace divfree::pde {

/// Where an array's values sit, with the tools that depend on that. All arrays share one, except
/// that each component of a staggered vector has its own.
struct Sampling {
  /// The values are on the faces across `across`, or at the nodes or cells if it is −1. The
  /// geometry must outlive the sampling. Collective.
  Sampling(const Geometry& geometry, int across, const std::vector<Orders>& derivatives,
           bool has_neumann);

  int face_axis;
  std::unique_ptr<Differences> differences;
  std::shared_ptr<const NoiseFilter> noise_filter;
  std::optional<NeumannMeter> neumann;
  std::vector<Point> positions;  ///< The true x, y and z of this rank's values.
};

}  // namespace divfree::pde
