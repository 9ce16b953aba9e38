#include <fmt/ranges.h>
#include <vtkDoubleArray.h>
#include <vtkNew.h>
#include <vtkRectilinearGrid.h>
#include <vtkStructuredGrid.h>
#include <vtkXMLRectilinearGridWriter.h>
#include <vtkXMLStructuredGridWriter.h>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/io/vtk/files.hpp"
#include "divfree/io/vtk/globe.hpp"

namespace divfree {
namespace {

/// Whether an axis is a longitude that goes all the way round.
bool has_seam(const Grid& grid, const Axis& axis) {
  const double span = axis.edges().back() - axis.edges().front();
  return grid.metric.is_sphere() && axis.direction() == 0 && span > 360 - axis.width(0) / 2;
}

/// Picks the values that are shown. On a globe, the points close the seam by ending with the first.
std::vector<Stencil> thinning(const Grid& grid, Index stride, bool on_cells) {
  std::vector<Stencil> factors;
  for (const Axis& axis : grid.axes) {
    std::vector<Index> kept;
    const bool is_closed = has_seam(grid, axis);
    const Index count = axis.size() - (is_closed && axis.repeated_end ? 1 : 0);
    for (Index i = 0; i < count; i += std::min(stride, count)) kept.push_back(i);
    if (is_closed && !on_cells) kept.push_back(0);
    // A thinned globe would otherwise have a hole round one pole.
    if (grid.metric.is_sphere() && !is_closed && kept.back() != count - 1)
      kept.push_back(count - 1);
    factors.push_back(Stencil::selection(kept, axis.size()));
  }
  return factors;
}

/// Copies values into a VTK array, in which x varies fastest whatever the order of the axes in
/// memory.
template <class Number>
void scatter(const std::vector<double>& values, const Shape& counts, const Shape& strides,
             Number* target) {
  const double* value = values.data();
  for (Index i = 0; i < counts[0]; ++i) {
    for (Index j = 0; j < counts[1]; ++j) {
      for (Index k = 0; k < counts[2]; ++k) {
        target[i * strides[0] + j * strides[1] + k * strides[2]] = static_cast<Number>(*value++);
      }
    }
  }
}

class GridExport : public Export {
public:
  GridExport(const Domain& domain, Index stride, bool single_precision);
  void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
             std::span<const KeptArray> kept) override;

private:
  using Extent = std::array<int, 6>;
  [[nodiscard]] Range planes(int rank) const;
  [[nodiscard]] Extent extent(Range planes) const;
  /// The numbers of values in this rank's piece.
  [[nodiscard]] Shape own_counts() const;
  vtkDataArray& add_to(vtkDataSet& piece, const std::string& name, int width,
                       bool single_precision) const;
  void set_component(vtkDataArray& target, int component, const Slab& source);
  /// The coordinates along a direction of this rank's values, or else of its piece's points.
  [[nodiscard]] std::vector<double> own_line(int direction, bool of_values) const;
  void add_vector_on_globe(vtkDataSet& piece, const ExportArray& array);
  void write_box(const std::filesystem::path& stem, vtkRectilinearGrid& piece) const;
  void write_globe(const std::filesystem::path& stem, vtkStructuredGrid& piece) const;
  void write_index(const std::filesystem::path& stem, vtkDataSet& own_piece) const;
  [[nodiscard]] bool is_globe() const { return domain_.grid().metric.is_sphere(); }

