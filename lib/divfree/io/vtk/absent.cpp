// In a build without VTK, this file replaces every function that needs it with one that refuses.

#include "divfree/base/error.hpp"
#include "divfree/io/vtk/collection.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/io/vtk/polyline.hpp"

namespace divfree {
namespace {

[[noreturn]] void refuse_export() {
  refuse("divfree was built without VTK. Drop --vtk, or rebuild with VTK_DIR pointing at VTK 9");
}

}  // namespace

std::unique_ptr<Export> make_export(const Domain& /*domain*/, Index /*stride*/,
                                    bool /*single_precision*/) {
  refuse_export();
}

std::unique_ptr<Export> make_export(const Comm& /*comm*/, const MeshDomain& /*domain*/,
                                    bool /*single_precision*/) {
  refuse_export();
}

void write_polyline(const std::filesystem::path& /*stem*/, std::span<const Point> /*points*/,
                    std::span<const LineArray> /*arrays*/) {
  refuse_export();
}

void write_collection(const std::filesystem::path& /*path*/,
                      const std::vector<TimeStep>& /*steps*/) {
  refuse_export();
}

}  // namespace divfree
