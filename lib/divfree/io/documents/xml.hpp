#pragma once

// These internal functions read and write the XML of documents.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

namespace divfree::documents {

/// @throws Error if the file cannot be read.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& file);
/// @throws Error if the text is not well-formed XML.
[[nodiscard]] pugi::xml_document parse_xml(std::string_view text);
/// Writes a file and puts it on disk. The document's text is left escaped, so save it only once.
void save_xml(pugi::xml_document& xml, const std::filesystem::path& file);

/// Sets an attribute, whether or not the element has it.
void set_attribute(pugi::xml_node element, const char* name, const std::string& value);

/// Parses numbers with white space between them.
/// @throws Error, naming `what`, if there is anything else.
[[nodiscard]] std::vector<double> parse_text_numbers(const char* text, std::string_view what);

}  // namespace divfree::documents
