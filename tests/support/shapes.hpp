#pragma once

#include <functional>
#include <map>
#include <string>

#include "divfree/geometry/geometry.hpp"

// Geometries of a chosen shape on all ranks, and fields on them.

namespace divfree::test {

using Region = std::function<bool(const Point&)>;
using ScalarFormula = std::function<double(const Point&)>;

Geometry whole_grid(const Grid& grid, Scheme scheme);
/// A staircase with one-sided ends, whose points count where they are in `fluid`.
Geometry masked_grid(const Grid& grid, Scheme scheme, const Region& fluid, Side edge = Side::open);
/// The unit square or cube, with its inner nodes moved at random.
Geometry jittered_mesh(CellType type, Index cells_across, Location location,
                       const std::map<std::string, Side>& kinds = {});

/// A scalar at the nodes or cells, as a field with one component.
Field scalar_on(const Geometry& geometry, const ScalarFormula& formula);
/// A vector, each of whose values is taken at its own position. The formula's components are x, y
/// and z, whatever the order of the axes.
Field vector_on(const Geometry& geometry, const Formula& formula);

}  // namespace divfree::test
