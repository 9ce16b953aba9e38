#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// A scalar or a vector at the domain's nodes or cells.
struct ExportArray {
  std::string name;
  bool is_vector;
  /// Fills `values` with one component, numbered as in a Field. Collective.
  std::function<void(int component, Slab& values)> fill;
};

/// An array of the input that is shown as it is, with any number of components.
struct KeptArray {
  std::string name;
  /// Only on a mesh may these values be on the nodes and the others on the cells, or the reverse.
  bool on_cells;
  bool single_precision;
  /// There is one value for each of the user's nodes or cells.
  const Field& values;
};

/// Writes frames for VTK. Each rank writes its own piece, and every function is collective.
class Export {
public:
  Export() = default;
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  virtual ~Export() = default;

  /// Writes `stem` with the format's extension: one file, or on several ranks an index and pieces.
  virtual void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
                     std::span<const KeptArray> kept) = 0;
};

/// The export for any geometry, which must still have its mesh.
/// @throws Error if `stride` is not 1 on a mesh.
[[nodiscard]] std::unique_ptr<Export> make_export(const Geometry& geometry, Index stride,
                                                  bool single_precision);
/// Makes an export of a grid to .vtr files, with every `stride`-th point. Values on cells become
/// cell data if the stride is 1, and point data otherwise.
[[nodiscard]] std::unique_ptr<Export> make_export(const Domain& domain, Index stride,
                                                  bool single_precision);
/// Makes an export of a mesh to .vtu files, with the user's own cells and the names of its sides.
[[nodiscard]] std::unique_ptr<Export> make_export(const Comm& comm, const MeshDomain& domain,
                                                  bool single_precision);

}  // namespace divfree
