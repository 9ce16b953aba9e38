#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/geometry/extrusion.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/io/vtk/files.hpp"

namespace divfree {
namespace {

/// Each rank writes an even share of the cells, with their nodes in the user's order.
class MeshExport : public Export {
public:
  MeshExport(const Comm& comm, const MeshDomain& domain, bool single_precision)
      : dimension_(domain.mesh.dimension),
        directions_(domain.mesh.directions),
        on_nodes_(domain.on_nodes()),
        single_precision_(single_precision),
        values_(comm, domain.shape),
        gather_(comm,
                build_piece(domain, even_share(domain.mesh.cell_count(), comm.size(), comm.rank())),
                values_.size()) {}

  void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays) override {
    const Comm& comm = values_.comm();
    vtkDataSetAttributes* data = piece_->GetPointData();
    if (!on_nodes_) data = piece_->GetCellData();
    for (const ExportArray& array : arrays) {
      vtkDataArray* target = add_array(*data, array.name, array.is_vector ? 3 : 1,
                                       gather_.local_rows(), single_precision_);
      for (int c = 0; c < (array.is_vector ? dimension_ : 1); ++c) {
        array.fill(c, values_);
        const std::vector<double> values = gather_ * values_.values();
        const int direction = array.is_vector ? directions_.at(c) : 0;
        for (Index k = 0; k < std::ssize(values); ++k)
          target->SetComponent(k, direction, values[k]);
      }
    }
    const std::vector<double> cells =
        comm.collect(std::array{static_cast<double>(piece_->GetNumberOfCells())});
    comm.fail_together([&] {
      if (comm.size() > 1 && comm.is_root()) write_index(stem, arrays, cells);
      if (piece_->GetNumberOfCells() == 0) return;
      write_piece(*vtkNew<vtkXMLUnstructuredGridWriter>(), *piece_,
                  piece_path(stem, comm, comm.rank(), "vtu"));
    });
    data->Initialize();
  }

private:
  /// Fills piece_ with some cells, and returns the rows of the matrix that selects the values they
  /// show.
  SparseRows build_piece(const MeshDomain& domain, Range cells) {
    const Extrusion* extrusion = domain.mesh.extrusion.get();
    const Mesh& mesh = extrusion != nullptr ? extrusion->given : domain.mesh;
    std::vector<bool> needed(mesh.points.size(), cells.size() == mesh.cell_count());
    for (Index k = mesh.starts[cells.begin]; k < mesh.starts[cells.end]; ++k)
      needed[mesh.nodes[k]] = true;
    SparseRows selection;
    const auto select = [&](Index value) {
      selection.add(value, 1);
      selection.end_row();
    };
    const vtkNew<vtkPoints> points;
    points->SetDataTypeToDouble();
    std::vector<vtkIdType> numbers(mesh.points.size());
    for (Index node = 0; node < std::ssize(mesh.points); ++node) {
      if (!needed[node]) continue;
      const Point point = extrusion != nullptr ? mesh.points[node] : domain.given_point(node);
      numbers[node] = points->InsertNextPoint(point.data());
      if (on_nodes_) select(extrusion != nullptr ? extrusion->columns->of_node[node] : node);
    }
    piece_->SetPoints(points);
    piece_->Allocate(cells.size());
    std::vector<vtkIdType> nodes;
    for (Index cell = cells.begin; cell < cells.end; ++cell) {
      const CellType type =
          mesh.types[cell] == CellType::pyramid14 ? CellType::pyramid13 : mesh.types[cell];
      nodes.clear();
      for (const Index node : mesh.cell(cell)) nodes.push_back(numbers[node]);
      piece_->InsertNextCell(static_cast<int>(type), std::ssize(shape_of(type).nodes),
                             nodes.data());
      if (!on_nodes_) select(cell);
    }
    return selection;
  }

  void write_index(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
                   const std::vector<double>& cells) const {
    pugi::xml_document document;
    pugi::xml_node grid = start_document(document, "PUnstructuredGrid");
    declare_arrays(grid, !on_nodes_, arrays, single_precision_);
    declare_array(grid.append_child("PPoints"), "Points", 3, false);
    for (int rank = 0; rank < std::ssize(cells); ++rank) {
      if (cells[rank] == 0) continue;
      grid.append_child("Piece").append_attribute("Source") =
          piece_path(stem, values_.comm(), rank, "vtu").filename().c_str();
    }
    save_document(document, stem.string() + ".pvtu");
  }

  int dimension_;
  std::array<int, 3> directions_;
  bool on_nodes_;
  bool single_precision_;
  vtkNew<vtkUnstructuredGrid> piece_;
  Slab values_;
  SparseMatrix gather_;
};

}  // namespace

std::unique_ptr<Export> make_export(const Comm& comm, const MeshDomain& domain,
                                    bool single_precision) {
  return std::make_unique<MeshExport>(comm, domain, single_precision);
}

}  // namespace divfree