  Domain domain_;
  bool on_cells_;
  bool single_precision_;
  std::vector<Stencil> thinning_;
  TensorProduct pieces_;
  Slab values_;
};

GridExport::GridExport(const Domain& domain, Index stride, bool single_precision)
    : domain_(domain),
      on_cells_(domain.grid().location != Location::nodes && stride == 1),
      single_precision_(single_precision),
      thinning_(thinning(domain.grid(), stride, on_cells_)),
      pieces_(domain.comm(), thinning_, [this](int rank) { return planes(rank); }),
      values_(domain.comm(), domain.grid().shape()) {}

Range GridExport::planes(int rank) const {
  const Index count = thinning_[0].rows();
  if (on_cells_ || count == 1) return even_share(count, domain_.comm().size(), rank);
  // Neighbouring pieces share a plane of points, or a gap would show between them.
  const Range gaps = even_share(count - 1, domain_.comm().size(), rank);
  return gaps.empty() ? gaps : Range{gaps.begin, gaps.end + 1};
}

GridExport::Extent GridExport::extent(Range planes) const {
  Extent result{};
  for (int a = 0; a < domain_.grid().dimension(); ++a) {
    const Range range = a == 0 ? planes : Range{0, thinning_[a].rows()};
    const std::size_t d = domain_.grid().axes[a].direction();
    result.at(2 * d) = static_cast<int>(range.begin);
    result.at(2 * d + 1) = static_cast<int>(on_cells_ ? range.end : range.end - 1);
  }
  return result;
}

Shape GridExport::own_counts() const {
  Shape counts = pieces_.result_shape();
  counts[0] = planes(domain_.comm().rank()).size();
  return counts;
}

vtkDataArray& GridExport::add_to(vtkDataSet& piece, const std::string& name, int width,
                                 bool single_precision) const {
  vtkDataArray* array = nullptr;
  domain_.comm().fail_together([&] {
    array = add_array(attributes_of(piece, on_cells_), name, width, count(own_counts()),
                      single_precision);
  });
  return *array;
}

void GridExport::set_component(vtkDataArray& target, int component, const Slab& source) {
  const Shape counts = own_counts();
  std::vector<double> values(count(counts));
  pieces_.apply(source, values);
  Shape strides{};
  Index stride = target.GetNumberOfComponents();
  for (const int a : domain_.grid().xyz_order())
    strides.at(a) = std::exchange(stride, stride * counts.at(a));
  void* first = target.GetVoidPointer(component);
  if (target.GetDataType() == VTK_FLOAT) {
    scatter(values, counts, strides, static_cast<float*>(first));
  } else {
    scatter(values, counts, strides, static_cast<double*>(first));
  }
}

std::vector<double> GridExport::own_line(int direction, bool of_values) const {
  const Grid& grid = domain_.grid();
  const auto axis = std::ranges::find(grid.axes, direction, &Axis::direction);
  if (axis == grid.axes.end()) return {0};
  const auto a = axis - grid.axes.begin();
  const bool are_edges = on_cells_ && !of_values;
  std::vector<double> line = are_edges ? axis->edges() : thinning_[a] * axis->points();
  if (are_edges && has_seam(grid, *axis)) line[thinning_[a].rows()] = line[0];
  const Range own = a == 0 ? planes(domain_.comm().rank()) : Range{0, thinning_[a].rows()};
  return {line.begin() + own.begin, line.begin() + own.end + (are_edges ? 1 : 0)};
}

/// Adds the vector in space, and beside it the two components as they were.
void GridExport::add_vector_on_globe(vtkDataSet& piece, const ExportArray& array) {
  vtkDataArray& in_space = add_to(piece, array.name, 3, single_precision_);
  vtkDataArray& on_grid = add_to(piece, array.name + "_east_north", 2, single_precision_);
  for (int c = 0; c < 2; ++c) {
    array.fill(c, values_);
    const int direction = domain_.grid().axes[c].direction();
    set_component(on_grid, direction, values_);
    in_space.CopyComponent(direction, &on_grid, direction);
  }
  turn_into_space(in_space, {own_line(0, true), own_line(1, true)});
}

void GridExport::write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
                       std::span<const KeptArray> kept) {
  const Comm& comm = domain_.comm();
  const Grid& grid = domain_.grid();
  const vtkNew<vtkRectilinearGrid> box;
  const vtkNew<vtkStructuredGrid> globe;
  vtkDataSet* piece = is_globe() ? static_cast<vtkDataSet*>(globe.Get()) : box.Get();
  for (const ExportArray& array : arrays) {
    if (array.is_vector && is_globe()) {
      add_vector_on_globe(*piece, array);
      continue;
    }
    vtkDataArray& target = add_to(*piece, array.name, array.is_vector ? 3 : 1, single_precision_);
    for (int c = 0; c < (array.is_vector ? grid.dimension() : 1); ++c) {
      array.fill(c, values_);
      set_component(target, array.is_vector ? grid.axes[c].direction() : 0, values_);
    }
  }
  for (const KeptArray& array : kept) {
    const int width = static_cast<int>(array.values.size());
    vtkDataArray& target = add_to(*piece, array.name, width, array.single_precision);
    for (int c = 0; c < width; ++c) set_component(target, c, array.values[c]);
  }

  comm.fail_together([&] {
    if (comm.size() > 1 && comm.is_root()) write_index(stem, *piece);
    if (planes(comm.rank()).empty()) return;
    if (is_globe()) {
      write_globe(stem, *globe);
    } else {
      write_box(stem, *box);
    }
  });
}

