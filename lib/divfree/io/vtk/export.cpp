#include "divfree/io/vtk/export.hpp"

#include "divfree/base/error.hpp"

namespace divfree {

std::unique_ptr<Export> make_export(const Geometry& geometry, Index stride, bool single_precision) {
  if (const Domain* domain = geometry.domain())
    return make_export(*domain, stride, single_precision);
  if (stride != 1) refuse("--vtk-stride thins grids, and this is a mesh. Drop it");
  return make_export(geometry.comm(), *geometry.mesh(), single_precision);
}

}  // namespace divfree
