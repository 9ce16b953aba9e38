#include "divfree/io/record.hpp"

#include "divfree/io/hdf5/library.hpp"

namespace divfree {

std::map<std::string, std::string> read_record(const std::filesystem::path& file) {
  const h5::Id group = h5::open_local(h5::open_input(file), "/divfree");
  std::map<std::string, std::string> record;
  if (h5::numeric_attribute(group, "format_version").empty()) return record;
  for (const std::string& name : h5::attribute_names(group)) {
    if (const auto text = h5::text_attribute(group, name)) record[name] = *text;
  }
  return record;
}

}  // namespace divfree
