#include <optional>
#include <tuple>

#include <fmt/ranges.h>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/io/vtk/files.hpp"
#include "divfree/io/vtk/globe.hpp"
#include "divfree/io/vtk/piece_file.hpp"
#include "divfree/io/xml_text.hpp"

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

/// Copies row-major values into an array with other strides, in the order in which they come.
template <class Number>
void scatter_in_order(const double* values, const Shape& counts, const Shape& strides,
                      Number* target) {
  for (Index i = 0; i < counts[0]; ++i) {
    for (Index j = 0; j < counts[1]; ++j) {
      for (Index k = 0; k < counts[2]; ++k)
        target[i * strides[0] + j * strides[1] + k * strides[2]] = static_cast<Number>(*values++);
    }
  }
}

/// The same in any order. If neighbours in memory lie along one axis in the source and along
/// another in the target, the values pass through square tiles that stay in the cache.
template <class Number>
void scatter(const double* values, const Shape& counts, const Shape& strides, Number* target) {
  const int read = counts[2] > 1 ? 2 : 1;
  const int written = read == 2 && strides[1] < strides[0] ? 1 : 0;
  if (strides[read] < strides[written]) return scatter_in_order(values, counts, strides, target);
  const int outer = 3 - read - written;
  const Shape steps{counts[1] * counts[2], counts[2], 1};
  constexpr Index side = 64;
  std::array<std::array<Number, side + 1>, side> tile{};  // An odd width spreads over the cache.
  for (Index o = 0; o < counts[outer]; ++o) {
    for (Index w = 0; w < counts[written]; w += side) {
      const Index rows = std::min(side, counts[written] - w);
      for (Index r = 0; r < counts[read]; r += side) {
        const Index columns = std::min(side, counts[read] - r);
        for (Index i = 0; i < rows; ++i) {
          const double* from = values + o * steps[outer] + (w + i) * steps[written] + r;
          for (Index j = 0; j < columns; ++j) tile[i][j] = static_cast<Number>(from[j]);
        }
        for (Index j = 0; j < columns; ++j) {
          Number* to = target + o * strides[outer] + w * strides[written] + (r + j) * strides[read];
          for (Index i = 0; i < rows; ++i) to[i * strides[written]] = tile[i][j];
        }
      }
    }
  }
}

/// The name in the file of the first array of three components, or else an empty one.
std::string first_vector(std::span<const ExportArray> arrays, std::span<const KeptArray> kept) {
  for (const ExportArray& array : arrays) {
    if (array.is_vector) return vtk_array_name(array.name);
  }
  for (const KeptArray& array : kept) {
    if (array.values.size() == 3) return vtk_array_name(array.name);
  }
  return "";
}

/// Makes, writes and forgets one array after another.
class GridExport : public Export {
public:
  GridExport(const Domain& domain, Index stride, bool single_precision);
  void write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
             std::span<const KeptArray> kept) override;

private:
  /// Gives one component of an array, or null if it is 0. Collective.
  using Components = std::function<const Slab*(int component)>;

  /// The planes of a rank's piece, and those at its start that it takes straight from its own slab.
  [[nodiscard]] Range planes(int rank) const;
  [[nodiscard]] Range direct_planes(int rank) const;
  [[nodiscard]] std::string extent(Range planes) const;
  /// The coordinates along a direction of this rank's values, or else of its piece's points.
  [[nodiscard]] std::vector<double> own_line(int direction, bool of_values) const;
  [[nodiscard]] Components components_of(const ExportArray& array);
  /// Returns this rank's tuples with x varying fastest. They last until the next call. Collective.
  template <class Number>
  [[nodiscard]] std::span<const Number> arrange(int width, const Components& components);
  /// Does some work on this rank's file, if it has one. Collective.
  void with_file(const std::function<void(PieceFile&)>& work);
  template <class Number>
  void add_array(const std::string& name, int width, std::span<const Number> tuples);
  void add_array(const std::string& name, int width, bool single_precision,
                 const Components& components);
  void add_vector_on_globe(const ExportArray& array);
  void add_points(PieceFile& file) const;
  void write_index(const std::filesystem::path& stem, const std::string& active_vector) const;
  [[nodiscard]] bool is_globe() const { return domain_.grid().metric.is_sphere(); }
  [[nodiscard]] std::string type() const {
    return is_globe() ? "StructuredGrid" : "RectilinearGrid";
  }
  [[nodiscard]] std::string extension() const { return is_globe() ? "vts" : "vtr"; }
  [[nodiscard]] std::string section() const { return on_cells_ ? "CellData" : "PointData"; }

  Domain domain_;
  bool on_cells_;
  bool single_precision_;
  std::vector<Stencil> thinning_;
  bool shows_all_;        ///< Whether the thinning leaves every value where it is.
  TensorProduct others_;  ///< Gives the planes of a piece that are not direct.
  Slab values_;
  std::vector<double> other_values_;
  std::tuple<std::vector<float>, std::vector<double>> tuples_;
  std::optional<PieceFile> file_;
  std::vector<ArrayHead> written_;  ///< The arrays of the current frame so far.
};

