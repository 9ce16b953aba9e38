#include "divfree/io/documents/xml.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

#include "divfree/io/results/file_copy.hpp"
#include "divfree/io/results/write_failure.hpp"
#include "divfree/io/text.hpp"

namespace divfree::documents {

namespace fs = std::filesystem;

namespace {

/// Escapes text, or the value of an attribute. pugixml would leave a > in the latter, which VTK
/// takes for the end of the tag.
template <class Holder>
void escape(Holder holder, const char* special) {
  if (std::strpbrk(holder.value(), special) == nullptr) return;
  std::string text;
  for (const char c : std::string_view(holder.value()))
    text += std::strchr(special, c) == nullptr ? std::string{c} : fmt::format("&#{};", int{c});
  holder.set_value(text.c_str());
}

/// Searching and indenting a tree take a time that grows with the square of its depth.
struct DepthLimit : pugi::xml_tree_walker {
  static constexpr int most = 64;
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < most; }
};

}  // namespace

std::string read_bytes(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(stream ? fs::file_size(file) : 0, '\0');
  if (!stream.read(bytes.data(), std::ssize(bytes)))
    refuse("the file cannot be read: {}. Check its permissions", std::strerror(errno));
  return bytes;
}

pugi::xml_document parse_xml(std::string_view text) {
  pugi::xml_document xml;
  const pugi::xml_parse_result parsed =
      xml.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!parsed) {
    refuse("the XML is broken at byte {}: {}. Copy or save the file again", parsed.offset,
           lower_case(parsed.description()));
  }
  if (DepthLimit limit; !xml.traverse(limit))
    refuse("the XML is nested over {} deep. Copy or save the file again", DepthLimit::most);
  return xml;
}

void save_xml(pugi::xml_document& xml, const fs::path& file, const WriteXml& write) {
  for (const pugi::xpath_node& found : xml.select_nodes("//text() | //@*")) {
    if (found.node().type() == pugi::node_pcdata) escape(found.node(), "&<>");
    escape(found.attribute(), "&<>\"\t\n\r");
  }
  std::ofstream stream(file, std::ios::binary);
  std::ostringstream text;
  xml.save(write ? static_cast<std::ostream&>(text) : stream, "  ",
           pugi::format_default | pugi::format_no_escapes);
  if (write) write(text.view(), stream);
  stream.close();
  if (!stream) fail_to_write(file);
  sync_to_disk(file);
}

void set_attribute(pugi::xml_node element, const char* name, const std::string& value) {
  if (element.attribute(name).empty()) element.append_attribute(name);
  element.attribute(name) = value.c_str();
}

}  // namespace divfree::documents
