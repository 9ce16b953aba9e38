#include "divfree/io/documents/vtk_document.hpp"

#include <algorithm>

#include "divfree/base/scramble.hpp"
#include "divfree/io/documents/vtu_cells.hpp"
#include "divfree/io/mesh/named_sides.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;

void note_arrays(const VtkFile& file, pugi::xml_node piece, Centre centre, Contents& contents) {
  const Index rows = count_in(piece, centre == Centre::node ? "NumberOfPoints" : "NumberOfCells");
  if (rows == 0) return;
  const pugi::xml_node data = piece.child(group_of(centre));
  for (const pugi::xml_node array : data.children()) {
    const std::string name = array.attribute("Name").value();
    const std::optional<NumberType> type = number_type_of(array);
    if (!type || name.empty() || is_ghost_array(name) || is_side_array(name)) continue;
    const Index components = components_of(array);
    // Memory is set aside by the shape, so one that seems too large for the file is checked now.
    if (rows * components > file.size())
      file.numbers(array, rows * components).skip(rows * components);
    contents.add({name, centre, components, *type, contents.steps > 1});
  }
  if (contents.active_vector.empty()) contents.active_vector = data.attribute("Vectors").value();
}

void note_time(const VtkFile& file, Contents& contents) {
  for (const char* name : {"TimeValue", "TIME"}) {
    const auto time = contents.times.empty() ? file.field_values(name) : std::nullopt;
    if (time && time->size() == 1) contents.times = *time;
  }
}

/// The record of the first piece speaks for all.
void note_record(const VtkFile& file, const VtkStep& step, Contents& contents) {
  const std::optional<std::vector<double>> bytes = file.field_values(record_array);
  if (!bytes) return;
  std::string text;
  for (const Index byte : whole_numbers(*bytes, "the bytes of the record"))
    text += static_cast<char>(byte);
  contents.record = record_from_json(text);
  if (!contents.record.contains("folder")) return;
  const auto folder_of = [](const fs::path& path) { return fs::canonical(path).parent_path(); };
  contents.record["folder"] = (folder_of(step.parts[0].pieces[0]) / contents.record["folder"])
                                  .lexically_normal()
                                  .lexically_proximate(folder_of(step.document));
}

/// What tells the mesh of one step from that of another.
struct StepMesh {
  std::vector<VtuPiece> pieces;
  std::uint64_t cells_hash = 0;

  void add(const VtkFile& file, pugi::xml_node piece) {
    pieces.push_back(read_piece(file, piece));
    const auto hash_list = [&](const std::vector<Index>& nodes) {
      std::uint64_t hash = nodes.size();
      for (const Index node : nodes) hash = extend_hash(hash, node);
      cells_hash = extend_hash(cells_hash, hash);
    };
    for_each_cell(file, piece, [&](const VtuCell& cell) {
      cells_hash = extend_hash(cells_hash, cell.type);
      hash_list(cell.nodes);
      std::ranges::for_each(cell.faces, hash_list);
    });
  }
  bool operator==(const StepMesh&) const = default;
};

}  // namespace

MeshOutline VtkDocument::join() {
  MeshBuilder builder;
  joining_ = join_pieces(steps_[0], builder);
  return builder.outline();
}

const Joining& VtkDocument::joining() {
  if (!joining_) join();
  return *joining_;
}

Contents VtkDocument::survey() {
  Contents contents{.mesh = join(), .steps = std::ssize(steps_)};
  StepMesh first;
  for (const VtkStep& step : steps_) {
    const bool is_first = &step == steps_.data();
    if (step.time) contents.times.push_back(*step.time);
    for (const VtkStep::Part& part : step.parts) {
      contents.files.push_back(part.file);
      if (!has_extension(part.file, ".pvtu")) continue;
      contents.files.insert(contents.files.end(), part.pieces.begin(), part.pieces.end());
      if (contents.times.empty()) note_time(VtkFile(part.file, "PUnstructuredGrid"), contents);
    }
    StepMesh mesh;
    step.for_each_piece([&](const VtkFile& file, pugi::xml_node piece, std::size_t number) {
      if (steps_.size() > 1) mesh.add(file, piece);
      for (const Centre centre : {Centre::node, Centre::cell})
        note_arrays(file, piece, centre, contents);
      note_time(file, contents);
      if (is_first && number == 0) note_record(file, step, contents);
    });
    if (is_first) {
      first = std::move(mesh);
    } else if (mesh != first) {
      refuse_moving_mesh(fmt::format("in '{}'", step.parts[0].file.string()));
    }
  }
  return contents;
}

std::vector<double> VtkDocument::read(const Array& array, Index step) {
  auto values = steps_[step].gather(array.name, array.centre, joining().rows(array.centre));
  if (!values) {
    refuse(
        "the array '{}' is missing from '{}', or from one of its pieces. Save it everywhere, or "
        "select other steps with --frames",
        array.name, steps_[step].parts[0].file.string());
  }
  return std::move(*values);
}

}  // namespace divfree::documents
