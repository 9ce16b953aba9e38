#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "divfree/base/index.hpp"
#include "divfree/base/number_type.hpp"
#include "divfree/io/documents/abridged_xml.hpp"
#include "divfree/io/documents/vtk_bytes.hpp"
#include "divfree/io/mesh/number_stream.hpp"

namespace divfree::documents {

/// One of VTK's XML files. Its arrays are read from the disk as they are asked for.
class VtkFile {
public:
  /// @throws Error unless it is a VTK file of this type, such as "UnstructuredGrid".
  VtkFile(const std::filesystem::path& path, const char* type);

  /// The element that is named after the type.
  [[nodiscard]] pugi::xml_node body() const { return body_; }
  [[nodiscard]] Index size() const { return xml_.file_size(); }

  /// These two return the values of a DataArray.
  /// @throws Error if it is damaged, or does not have `count` values.
  [[nodiscard]] NumberStream numbers(pugi::xml_node array, std::optional<Index> count = {}) const;
  [[nodiscard]] std::vector<double> values(pugi::xml_node array,
                                           std::optional<Index> count = {}) const;
  /// Returns the values of the array of that name in the FieldData, if there is one.
  [[nodiscard]] std::optional<std::vector<double>> field_values(const std::string& name) const;

  /// Replaces the values of a DataArray by floating-point ones.
  void store(pugi::xml_node array, NumberType type, std::span<const double> values);
  /// Puts text into the FieldData as bytes, since meshio cannot read a file with strings.
  void store_text(const std::string& name, const std::string& text);
  /// Writes the file with every array inside its own element. Nothing can be read afterwards.
  void save(const std::filesystem::path& path);

private:
  [[nodiscard]] StoredBytes stored_bytes(pugi::xml_node array) const;
  /// `open` is called when the file is saved.
  void encode(pugi::xml_node array, std::function<ArrayBytes()> open);
  void encode(pugi::xml_node array, std::string bytes);

  AbridgedXml xml_;
  pugi::xml_node body_;
  VtkEncoding encoding_;
  /// The arrays that are already encoded as `save` will declare.
  std::set<pugi::xml_node> encoded_;
};

/// The array of that name among an element's children, or an empty node.
/// @throws Error if there are two.
[[nodiscard]] pugi::xml_node find_array(pugi::xml_node parent, const std::string& name);
/// The type of an array's numbers, or nothing if it holds strings or bits.
[[nodiscard]] std::optional<NumberType> number_type_of(pugi::xml_node array);
/// VTK's name for a floating-point type.
[[nodiscard]] std::string vtk_type_name(NumberType type);
/// @throws Error unless the attribute is a whole number that is not negative.
[[nodiscard]] Index count_in(pugi::xml_node element, const char* attribute);
[[nodiscard]] Index components_of(pugi::xml_node array);

}  // namespace divfree::documents
