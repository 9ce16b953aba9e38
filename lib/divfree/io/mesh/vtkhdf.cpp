#include <algorithm>
#include <numeric>
#include <optional>

#include "divfree/io/hdf5/library.hpp"
#include "divfree/io/mesh/face_window.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree {
namespace {

[[noreturn]] void refuse_counts() {
  refuse("the numbers of points, cells and connectivity ids do not fit the data. Save it again");
}

Index sum(const std::vector<Index>& counts) {
  if (std::accumulate(counts.begin(), counts.end(), 0.0) > 0x1p53) refuse_counts();
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

/// The datasets under /VTKHDF. Each holds the time steps one after another, and within a step its
/// partitions. The mesh is read from the first step.
class Datasets {
public:
  Datasets(const std::filesystem::path& path, hid_t root, MeshBuilder& builder)
      : path_(path), root_(root), builder_(builder) {
    parts_ = std::ssize(read_counts("NumberOfPoints"));
    if (has("Steps/NumberOfParts")) {
      parts_ = read_counts("Steps/NumberOfParts").front();
    } else if (has("Steps/Values")) {
      parts_ = ceil_div(parts_, std::max<Index>(open("Steps/Values").left(), 1));
    }
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return h5::object_kind(root_, name).has_value();
  }
  [[nodiscard]] NumberStream open(const std::string& name, std::optional<Index> rows = {}) const {
    return open_mesh_dataset(path_, "/VTKHDF/" + name, builder_, rows);
  }
  [[nodiscard]] std::vector<Index> count_in_parts(const std::string& things) const {
    std::vector<Index> counts = read_counts("NumberOf" + things, parts_);
    if (std::ssize(counts) != parts_) refuse_counts();
    return counts;
  }

private:
  [[nodiscard]] std::vector<Index> read_counts(const std::string& name,
                                               std::optional<Index> rows = {}) const {
    std::vector<Index> counts = whole_numbers(open(name, rows).rest(), "the values of " + name);
    if (counts.empty() || std::ranges::min(counts) < 0) refuse_counts();
    return counts;
  }

  std::filesystem::path path_;
  hid_t root_;
  MeshBuilder& builder_;
  Index parts_ = 0;
};

/// Lists of numbers in VTK's form: all their items in one dataset, and in another the offsets at
/// which each list starts and the last one ends. Each partition has offsets of its own.
class PartitionedLists {
public:
  /// The counts are those of each partition.
  PartitionedLists(const Datasets& datasets, const std::string& offsets, const std::string& items,
                   std::vector<Index> list_counts, std::vector<Index> item_counts)
      : list_counts_(std::move(list_counts)),
        item_counts_(std::move(item_counts)),
        offsets_(datasets.open(offsets, sum(list_counts_) + std::ssize(list_counts_))),
        items_(datasets.open(items, sum(item_counts_))) {}

  /// Starts on the next partition, whose items count some `things` from 0 to below `limit`. Later
  /// checks could not see an item that strays into another partition. `first` is added to each.
  void start(Index part, std::string_view things, Index limit, Index first = 0) {
    lists_left_ = list_counts_[part];
    end_ = item_counts_[part];
    if (lists_left_ >= offsets_.left() || end_ > items_.left()) refuse_counts();
    at_ = offsets_.next_whole("the offsets");
    if (at_ != 0 || (lists_left_ == 0 && end_ != 0)) refuse_offsets();
    things_ = things;
    limit_ = limit;
    first_ = first;
  }

  const std::vector<Index>& next() {
    const Index stop = offsets_.next_whole("the offsets");
    if (stop < at_ || stop > end_ || (--lists_left_ == 0 && stop != end_)) refuse_offsets();
    for (list_.clear(); at_ < stop; ++at_) {
      const Index item = items_.next_whole("the nodes and faces of the cells");
      if (item < 0 || item >= limit_) {
        refuse("a cell uses {0} {1} of a partition with {2} {0}s. Save the mesh again", things_,
               item, limit_);
      }
      list_.push_back(first_ + item);
    }
    return list_;
  }

  /// Checks the partition's remaining lists.
  void finish() {
    while (lists_left_ > 0) next();
  }

private:
  [[noreturn]] static void refuse_offsets() {
    refuse("the offsets of the cells do not fit their connectivity. Save the mesh again");
  }

  std::vector<Index> list_counts_, item_counts_;
  NumberStream offsets_, items_;
  std::string_view things_;
  Index lists_left_ = 0, at_ = 0, end_ = 0, limit_ = 0, first_ = 0;
  std::vector<Index> list_;
};

/// The faces of the polyhedra, and which of them each cell has.
class Polyhedra {
public:
  Polyhedra(const Datasets& datasets, const std::vector<Index>& cells)
      : face_counts_(datasets.count_in_parts("Faces")),
        use_counts_(datasets.count_in_parts("PolyhedronToFaceIds")),
        faces_(datasets, "FaceOffsets", "FaceConnectivity", face_counts_,
               datasets.count_in_parts("FaceConnectivityIds")),
        uses_(datasets, "PolyhedronOffsets", "PolyhedronToFaces", cells, use_counts_),
        uses_ahead_(datasets.open("PolyhedronToFaces", sum(use_counts_))) {}

  void start(Index part, Index points, Index first_point) {
    faces_.start(part, "node", points, first_point);
    uses_.start(part, "face", face_counts_[part]);
    window_ = FaceWindow(longest_step_back(uses_ahead_, use_counts_[part]));
  }
  /// The faces of the next cell, of whatever type.
  CellFaces next() {
    CellFaces faces;
    for (const Index face : uses_.next()) faces.push_back(window_.face(face, faces_));
    return faces;
  }
  void finish() { faces_.finish(); }

private:
  std::vector<Index> face_counts_, use_counts_;  ///< For each partition.
  PartitionedLists faces_, uses_;
  NumberStream uses_ahead_;
  FaceWindow window_{0};
};

bool has_polyhedra(NumberStream types) {
  while (types.left() > 0) {
    if (types.next() == double{VTK_POLYHEDRON}) return true;
  }
  return false;
}

/// `points` and `cells` are the counts of each partition.
void add_cells(const Datasets& datasets, const std::vector<Index>& points,
               const std::vector<Index>& cells, MeshBuilder& builder) {
  NumberStream types = datasets.open("Types", sum(cells));
  if (types.left() != sum(cells)) refuse_counts();
  PartitionedLists nodes(datasets, "Offsets", "Connectivity", cells,
                         datasets.count_in_parts("ConnectivityIds"));
  std::optional<Polyhedra> polyhedra;
  if (has_polyhedra(types)) polyhedra.emplace(datasets, cells);
  for (Index part = 0, first_point = 0; part < std::ssize(cells); first_point += points[part++]) {
    nodes.start(part, "node", points[part], first_point);
    if (polyhedra) polyhedra->start(part, points[part], first_point);
    for (Index cell = 0; cell < cells[part]; ++cell) {
      const Index type = types.next_whole("the types of the cells");
      const std::vector<Index>& own_nodes = nodes.next();
      const CellFaces faces = polyhedra ? polyhedra->next() : CellFaces();
      try {
        type == VTK_POLYHEDRON ? builder.add_polyhedron(faces)
                               : builder.add_cell(static_cast<int>(type), own_nodes);
      } catch (const Error&) {
        nodes.finish();  // Wrong offsets would be the deeper cause.
        throw;
      }
    }
    if (polyhedra) polyhedra->finish();
  }
}

}  // namespace

void read_vtkhdf(const std::filesystem::path& path, const std::string& tag_array,
                 MeshBuilder& builder) {
  const h5::Id file = h5::open_input(path);
  const h5::Id root(H5Gopen2(file, "VTKHDF", H5P_DEFAULT));
  if (!root.valid()) {
    refuse(
        "there is no group /VTKHDF. Name the XDMF file that describes this one, or its datasets "
        "with --points and --cells");
  }
  // Files in the earliest version of VTKHDF have no Type.
  const std::string type = h5::text_attribute(root, "Type").value_or("UnstructuredGrid");
  if (type != "UnstructuredGrid") {
    refuse("the VTKHDF type is {}. Save the mesh as an UnstructuredGrid", type);
  }
  const Datasets datasets(path, root, builder);
  const std::vector<Index> points = datasets.count_in_parts("Points");
  const std::vector<Index> cells = datasets.count_in_parts("Cells");
  NumberStream coordinates = datasets.open("Points", sum(points));
  if (coordinates.left() != 3 * sum(points)) refuse_counts();
  builder.add_points(coordinates.rest(), 3);
  builder.select_cells([&] { add_cells(datasets, points, cells, builder); });

  builder.tag_from_arrays(tag_array, [&](Centre centre, const std::string& name) {
    const bool on_nodes = centre == Centre::node;
    const std::string dataset = (on_nodes ? "PointData/" : "CellData/") + name;
    if (!datasets.has(dataset)) return std::optional<std::vector<double>>();
    NumberStream values = datasets.open(dataset, sum(on_nodes ? points : cells));
    return std::optional(on_nodes ? values.rest() : builder.on_faces(name, std::move(values)));
  });
  const h5::Id point_data(H5Gopen2(root, "PointData", H5P_DEFAULT));
  for (const std::string& name :
       point_data.valid() ? h5::children(point_data) : std::vector<std::string>()) {
    if (!is_side_array(name)) continue;
    const std::string faces = "FieldData/" + name;
    const bool has_faces = datasets.has(faces);
    builder.named_sides().add(name, datasets.open("PointData/" + name, sum(points)).rest(),
                              has_faces ? std::optional(datasets.open(faces).rest()) : std::nullopt,
                              0);
    if (!has_faces) continue;
    const h5::Id array(H5Oopen(root, faces.c_str(), H5P_DEFAULT));
    builder.named_sides().state_kind(name, h5::text_attribute(array, "kind").value_or(""));
  }
}

}  // namespace divfree
