#pragma once

#include "divfree/arrays/gather.hpp"
#include "divfree/enforce/values/value_locations.hpp"

namespace divfree {

/// The row-major position of the value that sits at the image of a component's value.
using ImageMap = std::function<Index(const Symmetry& symmetry, int component, Index position)>;

/// Both refer to their arguments. They, or their maps, throw an Error if a point has no image.
[[nodiscard]] ImageMap grid_images(const ValueLocations& locations);
[[nodiscard]] ImageMap mesh_images(const ValueLocations& locations, const MeshDomain& mesh);

/// Replaces each value by the mean of its images under a group, which is the nearest symmetric
/// field. Values that are NaN stay so, and are left out of the means. All is collective.
class Symmetriser {
public:
  Symmetriser(const ValueLocations& locations, const std::vector<Symmetry>& group,
              const ImageMap& image);

  void apply(Field& field) const;
  /// The largest difference between a value and an image.
  [[nodiscard]] Departure measure(const Field& field) const;

private:
  struct Images {
    Symmetry::Partner partner;
    std::vector<Index> positions;
    Gather gather;
  };
  const ValueLocations& locations_;
  std::vector<std::vector<Images>> images_;  ///< By component, for all but the identity.
};

}  // namespace divfree
