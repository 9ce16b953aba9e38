#include <algorithm>
#include <map>
#include <optional>

#include <vtkFieldData.h>
#include <vtkIdTypeArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/geometry/extrusion.hpp"
#include "divfree/geometry/partition/cell_parcels.hpp"
#include "divfree/geometry/partition/shared_mesh.hpp"
#include "divfree/io/mesh/named_sides.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/io/vtk/files.hpp"

namespace divfree {
namespace {

/// For each node of the mesh, its number in a piece, or −1 if the piece lacks it.
using Numbering = std::vector<vtkIdType>;

void add_cell(const Mesh& mesh, Index cell, const Numbering& numbers, vtkUnstructuredGrid& piece) {
  const CellType type = mesh.types[cell];
  std::vector<vtkIdType> list;
  if (type == CellType::polyhedron) {
    const CellFaces faces = mesh.polyhedron_faces(cell);
    for (const std::vector<Index>& face : faces) {
      list.push_back(std::ssize(face));
      for (const Index node : face) list.push_back(numbers[node]);
    }
    piece.InsertNextCell(VTK_POLYHEDRON, std::ssize(faces), list.data());
    return;
  }
  for (const Index node : mesh.cell(cell)) list.push_back(numbers[node]);
  if (type == CellType::pyramid14) list.pop_back();
  piece.InsertNextCell(static_cast<int>(type == CellType::pyramid14 ? CellType::pyramid13 : type),
                       std::ssize(list), list.data());
}

/// Adds the arrays that named_sides.hpp describes.
void add_sides(const Mesh& mesh, const Numbering& numbers, vtkUnstructuredGrid& piece) {
  const auto is_here = [&](Index node) { return numbers[node] >= 0; };
  std::map<std::string, std::vector<const MeshTag*>> sides;
  for (const MeshTag& tag : mesh.tags) sides[side_array_name(tag.names[0])].push_back(&tag);
  for (const auto& [name, tags] : sides) {
    const vtkNew<vtkUnsignedCharArray> marks;
    marks->SetName(name.c_str());
    marks->SetNumberOfValues(piece.GetNumberOfPoints());
    marks->Fill(0);
    const auto mark = [&](const std::vector<Index>& nodes) {
      for (const Index node : nodes) {
        if (is_here(node)) marks->SetValue(numbers[node], 1);
      }
    };
    const vtkNew<vtkIdTypeArray> faces;
    faces->SetName(name.c_str());
    for (const MeshTag* tag : tags) {
      mark(tag->nodes);
      for (const std::vector<Index>& face : tag->faces) {
        mark(face);
        if (!std::ranges::all_of(face, is_here)) continue;
        faces->InsertNextValue(std::ssize(face));
        for (const Index node : face) faces->InsertNextValue(numbers[node]);
      }
    }
    piece.GetPointData()->AddArray(marks);
    if (faces->GetNumberOfValues() > 0) piece.GetFieldData()->AddArray(faces);
    const vtkNew<vtkUnsignedCharArray> kind;
    kind->SetName(kind_array_name(name).c_str());
    for (const char letter : tags[0]->stated_kind) kind->InsertNextValue(letter);
    if (kind->GetNumberOfValues() > 0) piece.GetFieldData()->AddArray(kind);
  }
}

/// The matrix that picks the entries with these numbers from slabs like `like`.
SparseMatrix picking(const std::vector<Index>& entries, const Slab& like) {
  SparseRows rows;
  for (const Index entry : entries) {
    rows.add(entry, 1);
    rows.end_row();
  }
  return {like.comm(), rows, like.size()};
}

void set_component(vtkDataArray& target, int component, const std::vector<double>& values) {
  for (Index k = 0; k < std::ssize(values); ++k) target.SetComponent(k, component, values[k]);
}

/// Each rank writes an even share of the cells, with their nodes in the user's order.
class MeshExport : public Export {
public:
  MeshExport(const Comm& comm, const MeshDomain& domain, bool single_precision)
      : dimension_(domain.mesh.dimension),
        directions_(domain.mesh.directions),
        on_nodes_(domain.on_nodes()),
        single_precision_(single_precision),
        values_(comm, domain.shape) {
    if (const Extrusion* extrusion = domain.mesh.extrusion.get()) {
      Mesh portion = extrusion->given;
      keep_portion(comm, portion);
      build_piece(portion, domain.held_cells().total());
    } else {
      build_piece(even_portion(comm, domain), domain.held_cells().total());
    }
    std::vector<Index> shown = (on_nodes_ ? nodes_ : cells_).numbers;
    if (on_nodes_ && domain.mesh.extrusion) {
      for (Index& node : shown) node = domain.mesh.extrusion->columns->of_node[node];
    }
    pick_.emplace(picking(shown, values_));
  }