void GridExport::write_box(const std::filesystem::path& stem, vtkRectilinearGrid& piece) const {
  const Comm& comm = domain_.comm();
  piece.SetExtent(extent(planes(comm.rank())).data());
  const std::array<vtkNew<vtkDoubleArray>, 3> coordinates;
  for (int d = 0; d < 3; ++d) {
    // VTK would otherwise name the array after its address, which differs from run to run.
    coordinates.at(d)->SetName(std::array{"x", "y", "z"}.at(d));
    for (const double place : own_line(d, false)) coordinates.at(d)->InsertNextValue(place);
  }
  piece.SetXCoordinates(coordinates[0]);
  piece.SetYCoordinates(coordinates[1]);
  piece.SetZCoordinates(coordinates[2]);
  write_piece(*vtkNew<vtkXMLRectilinearGridWriter>(), piece,
              piece_path(stem, comm, comm.rank(), "vtr"));
}

void GridExport::write_globe(const std::filesystem::path& stem, vtkStructuredGrid& piece) const {
  const Comm& comm = domain_.comm();
  piece.SetExtent(extent(planes(comm.rank())).data());
  set_points(piece, {own_line(0, false), own_line(1, false)}, domain_.grid().metric.planet_radius);
  write_piece(*vtkNew<vtkXMLStructuredGridWriter>(), piece,
              piece_path(stem, comm, comm.rank(), "vts"));
}

void GridExport::write_index(const std::filesystem::path& stem, vtkDataSet& own_piece) const {
  const auto text = [&](Range range) { return fmt::format("{}", fmt::join(extent(range), " ")); };
  pugi::xml_document document;
  pugi::xml_node grid =
      start_document(document, is_globe() ? "PStructuredGrid" : "PRectilinearGrid");
  const std::string extension = is_globe() ? "vts" : "vtr";
  grid.append_attribute("WholeExtent") = text({0, thinning_[0].rows()}).c_str();
  declare_arrays(grid, own_piece);
  if (is_globe()) {
    declare_array(grid.append_child("PPoints"), "Points", 3);
  } else {
    const pugi::xml_node coordinates = grid.append_child("PCoordinates");
    for (const char* name : {"x", "y", "z"}) declare_array(coordinates, name, 1);
  }
  for (int rank = 0; rank < domain_.comm().size(); ++rank) {
    if (planes(rank).empty()) continue;
    pugi::xml_node piece = grid.append_child("Piece");
    piece.append_attribute("Extent") = text(planes(rank)).c_str();
    piece.append_attribute("Source") =
        piece_path(stem, domain_.comm(), rank, extension).filename().c_str();
  }
  save_document(document, stem.string() + ".p" + extension);
}

}  // namespace

std::unique_ptr<Export> make_export(const Domain& domain, Index stride, bool single_precision) {
  return std::make_unique<GridExport>(domain, stride, single_precision);
}

}  // namespace divfree
