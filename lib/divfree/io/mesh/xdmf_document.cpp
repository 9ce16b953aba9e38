#include "divfree/io/mesh/xdmf_document.hpp"

#include <numeric>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/document.hpp"
#include "divfree/io/documents/text_numbers.hpp"
#include "divfree/io/hdf5/link_root.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

pugi::xpath_node_set select(pugi::xml_node from, const std::string& path) {
  try {
    return from.root().select_nodes(path.c_str());
  } catch (const pugi::xpath_exception&) {
    refuse("the reference '{}' is not an XPath. Correct it", path);
  }
}

pugi::xml_node follow_reference(pugi::xml_node element) {
  const std::string reference = element.attribute("Reference").value();
  if (reference.empty()) return element;
  const std::string path = reference == "XML" ? element.child_value() : reference;
  const pugi::xml_node target = select(element, path).first().node();
  if (target.empty()) refuse("the reference '{}' leads nowhere. Correct it", path);
  return target;
}

NumberStream open_item(pugi::xml_node item, const std::filesystem::path& path,
                       MeshBuilder& builder) {
  const std::string format = item.attribute("Format").as_string("XML");
  const std::string kind = item.attribute("ItemType").as_string("Uniform");
  if (lower_case(kind) != "uniform") {
    refuse("a DataItem has the ItemType {}. Save the mesh with whole arrays", kind);
  }
  if (lower_case(format) == "xml")
    return documents::stream_text_numbers(documents::blocks_of(item.child_value()), "a DataItem");
  const std::optional<XdmfDataset> dataset = xdmf_dataset(item, path);
  if (!dataset)
    refuse("a DataItem has the Format {}. Save the mesh with its data as HDF or XML", format);
  return open_mesh_dataset(dataset->file, dataset->path, builder);
}

}  // namespace

pugi::xml_node xdmf_part(pugi::xml_node grid, const char* name) {
  if (!grid.child(name).empty()) return follow_reference(grid.child(name));
  const std::string_view opening = "xpointer(";
  // The prefix of XInclude's namespace varies, so its elements are known by their attribute.
  for (const pugi::xml_node include : grid.children()) {
    const std::string pointer = include.attribute("xpointer").value();
    if (!pointer.starts_with(opening) || !include.attribute("href").empty()) continue;
    const std::string path = pointer.substr(opening.size() - 1);
    for (const pugi::xpath_node& found : select(grid, path)) {
      if (std::string_view(found.node().name()) == name) return follow_reference(found.node());
    }
  }
  return {};
}

std::string xdmf_type(pugi::xml_node element, const char* attribute) {
  return lower_case(element.attribute(attribute).as_string(element.attribute("Type").value()));
}

pugi::xml_node xdmf_item(pugi::xml_node item) {
  if (item.empty()) refuse("a DataItem is missing. Save the mesh again");
  return follow_reference(item);
}

std::optional<XdmfDataset> xdmf_dataset(pugi::xml_node item, const std::filesystem::path& path) {
  if (lower_case(item.attribute("Format").value()) != "hdf" || !item.child("DataItem").empty())
    return std::nullopt;
  const std::string name = item.child_value();
  const std::size_t colon = std::min(name.find(":/"), name.rfind(':'));
  const std::filesystem::path file = path.parent_path() / name.substr(0, colon);
  if (colon == std::string::npos || documents::is_document(file))
    refuse("the DataItem '{}' is not FILE:/dataset, with a file in HDF5. Correct it", name);
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored))
    h5::require_within_link_root(file, path, "a DataItem");
  return XdmfDataset{file, name.substr(colon + 1)};
}

NumberStream xdmf_values(pugi::xml_node item, const std::filesystem::path& path,
                         MeshBuilder& builder) {
  item = xdmf_item(item);
  NumberStream values = open_item(item, path, builder);
  const char* dimensions = item.attribute("Dimensions").value();
  const std::vector<double> shape = documents::parse_text_numbers(dimensions, "Dimensions");
  const double declared = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (!shape.empty() && declared != static_cast<double>(values.left())) {
    refuse("a DataItem with Dimensions '{}' has {} values. Save the mesh again", dimensions,
           values.left());
  }
  return values;
}

}  // namespace divfree
