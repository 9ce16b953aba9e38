#include "divfree/io/results/record.hpp"

#include "divfree/base/error.hpp"
#include "divfree/io/hdf5/library.hpp"

namespace divfree {

std::map<std::string, std::string> read_record(const std::filesystem::path& file) {
  const h5::Id group = h5::open_local(h5::open_input(file), "/divfree");
  std::map<std::string, std::string> record;
  const std::vector<double> format = h5::numeric_attribute(group, "format_version");
  if (format.empty()) return record;
  if (format[0] > record_format) {
    refuse("{} has a record of format {}, and this divfree reads up to {}. Upgrade divfree",
           file.string(), format[0], record_format);
  }
  // Format 1 knew no other ends and no other surface, and so does not name them.
  if (format[0] == 1) record = {{"ends", "numpy"}, {"surface", "staircase"}};
  for (const std::string& name : h5::attribute_names(group)) {
    if (const auto text = h5::text_attribute(group, name)) record[name] = *text;
  }
  return record;
}

}  // namespace divfree
