#include "divfree/io/layouts/dimensions.hpp"

#include "divfree/io/layouts/axisymmetric.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/io/layouts/sgrid.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/metadata/cylindrical.hpp"

namespace divfree::layouts {
namespace {

Dimension read_dimension(const Source& source, const Node& dataset, unsigned axis) {
  const std::vector<std::string> labels = dataset.texts("DIMENSION_LABELS");
  Dimension dimension{axis < labels.size() ? axis_letter(labels[axis]) : '\0'};
  std::vector<Node> candidates = dataset.scales(axis);
  if (dataset.shape()[axis] > 1) {
    for (const Node& scale : candidates) require_straight(source, scale);
  }
  if (!candidates.empty()) dimension.scale = candidates[0];
  const auto letter_for = [&](const Node& node) {
    const bool is_radius = is_axisymmetric(source.asked) && is_radial(node.variable());
    return is_radius ? radial_letter(source.asked) : letter_of(node);
  };
  if (dimension.letter == 0) dimension.letter = sgrid_letter(source, dimension.scale);
  for (const Node& scale : candidates) {
    if (dimension.letter == 0) dimension.letter = letter_for(scale);
  }
  // The values may be in a variable along the dimension, rather than in its scale.
  const bool has_own_values = candidates.size() == 1 && !is_placeholder(candidates[0]) &&
                              letter_for(candidates[0]) != 0 && !is_counter(candidates[0].name());
  for (const Node& other : has_own_values || !dimension.scale
                               ? std::vector<Node>()
                               : source.arrays_in(dimension.scale.parent())) {
    if (other.rank() == 1 && other.scales(0) == std::vector{dimension.scale})
      candidates.push_back(other);
  }
  for (const Node& candidate : candidates) {
    if (is_placeholder(candidate) || !candidate.has_numbers() ||
        (is_counter(candidate.name()) && !candidate.has("units")))
      continue;
    const char letter = letter_for(candidate);
    if (dimension.letter == 0 && letter != 'c' && letter != 'n') dimension.letter = letter;
    const bool is_better =
        !dimension.coordinates || (candidate.has("units") && !dimension.coordinates.has("units"));
    if (is_better && (letter == dimension.letter || candidates.size() == 1))
      dimension.coordinates = candidate;
  }
  return dimension;
}

}  // namespace

std::vector<Dimension> read_dimensions(const Source& source, const Node& dataset) {
  std::vector<Dimension> dimensions;
  for (int a = 0; a < dataset.rank(); ++a) dimensions.push_back(read_dimension(source, dataset, a));
  return dimensions;
}

Dimension along(const Source& source, const Node& dataset, char letter) {
  const std::vector<Dimension> dimensions = read_dimensions(source, dataset);
  const auto found = std::ranges::find(dimensions, letter, &Dimension::letter);
  return found == dimensions.end() ? Dimension() : *found;
}

}  // namespace divfree::layouts
