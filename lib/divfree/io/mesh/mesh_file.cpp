#include "divfree/io/mesh/mesh_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

MeshFile read_by_extension(const std::filesystem::path& path, const std::string& tag_array,
                           std::optional<Portion> cells) {
  MeshBuilder builder(cells);
  builder.add_file(path);
  const std::string extension = lower_case(path.extension());
  if (extension == ".msh" || extension == ".msh2" || extension == ".msh4") {
    read_gmsh(path, builder);
  } else if (extension == ".vtu" || extension == ".pvtu" || extension == ".pvd") {
    read_vtu(path, tag_array, builder);
  } else if (extension == ".vtkhdf" || extension == ".hdf" || extension == ".hdf5" ||
             extension == ".h5") {
    read_vtkhdf(path, tag_array, builder);
  } else if (extension == ".xdmf" || extension == ".xmf") {
    read_xdmf(path, tag_array, builder);
  } else {
    refuse(
        "the extension is not that of a known format. Save the mesh as Gmsh (.msh), VTU (.vtu, "
        ".pvtu, .pvd), "
        "VTKHDF (.vtkhdf) or XDMF (.xdmf)");
  }
  return std::move(builder).finish();
}

MeshFile read_naming_file(const std::filesystem::path& path, const std::string& tag_array,
                          std::optional<Portion> cells) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    refuse("there is no mesh file '{}'. Check the path", path.string());
  }
  if (!std::ifstream(path)) {
    refuse("cannot open '{}': {}. Check its permissions", path.string(), std::strerror(errno));
  }
  try {
    return read_by_extension(path, tag_array, cells);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("in the mesh '{}', {}", path.string(), error.what()));
  }
}

}  // namespace

MeshFile read_mesh_file(const std::filesystem::path& path, const std::string& tag_array,
                        Portion cells) {
  return read_naming_file(path, tag_array, cells);
}

std::vector<Point> read_mesh_points(const std::filesystem::path& path) {
  return read_naming_file(path, {}, std::nullopt).mesh.points;
}

}  // namespace divfree
