#pragma once

// These internal functions follow XDMF's references and read its data items.

#include <optional>

#include <pugixml.hpp>

#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree {

/// Returns a grid's child of that name, or the element that the grid includes or refers to instead.
/// The result is empty if there is none.
[[nodiscard]] pugi::xml_node xdmf_part(pugi::xml_node grid, const char* name);

/// Returns an attribute such as TopologyType, in lower case. XDMF also allows its short name,
/// "Type".
[[nodiscard]] std::string xdmf_type(pugi::xml_node element, const char* attribute);

/// Returns the DataItem that a DataItem refers to, or else that one itself.
[[nodiscard]] pugi::xml_node xdmf_item(pugi::xml_node item);

struct XdmfDataset {
  std::filesystem::path file;
  std::string path;
};
/// Returns the dataset that a DataItem of the document at `path` names, if it is of that kind.
/// @throws Error if the document may not lead to that file.
[[nodiscard]] std::optional<XdmfDataset> xdmf_dataset(pugi::xml_node item,
                                                      const std::filesystem::path& path);

/// Returns the numbers of a DataItem. Its HDF5 file is named relative to the document, which is at
/// `path`.
[[nodiscard]] NumberStream xdmf_values(pugi::xml_node item, const std::filesystem::path& path,
                                       MeshBuilder& builder);

}  // namespace divfree
