#pragma once

#include <string>
#include <string_view>

namespace divfree {

/// Returns a text that XML can hold, whatever the bytes. Control characters and those in `reserved`
/// are written as %XX, and what is not UTF-8 becomes the replacement character.
[[nodiscard]] std::string xml_text(const std::string& text, std::string_view reserved = "");

/// The name of an array in a VTK file. Some versions of VTK write it into the XML unescaped.
[[nodiscard]] inline std::string vtk_array_name(const std::string& name) {
  return xml_text(name, "<>&\"");
}

}  // namespace divfree
