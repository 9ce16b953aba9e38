#pragma once

#include <optional>

#include "divfree/check/value_places.hpp"
#include "divfree/domain/domain.hpp"
#include "divfree/domain/mesh_domain.hpp"
#include "divfree/domain/wall_kinds.hpp"
#include "divfree/operators/scheme.hpp"
#include "frames.hpp"

namespace divfree::python {

/// A grid with its scheme and any obstacles, or else a mesh.
struct Geometry {
  std::optional<Domain> domain;
  Scheme scheme = Scheme::spectral;
  std::shared_ptr<const Slab> states;
  std::shared_ptr<const Slab> distance;
  WallKinds walls;
  std::optional<MeshDomain> mesh;

  [[nodiscard]] std::vector<Shape> component_shapes() const {
    return mesh ? std::vector(mesh->mesh.dimension, mesh->shape)
                : domain->grid().component_shapes();
  }
  [[nodiscard]] ValuePlaces places() const {
    return {domain ? &*domain : nullptr, states.get(), mesh ? &*mesh : nullptr};
  }
};

void bind_geometry(nb::module_& module);
void bind_projection(nb::module_& module);
void bind_potentials(nb::module_& module);
void bind_corrections(nb::module_& module);
void bind_orbits(nb::module_& module);

}  // namespace divfree::python
