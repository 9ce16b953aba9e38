#pragma once

// These internal functions read and write the XML of documents.

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include <pugixml.hpp>

namespace divfree::documents {

/// @throws Error if the file cannot be read.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& file);
/// @throws Error if the text is not well-formed XML.
[[nodiscard]] pugi::xml_document parse_xml(std::string_view text);
/// Writes the text of a document to a stream in some way of its own.
using WriteXml = std::function<void(std::string_view text, std::ostream&)>;
/// Writes a file and puts it on disk. The document's text is left escaped, so save it only once.
void save_xml(pugi::xml_document& xml, const std::filesystem::path& file,
              const WriteXml& write = {});

/// Sets an attribute, whether or not the element has it.
void set_attribute(pugi::xml_node element, const char* name, const std::string& value);

}  // namespace divfree::documents
