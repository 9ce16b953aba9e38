#include "divfree/io/documents/xml.hpp"

#include <cctype>
#include <cstdlib>
#include <fstream>

#include "divfree/io/results/file_copy.hpp"
#include "divfree/io/results/write_failure.hpp"
#include "divfree/io/text.hpp"

namespace divfree::documents {

namespace fs = std::filesystem;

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
  return xml;
}

void save_xml(const pugi::xml_document& xml, const fs::path& file) {
  std::ofstream stream(file, std::ios::binary);
  xml.save(stream, "  ");
  stream.close();
  if (!stream) fail_to_write(file);
  sync_to_disk(file);
}

void set_attribute(pugi::xml_node element, const char* name, const std::string& value) {
  if (element.attribute(name).empty()) element.append_attribute(name);
  element.attribute(name) = value.c_str();
}

std::vector<double> parse_text_numbers(const char* text, std::string_view what) {
  const auto is_space = [](unsigned char c) { return std::isspace(c) != 0; };
  std::vector<double> numbers;
  while (true) {
    while (is_space(*text)) ++text;
    if (*text == '\0') return numbers;
    char* end = nullptr;
    numbers.push_back(std::strtod(text, &end));
    if (*end != '\0' && !is_space(*end))
      refuse("{} holds text that is not a number. Copy or save the file again", what);
    text = end;
  }
}

}  // namespace divfree::documents
