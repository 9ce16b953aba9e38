#include "divfree/io/mesh/side_kinds.hpp"

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/mesh/named_sides.hpp"

namespace divfree {

SideKinds read_side_kinds(const std::filesystem::path& mesh, const SideKinds& given) {
  SideKinds kinds;
  if (given.contains("") || H5Fis_hdf5(mesh.c_str()) <= 0) return kinds;
  for (const layouts::Node& array : layouts::Node::open(mesh, "/VTKHDF/FieldData").children()) {
    const std::string side = side_of_array(array.name());
    const std::string kind = array.text("kind");
    if (!is_side_array(array.name()) || kind.empty() || given.contains(side)) continue;
    try {
      kinds[side] = parse_side(kind);
    } catch (const Error&) {
      refuse(
          "side '{}' of '{}' is of the type '{}', which is not handled. If it may be taken for a "
          "wall or an open side, say which, as in {}",
          side, mesh.string(), kind, Option{"bc", side + "=wall"});
    }
  }
  return kinds;
}

}  // namespace divfree
