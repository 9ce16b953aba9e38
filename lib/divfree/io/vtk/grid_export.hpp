#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "divfree/domain/domain.hpp"
#include "divfree/domain/tensor_product.hpp"

namespace divfree {

/// A scalar or a vector at the domain's nodes or cell centres.
struct ExportArray {
  std::string name;
  bool is_vector;
  /// Sets one component, numbered as in a Field. Collective.
  std::function<void(int component, Slab& values)> fill;
};

/// Writes frames as VTK rectilinear grids, each rank its own piece.
class GridExport {
public:
  /// Takes every `stride`-th point. Cells are cell data unless thinned. Collective.
  GridExport(const Domain& domain, Index stride, bool single_precision);

  /// Writes `stem`.vtr, or on several ranks `stem`.pvtr and its pieces. Collective.
  void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays);

private:
  using Extent = std::array<int, 6>;
  [[nodiscard]] Range planes(int rank) const;
  [[nodiscard]] Extent extent(Range planes) const;
  void write_index(const std::filesystem::path& stem, std::span<const ExportArray> arrays) const;

  Domain domain_;
  bool on_cells_;
  bool single_precision_;
  std::vector<Stencil> thinning_;
  TensorProduct pieces_;
  Slab values_;
};

}  // namespace divfree
