#include "divfree/enforce/values/active_values.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {
namespace {

/// The factors that take a component on faces to the means of each cell's two faces.
std::vector<Stencil> face_means(const Grid& grid, int component) {
  const Axis& axis = grid.axes[component];
  const Index faces = grid.component_shape(component).at(component);
  std::vector<Stencil::Entry> entries;
  for (Index i = 0; i < axis.size(); ++i) {
    for (const Index face : {i, axis.faces == Faces::high ? i - 1 : i + 1}) {
      const Index stored =
          axis.is_periodic() ? (face + faces) % faces : std::clamp<Index>(face, 0, faces - 1);
      entries.push_back({i, stored, 0.5});
    }
  }
  std::vector<Stencil> factors;
  for (const Index extent : grid.shape()) factors.push_back(Stencil::identity(extent));
  factors[component] = Stencil(axis.size(), faces, entries);
  return factors;
}

}  // namespace

Field inactive_marks(const Geometry& geometry, int components) {
  const Comm& comm = geometry.comm();
  const Grid& grid = geometry.resolved().grid;
  const Shape scalar_shape = geometry.resolved().scalar_shape();
  const bool is_on_faces = grid.location == Location::faces;
  Field marks;
  for (int c = 0; c < components; ++c)
    marks.emplace_back(comm, is_on_faces ? grid.component_shape(c) : scalar_shape);
  if (geometry.resolved().is_whole_box()) return marks;

  Slab at_points(comm, scalar_shape);
  for (Index p = 0; p < at_points.size(); ++p) {
    if (!geometry.is_active(p)) at_points.values()[p] = std::nan("");
  }
  for (int c = 0; c < components; ++c) {
    if (is_on_faces) {
      marks[c] = marks_on_faces(grid, c, at_points);
    } else {
      marks[c].assign(at_points);
    }
  }
  return marks;
}

Slab marks_on_faces(const Grid& grid, int component, const Slab& at_cells) {
  // The transpose of the means shares each cell among its faces, and NaN with it.
  std::vector<Stencil> factors = face_means(grid, component);
  factors[component] = factors[component].transposed();
  Slab marks(at_cells.comm(), grid.component_shape(component));
  TensorProduct(at_cells.comm(), factors).apply(at_cells, marks);
  return marks;
}

void blank(Field& field, const Field& marks) {
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) {
      if (std::isnan(marks[c].values()[p])) field[c].values()[p] = std::nan("");
    }
  }
}

void component_at_points(const ResolvedGeometry& geometry, int component, const Slab& values,
                         Slab& result) {
  if (geometry.grid.location == Location::faces) {
    TensorProduct(values.comm(), face_means(geometry.grid, component)).apply(values, result);
  } else {
    result.assign(values);
  }
}

}  // namespace divfree
