#include "divfree/io/documents/document.hpp"

#include <algorithm>
#include <fstream>

#include <nlohmann/json.hpp>

#include "divfree/io/documents/vtk_document.hpp"
#include "divfree/io/documents/xdmf_file.hpp"
#include "divfree/io/text.hpp"

namespace divfree::documents {

namespace fs = std::filesystem;

const char* group_of(Centre centre) { return centre == Centre::node ? "PointData" : "CellData"; }

void Contents::add(const Array& array) {
  const auto known = std::ranges::find_if(arrays, [&](const Array& other) {
    return other.name == array.name && other.centre == array.centre;
  });
  if (known == arrays.end()) {
    arrays.push_back(array);
    return;
  }
  if (known->components != array.components) {
    refuse("the array '{}' has {} components in one place and {} in another. Save it again",
           array.name, known->components, array.components);
  }
  known->type = std::max(known->type, array.type);
  known->varies = known->varies || array.varies;
}

bool is_xdmf(const fs::path& file) {
  const std::string extension = lower_case(file.extension());
  return extension == ".xdmf" || extension == ".xmf";
}

bool is_document(const fs::path& file) {
  const std::string extension = lower_case(file.extension());
  if (extension != ".vtu" && extension != ".pvtu" && extension != ".pvd" && !is_xdmf(file))
    return false;
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  std::string head(4, '\0');
  std::ifstream(file).read(head.data(), std::ssize(head));
  return head != "\x89HDF";
}

std::unique_ptr<Document> open_document(const fs::path& file) {
  if (is_xdmf(file)) return std::make_unique<XdmfDocument>(file);
  return std::make_unique<VtkDocument>(file);
}

void refuse_moving_mesh(std::string_view where) {
  refuse(
      "the mesh moves or changes {}, and the steps of a series must share one mesh. Give each "
      "step a run of its own",
      where);
}

std::string record_to_json(const std::map<std::string, std::string>& record) {
  return nlohmann::json(record).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::map<std::string, std::string> record_from_json(const std::string& text) {
  try {
    return nlohmann::json::parse(text).get<std::map<std::string, std::string>>();
  } catch (const nlohmann::json::exception&) {
    refuse("the record 'divfree' is not a JSON object of texts. Remove or rename it");
  }
}

}  // namespace divfree::documents