  void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
             std::span<const KeptArray> kept) override {
    const Comm& comm = values_.comm();
    const vtkNew<vtkUnstructuredGrid> piece;
    piece->ShallowCopy(bare_piece_);
    for (const ExportArray& array : arrays) {
      vtkDataArray* target =
          add_array(attributes_of(*piece, !on_nodes_), array.name, array.is_vector ? 3 : 1,
                    pick_->local_rows(), single_precision_);
      for (int c = 0; c < (array.is_vector ? dimension_ : 1); ++c) {
        array.fill(c, values_);
        set_component(*target, array.is_vector ? directions_.at(c) : 0, *pick_ * values_.values());
      }
    }
    for (const KeptArray& array : kept) add_kept(array, *piece);
    const std::vector<double> cells =
        comm.collect(std::array{static_cast<double>(piece->GetNumberOfCells())});
    comm.fail_together([&] {
      if (comm.size() > 1 && comm.is_root()) write_index(stem, *piece, cells);
      if (piece->GetNumberOfCells() == 0) return;
      write_piece(*vtkNew<vtkXMLUnstructuredGridWriter>(), *piece,
                  piece_path(stem, comm, comm.rank(), "vtu"));
    });
  }

private:
  /// The user's nodes or cells that are in this rank's piece.
  struct Share {
    std::vector<Index> numbers;
    /// Picks their values from a kept array. It is made for the first such array.
    std::optional<SparseMatrix> pick;
  };

  void build_piece(const Mesh& mesh, Index all_cells) {
    std::vector<bool> needed(mesh.points.size(), mesh.cell_count() == all_cells);
    for (const Index node : mesh.nodes) needed[node] = true;
    const vtkNew<vtkPoints> points;
    points->SetDataTypeToDouble();
    Numbering numbers(mesh.points.size(), -1);
    for (Index node = 0; node < mesh.node_count(); ++node) {
      if (!needed[node]) continue;
      numbers[node] = points->InsertNextPoint(mesh.points[node].data());
      nodes_.numbers.push_back(node);
    }
    bare_piece_->SetPoints(points);
    bare_piece_->Allocate(mesh.cell_count());
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
      add_cell(mesh, cell, numbers, *bare_piece_);
      cells_.numbers.push_back(mesh.cell_number(cell));
    }
    add_sides(mesh, numbers, *bare_piece_);
  }

  void add_kept(const KeptArray& array, vtkUnstructuredGrid& piece) {
    Share& share = array.on_cells ? cells_ : nodes_;
    if (!share.pick) share.pick.emplace(picking(share.numbers, array.values[0]));
    const int width = static_cast<int>(array.values.size());
    vtkDataArray* target = add_array(attributes_of(piece, array.on_cells), array.name, width,
                                     std::ssize(share.numbers), array.single_precision);
    for (int c = 0; c < width; ++c)
      set_component(*target, c, *share.pick * array.values[c].values());
  }

  void write_index(const std::filesystem::path& stem, vtkUnstructuredGrid& piece,
                   const std::vector<double>& cells) const {
    pugi::xml_document document;
    pugi::xml_node grid = start_document(document, "PUnstructuredGrid");
    declare_arrays(grid, piece);
    declare_array(grid.append_child("PPoints"), "Points", 3);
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
  vtkNew<vtkUnstructuredGrid> bare_piece_;  ///< It has the cells and the sides, and no values.
  Share nodes_, cells_;
  Slab values_;
  std::optional<SparseMatrix> pick_;  ///< Picks the piece's values from `values_`.
};

}  // namespace

std::unique_ptr<Export> make_export(const Comm& comm, const MeshDomain& domain,
                                    bool single_precision) {
  return std::make_unique<MeshExport>(comm, domain, single_precision);
}

}  // namespace divfree
