#include "divfree/io/vtk/collection.hpp"

#include <fmt/format.h>

#include "divfree/io/vtk/files.hpp"

namespace divfree {

void write_collection(const std::filesystem::path& path, const std::vector<TimeStep>& steps) {
  pugi::xml_document document;
  pugi::xml_node collection = start_document(document, "Collection");
  for (const auto& [time, file] : steps) {
    pugi::xml_node entry = collection.append_child("DataSet");
    entry.append_attribute("timestep") = fmt::format("{}", time).c_str();
    entry.append_attribute("file") = file.c_str();
  }
  save_document(document, path);
}

}  // namespace divfree