GridExport::GridExport(const Domain& domain, Index stride, bool single_precision)
    : domain_(domain),
      on_cells_(domain.grid().location != Location::nodes && stride == 1),
      single_precision_(single_precision),
      thinning_(thinning(domain.grid(), stride, on_cells_)),
      shows_all_(stride == 1 && !is_globe()),
      others_(domain.comm(), thinning_,
              [this](int rank) {
                return Range{direct_planes(rank).end, planes(rank).end};
              }),
      values_(domain.comm(), domain.grid().shape()) {}

Range GridExport::planes(int rank) const {
  const Index count = thinning_[0].rows();
  const Range share = even_share(count, domain_.comm().size(), rank);
  if (on_cells_ || count == 1 || share.empty()) return share;
  // Neighbouring pieces share a plane of points, or a gap would show between them.
  return share.begin == count - 1 ? Range{count, count}
                                  : Range{share.begin, std::min(share.end + 1, count)};
}

Range GridExport::direct_planes(int rank) const {
  const Range all = planes(rank);
  const Index own_end = even_share(thinning_[0].rows(), domain_.comm().size(), rank).end;
  return {all.begin, shows_all_ ? own_end : all.begin};
}

std::string GridExport::extent(Range planes) const {
  std::array<Index, 6> ends{};
  for (int a = 0; a < domain_.grid().dimension(); ++a) {
    const Range range = a == 0 ? planes : Range{0, thinning_[a].rows()};
    const std::size_t d = domain_.grid().axes[a].direction();
    ends.at(2 * d) = range.begin;
    ends.at(2 * d + 1) = on_cells_ ? range.end : range.end - 1;
  }
  return fmt::format("{}", fmt::join(ends, " "));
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

/// A vector's components come in the order x, y, z.
GridExport::Components GridExport::components_of(const ExportArray& array) {
  return [this, &array](int direction) -> const Slab* {
    const std::vector<Axis>& axes = domain_.grid().axes;
    const auto axis = std::ranges::find(axes, direction, &Axis::direction);
    if (array.is_vector && axis == axes.end()) return nullptr;
    array.fill(array.is_vector ? static_cast<int>(axis - axes.begin()) : 0, values_);
    return &values_;
  };
}

template <class Number>
std::span<const Number> GridExport::arrange(int width, const Components& components) {
  Shape counts = others_.result_shape();
  counts[0] = planes(domain_.comm().rank()).size();
  const Index direct = direct_planes(domain_.comm().rank()).size();
  const Shape other_counts{counts[0] - direct, counts[1], counts[2]};
  Shape strides{};
  Index stride = width;
  for (const int a : domain_.grid().xyz_order())
    strides.at(a) = std::exchange(stride, stride * counts.at(a));
  const std::size_t size = width * count(counts);
  auto& tuples = std::get<std::vector<Number>>(tuples_);
  domain_.comm().fail_together([&] {
    tuples.resize(std::max(tuples.size(), size));
    other_values_.resize(count(other_counts));
  });
  for (int c = 0; c < width; ++c) {
    const Slab* source = components(c);
    if (source == nullptr) {
      for (std::size_t k = c; k < size; k += width) tuples[k] = 0;
      continue;
    }
    others_.apply(*source, other_values_);
    if (size == 0) continue;
    scatter(source->values().data(), {direct, counts[1], counts[2]}, strides, &tuples[c]);
    if (direct < counts[0])
      scatter(other_values_.data(), other_counts, strides, &tuples[c + direct * strides[0]]);
  }
  return {tuples.data(), size};
}

void GridExport::with_file(const std::function<void(PieceFile&)>& work) {
  domain_.comm().fail_together([&] {
    if (file_) work(*file_);
  });
}

template <class Number>
void GridExport::add_array(const std::string& name, int width, std::span<const Number> tuples) {
  written_.push_back({vtk_array_name(name), width, std::is_same_v<Number, float>});
  with_file([&](PieceFile& file) { file.add_array(written_.back(), std::as_bytes(tuples)); });
}

void GridExport::add_array(const std::string& name, int width, bool single_precision,
                           const Components& components) {
  if (single_precision) {
    add_array(name, width, arrange<float>(width, components));
  } else {
    add_array(name, width, arrange<double>(width, components));
  }
}

/// Adds the vector in space, and beside it the two components as they were.
void GridExport::add_vector_on_globe(const ExportArray& array) {
  const auto add = [&](const std::string& name, int width, std::span<const double> tuples) {
    if (!single_precision_) return add_array(name, width, tuples);
    add_array<float>(name, width, std::vector<float>(tuples.begin(), tuples.end()));
  };
  const std::span<const double> east_north = arrange<double>(2, components_of(array));
  std::vector<double> in_space;
  with_file([&](PieceFile& /*file*/) {
    in_space = vectors_in_space({own_line(0, true), own_line(1, true)}, east_north);
  });
  add(array.name, 3, in_space);
  add(array.name + "_east_north", 2, east_north);
}

void GridExport::add_points(PieceFile& file) const {
  const auto add = [&](const char* name, int width, const std::vector<double>& values) {
    file.add_array({name, width}, std::as_bytes(std::span(values)));
  };
  file.begin_section(is_globe() ? "Points" : "Coordinates");
  if (is_globe()) {
    const double radius = domain_.grid().metric.planet_radius;
    add("Points", 3, points_in_space({own_line(0, false), own_line(1, false)}, radius));
  } else {
    for (int d = 0; d < 3; ++d) add(std::array{"x", "y", "z"}.at(d), 1, own_line(d, false));
  }
  file.end_section();
}

void GridExport::write(const std::filesystem::path& stem, std::span<const ExportArray> arrays,
                       std::span<const KeptArray> kept) {
  const Comm& comm = domain_.comm();
  const std::string active_vector = first_vector(arrays, kept);
  written_.clear();
  comm.fail_together([&] {
    const Range own = planes(comm.rank());
    if (own.empty()) return;
    file_.emplace(piece_path(stem, comm, comm.rank(), extension()), type(), extent(own));
    file_->begin_section(section(), active_vector);
  });
  for (const ExportArray& array : arrays) {
    if (array.is_vector && is_globe()) {
      add_vector_on_globe(array);
    } else {
      add_array(array.name, array.is_vector ? 3 : 1, single_precision_, components_of(array));
    }
  }
  for (const KeptArray& array : kept) {
    add_array(array.name, static_cast<int>(array.values.size()), array.single_precision,
              [&](int c) { return &array.values[c]; });
  }
  with_file([&](PieceFile& file) {
    file.end_section();
    add_points(file);
    file.close();
  });
  if (comm.size() > 1) comm.on_root([&] { write_index(stem, active_vector); });
}

void GridExport::write_index(const std::filesystem::path& stem,
                             const std::string& active_vector) const {
  pugi::xml_document document;
  pugi::xml_node grid = start_document(document, ("P" + type()).c_str());
  grid.append_attribute("WholeExtent") = extent({0, thinning_[0].rows()}).c_str();
  pugi::xml_node data = grid.append_child(("P" + section()).c_str());
  if (!active_vector.empty()) data.append_attribute("Vectors") = active_vector.c_str();
  for (const ArrayHead& array : written_)
    declare_array(data, array.name.c_str(), array.width, array.type());
  if (is_globe()) {
    declare_array(grid.append_child("PPoints"), "Points", 3);
  } else {
    const pugi::xml_node coordinates = grid.append_child("PCoordinates");
    for (const char* name : {"x", "y", "z"}) declare_array(coordinates, name, 1);
  }
  for (int rank = 0; rank < domain_.comm().size(); ++rank) {
    if (planes(rank).empty()) continue;
    pugi::xml_node piece = grid.append_child("Piece");
    piece.append_attribute("Extent") = extent(planes(rank)).c_str();
    piece.append_attribute("Source") =
        piece_path(stem, domain_.comm(), rank, extension()).filename().c_str();
  }
  save_document(document, stem.string() + ".p" + extension());
}

}  // namespace

std::unique_ptr<Export> make_export(const Domain& domain, Index stride, bool single_precision) {
  return std::make_unique<GridExport>(domain, stride, single_precision);
}

}  // namespace divfree
