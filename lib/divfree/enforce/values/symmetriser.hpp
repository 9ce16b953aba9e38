#pragma once

#include <functional>
#include <vector>

#include "divfree/arrays/gather.hpp"
#include "divfree/enforce/values/value_locations.hpp"

namespace divfree {

/// Takes the row-major position of one of a component's values, and returns that of the value at
/// its image. It throws an Error if there is no value there.
using ImageMap = std::function<Index(const Symmetry& symmetry, int component, Index position)>;

/// The map keeps referring to both arguments.
[[nodiscard]] ImageMap make_image_map(const Geometry& geometry, const ValueLocations& locations);

/// Replaces each value by the mean of its images under a group, which is the nearest symmetric
/// field. Values that are NaN stay so, and are left out of the means. Every function is
/// collective.
class Symmetriser {
public:
  Symmetriser(const ValueLocations& locations, const std::vector<Symmetry>& group,
              const ImageMap& image);

  void apply(Field& field) const;
  /// The largest difference between a value and an image.
  [[nodiscard]] Departure measure(const Field& field) const;

private:
  /// The images of this rank's values of one component under one symmetry.
  struct Images {
    Symmetry::Partner partner;
    std::vector<Index> positions;
    Gather gather;
  };
  const ValueLocations& locations_;
  std::vector<std::vector<Images>> images_;  ///< By component and symmetry, less the identity.
};

}  // namespace divfree
