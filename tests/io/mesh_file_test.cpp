#include "divfree/io/mesh/mesh_file.hpp"

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include <boost/test/unit_test.hpp>
#include <fmt/ranges.h>
#include <unistd.h>

#include "support/fields.hpp"

namespace divfree::test {
namespace {

namespace fs = std::filesystem;
using enum CellType;

/// The path of a sample mesh. meshes/make.py says what each holds.
fs::path fixture(const std::string& name) {
  return fs::path(DIVFREE_SOURCE_DIR) / "tests/io/meshes" / name;
}

std::string contents(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(fixture(name), std::ios::binary).rdbuf();
  return text.str();
}

std::string edited(const std::string& name, const std::string& from, const std::string& to) {
  std::string text = contents(name);
  return text.replace(text.find(from), from.size(), to);
}

/// A file of this rank's own.
struct Scratch {
  Scratch(const std::string& name, const std::string& text)
      : path(fs::temp_directory_path() / fmt::format("divfree_{}_{}", getpid(), name)) {
    std::ofstream(path, std::ios::binary) << text;
  }
  ~Scratch() {
    std::error_code ignored;
    fs::remove(path, ignored);
  }
  fs::path path;
};

std::string refusal_of(const fs::path& path, const std::string& tag_array = {}) {
  return refusal([&] { static_cast<void>(read_mesh_file(path, tag_array)); });
}

std::string tags_of(const Mesh& mesh) {
  std::string text;
  for (const MeshTag& tag : mesh.tags) {
    text += fmt::format("{}:", fmt::join(tag.names, "="));
    for (const auto& face : tag.faces) text += fmt::format(" {}", fmt::join(face, "-"));
    for (const Index node : tag.nodes) text += fmt::format(" {}", node);
    text += ";";
  }
  return text;
}

std::vector<Point> strip_points() {
  return {{0, 0, 0}, {1, 0, 0}, {9, 9, 0}, {2, 0, 0}, {0, 1, 0}, {1, 1, 0}, {2, 1, 0}};
}

constexpr std::array strips_with_arrays{"strip.vtu", "strip_appended.vtu", "strip.vtkhdf",
                                        "strip.xdmf", "strip_inline.xdmf"};

void check_strip(const fs::path& path) {
  BOOST_TEST_INFO_SCOPE(path);
  const MeshFile file = read_mesh_file(path);
  BOOST_TEST(file.mesh.dimension == 2);
  BOOST_CHECK(file.mesh.points == strip_points());
  BOOST_CHECK(file.mesh.types == (std::vector{triangle, triangle, quadrilateral}));
  BOOST_TEST(file.mesh.nodes == (std::vector<Index>{0, 1, 5, 0, 5, 4, 1, 3, 6, 5}));
  BOOST_TEST(tags_of(file.mesh) == "1: 4-0;2: 0-1 1-3;");
  BOOST_TEST(!file.has_tag_array);
}

/// The largest distance of a node from the mean of the corners that it belongs between.
double misplacement(const Mesh& mesh) {
  double worst = 0;
  for (Index k = 0; k < mesh.cell_count(); ++k) {
    const auto cell = mesh.cell(k);
    for (std::size_t node = 0; const auto& corners : shape_of(mesh.types[k]).nodes) {
      for (int axis = 0; axis < 3; ++axis) {
        double sum = 0;
        for (const int corner : corners) sum += mesh.points[cell[corner]][axis];
        worst =
            std::max(worst, std::abs(sum / std::ssize(corners) - mesh.points[cell[node]][axis]));
      }
      ++node;
    }
  }
  return worst;
}

BOOST_AUTO_TEST_SUITE(mesh_file)

BOOST_AUTO_TEST_CASE(every_format_keeps_order_and_unused_nodes) {
  check_strip(fixture("strip.msh"));
  for (const char* name : strips_with_arrays) check_strip(fixture(name));
}

BOOST_AUTO_TEST_CASE(text_may_come_from_windows) {
  for (const char* name : {"strip.msh", "strip.vtu", "strip_inline.xdmf"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : contents(name)) text += c == '\n' ? "\r\n" : std::string(1, c);
    check_strip(Scratch(name, text).path);
  }
}

BOOST_AUTO_TEST_CASE(arrays_name_tags) {
  for (const char* name : strips_with_arrays) {
    BOOST_TEST_INFO_SCOPE(name);
    const MeshFile by_cells = read_mesh_file(fixture(name), "patch");
    BOOST_TEST(by_cells.has_tag_array);
    BOOST_TEST(tags_of(by_cells.mesh) == "0: 1-3 3-6;5: 4-0 0-1;");
    const MeshFile by_nodes = read_mesh_file(fixture(name), "kind");
    BOOST_TEST(by_nodes.has_tag_array);
    BOOST_TEST(tags_of(by_nodes.mesh) == "0: 2 5 6;4: 0 4;6: 1 3;");
    BOOST_TEST(!read_mesh_file(fixture(name), "absent").has_tag_array);
    BOOST_TEST(mentions(refusal_of(fixture(name), "speed"), "0.25, which is not a whole number"));
  }
}

BOOST_AUTO_TEST_CASE(gmsh_versions_agree) {
  for (const char* name : {"solids_22.msh", "solids_22_binary.msh", "solids_41.msh",
                           "solids_41_binary.msh", "solids_41_parts.msh"}) {
    BOOST_TEST_INFO_SCOPE(name);
    const Mesh mesh = read_mesh_file(fixture(name)).mesh;
    BOOST_TEST(mesh.dimension == 3);
    BOOST_TEST(mesh.points.size() == 15);
    BOOST_TEST(mesh.cell_count() == 13);
    BOOST_TEST(std::ranges::count(mesh.types, hexahedron) == 1);  // It is in two physical groups.
    BOOST_REQUIRE(mesh.tags.size() == 2);
    BOOST_TEST(mesh.tags[0].names == (std::vector<std::string>{"top lid", "1"}));
    BOOST_TEST(mesh.tags[1].names == std::vector<std::string>{"2"});
    BOOST_TEST(mesh.tags[0].faces.size() == 2);
    BOOST_TEST(mesh.tags[1].faces.size() == 1);
    for (const auto& face : mesh.tags[0].faces) {
      for (const Index node : face) BOOST_TEST(mesh.points[node][2] == 1);
    }
  }
}

BOOST_AUTO_TEST_CASE(gmsh_order_is_that_of_the_tags) {
  const Scratch file(
      "sparse.msh",
      "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n"
      "$Nodes\n1 4 2 90\n2 1 0 4\n90\n2\n30\n7\n0 1 0\n0 0 0\n1 1 0\n1 0 0\n$EndNodes\n"
      "$Elements\n1 2 3 8\n2 1 2 2\n8 2 30 90\n3 2 7 30\n$EndElements\n");
  const Mesh mesh = read_mesh_file(file.path).mesh;
  BOOST_CHECK(mesh.points == (std::vector<Point>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
  BOOST_TEST(mesh.nodes == (std::vector<Index>{0, 1, 2, 0, 2, 3}));
}

BOOST_AUTO_TEST_CASE(second_order_nodes_are_in_vtk_order) {
  const std::map<std::string, std::set<CellType>> expected{
      {"solids_complete.msh", {tetrahedron10, hexahedron27, prism18, pyramid14}},
      {"solids_incomplete.msh", {tetrahedron10, hexahedron20, prism15, pyramid13}},
      {"floor_complete.msh", {triangle6, quadrilateral9}},
      {"floor_incomplete.msh", {triangle6, quadrilateral8}},
      {"floor_complete.xdmf", {triangle6, quadrilateral9}}};
  for (const auto& [name, types] : expected) {
    BOOST_TEST_INFO_SCOPE(name);
    const Mesh mesh = read_mesh_file(fixture(name)).mesh;
    BOOST_CHECK(std::set(mesh.types.begin(), mesh.types.end()) == types);
    BOOST_TEST(misplacement(mesh) < 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(voxels_become_hexahedra) {
  const Mesh mesh = read_mesh_file(fixture("voxel.vtu")).mesh;
  BOOST_CHECK(mesh.types == std::vector{hexahedron});
  BOOST_TEST(mesh.nodes == (std::vector<Index>{0, 1, 3, 2, 4, 5, 7, 6}));
}

BOOST_AUTO_TEST_CASE(partitions_follow_one_another) {
  const Mesh mesh = read_mesh_file(fixture("strip_twice.vtkhdf")).mesh;
  BOOST_TEST(mesh.points.size() == 14);
  BOOST_TEST(mesh.nodes == (std::vector<Index>{0, 1, 5,  0, 5,  4,  1, 3,  6,  5,
                                               7, 8, 12, 7, 12, 11, 8, 10, 13, 12}));
  BOOST_TEST(tags_of(mesh) == "1: 4-0 11-7;2: 0-1 1-3 7-8 8-10;");
}

BOOST_AUTO_TEST_CASE(xdmf_series_share_a_mesh) {
  const Mesh mesh = read_mesh_file(fixture("series.xdmf"), "kind").mesh;
  BOOST_CHECK(mesh.points == strip_points());
  BOOST_TEST(mesh.nodes == (std::vector<Index>{0, 1, 5, 0, 5, 4}));
  BOOST_TEST(tags_of(mesh) == "0: 2 5 6;4: 0 4;6: 1 3;");
}

BOOST_AUTO_TEST_CASE(xdmf_facets_have_a_grid_of_their_own) {
  for (const std::string tag_array : {"", "facets", "absent"}) {
    const MeshFile file = read_mesh_file(fixture("facets.xdmf"), tag_array);
    BOOST_TEST(file.mesh.cell_count() == 2);
    BOOST_TEST(tags_of(file.mesh) == "0: 4-0;3: 0-1;");
    BOOST_TEST(file.has_tag_array == (tag_array == "facets"));
    BOOST_TEST(file.files == (std::vector{fixture("facets.xdmf"), fixture("facets.h5")}));
  }
}

BOOST_AUTO_TEST_CASE(samples_have_their_sides) {
  const fs::path folder = fs::path(DIVFREE_SOURCE_DIR) / "meshes";
  for (const auto& [name, sides] : std::map<std::string, std::string>{
           {"cylinder.msh", "inlet outlet walls cylinder "}, {"bend.msh", "inlet outlet walls "}}) {
    const Mesh mesh = read_mesh_file(folder / name).mesh;
    std::string names;
    for (const MeshTag& tag : mesh.tags) names += tag.names.front() + " ";
    BOOST_REQUIRE_EQUAL(names, sides);
    for (const auto& face : mesh.tags.front().faces) {
      for (const Index node : face) BOOST_TEST(std::abs(mesh.points[node][0]) < 1e-12);
    }
  }
}

BOOST_AUTO_TEST_CASE(truncated_files_are_refused) {
  for (const char* name :
       {"solids_22.msh", "solids_22_binary.msh", "solids_41.msh", "solids_41_binary.msh",
        "strip.vtu", "strip.vtkhdf", "strip_inline.xdmf"}) {
    const std::string text = contents(name);
    for (std::size_t tenths = 0; tenths < 10; ++tenths) {
      const Scratch file(name, text.substr(0, text.size() * tenths / 10));
      BOOST_TEST(mentions(refusal_of(file.path), file.path), name << " at " << tenths);
    }
  }
}

BOOST_AUTO_TEST_CASE(refusals_name_the_cause) {
  BOOST_TEST(mentions(refusal_of(fixture("absent.msh")), "no mesh file"));
  BOOST_TEST(mentions(refusal_of(fixture("make.py")), "extension"));
  BOOST_TEST(mentions(refusal_of(fixture("facets.h5")), "no group /VTKHDF"));
  BOOST_TEST(mentions(refusal_of(fixture("cubic.vtu")), "(Lagrange triangle) with 10 nodes"));
  BOOST_TEST(
      mentions(refusal_of(Scratch("script.msh", "Point(1) = {0, 0, 0};").path), "$MeshFormat"));
  const std::vector<std::array<std::string, 4>> edits{
      {"strip.msh", "2.2 0 8", "4 0 8", "version 4"},
      {"strip.msh", "3 9.0", "3 9,0", "line 8 has '9,0"},
      {"strip.msh", "3 9.0", "2 9.0", "two nodes have the tag 2"},
      {"strip.msh", "2 4 7 6", "2 4 7 66", "node 66"},
      {"strip.msh", "7 3 2 7", "7 21 2 7", "third-order triangle"},
      {"strip.msh", "$Elements\n7", "$Elements\n6", "$EndElements"},
      {"strip_inline.xdmf", "Mixed", "Hexahedron_64", "hexahedron_64"},
      {"strip_inline.xdmf", "Mixed", "Triangle", "whole cells"},
      {"strip_inline.xdmf", "\"7 3\"", "\"8 3\"", "has 21 values"},
      {"facets.xdmf", "facets.h5", "moved.h5", "moved.h5"}};
  for (const auto& [name, from, to, cause] : edits) {
    const std::string message = refusal_of(Scratch(name, edited(name, from, to)).path);
    BOOST_TEST(mentions(message, cause), message);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
