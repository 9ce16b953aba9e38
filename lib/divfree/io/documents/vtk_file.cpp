#include "divfree/io/documents/vtk_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/text_numbers.hpp"
#include "divfree/io/documents/xml.hpp"
#include "divfree/io/text.hpp"

namespace divfree::documents {
namespace {

template <class Stored>
void widen(std::string_view bytes, std::vector<double>& values) {
  values.resize(bytes.size() / sizeof(Stored));
  for (std::size_t k = 0; k < values.size(); ++k) {
    Stored value{};
    std::memcpy(&value, &bytes[k * sizeof(Stored)], sizeof(Stored));
    values[k] = static_cast<double>(value);
  }
}

template <class Stored>
std::string narrow(std::span<const double> values) {
  const std::vector<Stored> stored(values.begin(), values.end());
  return {reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(Stored)};
}

struct StoredType {
  std::string_view name;
  std::size_t width;
  void (*widen)(std::string_view, std::vector<double>&);
  NumberType kind = NumberType::integer;
};

constexpr auto stored_types = std::to_array<StoredType>({
    {"Int8", 1, widen<std::int8_t>},
    {"UInt8", 1, widen<std::uint8_t>},
    {"Int16", 2, widen<std::int16_t>},
    {"UInt16", 2, widen<std::uint16_t>},
    {"Int32", 4, widen<std::int32_t>},
    {"UInt32", 4, widen<std::uint32_t>},
    {"Int64", 8, widen<std::int64_t>},
    {"UInt64", 8, widen<std::uint64_t>},
    {"Float32", 4, widen<float>, NumberType::float32},
    {"Float64", 8, widen<double>, NumberType::float64},
});

const StoredType* stored_type(pugi::xml_node array) {
  const std::string_view name = array.attribute("type").value();
  const auto found = std::ranges::find(stored_types, name, &StoredType::name);
  return found == stored_types.end() ? nullptr : &*found;
}

NumberStream stream_binary_numbers(const StoredBytes& stored, const StoredType& type) {
  ArrayBytes bytes = decode_array(stored);
  return {stored.label, static_cast<Index>(bytes.size / type.width),
          [blocks = std::move(bytes.blocks), widen = type.widen](std::vector<double>& values) {
            widen(blocks(), values);
          }};
}

std::string label_of(pugi::xml_node array) {
  const std::string name = array.attribute("Name").value();
  return fmt::format("the array '{}'", name.empty() ? array.parent().name() : name);
}

std::string format_of(pugi::xml_node array) {
  return lower_case(array.attribute("format").value());
}

}  // namespace

VtkFile::VtkFile(const std::filesystem::path& path, const char* type) : xml_(path) {
  const pugi::xml_node root = xml_.root();
  body_ = root.child(type);
  if (body_.empty()) {
    refuse("there is no {}, which the extension calls for{}. Save the file again as one", type,
           root.empty() ? "" : fmt::format(": the type is '{}'", root.attribute("type").value()));
  }
  const auto has = [&](const char* attribute, std::string_view value) {
    return root.attribute(attribute).value() == value;
  };
  encoding_ = {root.attribute("compressor").value(),
               has("header_type", "UInt64") ? sizeof(std::uint64_t) : sizeof(std::uint32_t),
               has("byte_order", "BigEndian")};
}

StoredBytes VtkFile::stored_bytes(pugi::xml_node array) const {
  const std::string format = format_of(array);
  const bool is_inline = format == "binary";
  if (!is_inline && format != "appended") {
    refuse("{} has the format '{}'. Save it as ascii, binary or appended", label_of(array), format);
  }
  const std::string_view encoding = xml_.root().child("AppendedData").attribute("encoding").value();
  const StoredType* type = stored_type(array);
  return {.blocks = is_inline ? xml_.text_of(array) : xml_.appended_from(count_in(array, "offset")),
          .most = static_cast<std::size_t>(size()),
          .is_base64 = is_inline || encoding == "base64",
          .encoding = encoding_,
          .width = type == nullptr ? 1 : type->width,
          .label = label_of(array)};
}

NumberStream VtkFile::numbers(pugi::xml_node array, std::optional<Index> count) const {
  const StoredType* type = stored_type(array);
  if (type == nullptr) {
    refuse("{} has the type '{}', not one of numbers. Save it as Float64, for example",
           label_of(array), array.attribute("type").value());
  }
  NumberStream numbers = format_of(array) == "ascii"
                             ? stream_text_numbers(xml_.text_of(array), label_of(array),
                                                   type->kind == NumberType::float32)
                             : stream_binary_numbers(stored_bytes(array), *type);
  if (const Index found = numbers.left(); count && found != *count) {
    numbers.skip(found);  // Damage would be the deeper cause.
    refuse("{} has {} values, where the piece calls for {}. Copy or save the file again",
           label_of(array), found, *count);
  }
  return numbers;
}

std::vector<double> VtkFile::values(pugi::xml_node array, std::optional<Index> count) const {
  return numbers(array, count).rest();
}

std::optional<std::vector<double>> VtkFile::field_values(const std::string& name) const {
  const pugi::xml_node array = find_array(body_.child("FieldData"), name);
  return array.empty() ? std::nullopt : std::optional(values(array));
}

void VtkFile::encode(pugi::xml_node array, std::function<ArrayBytes()> open) {
  set_attribute(array, "format", "binary");
  array.remove_attribute("offset");
  const bool compresses = !encoding_.compressor.empty();
  xml_.replace_text(array, [open = std::move(open), compresses](std::ostream& stream) {
    encode_array(open(), compresses, stream);
  });
  encoded_.insert(array);
}

void VtkFile::encode(pugi::xml_node array, std::string bytes) {
  encode(array, [kept = std::make_shared<const std::string>(std::move(bytes))] {
    return ArrayBytes{kept->size(), blocks_of(*kept)};
  });
}

void VtkFile::store(pugi::xml_node array, NumberType type, std::span<const double> values) {
  // These cache the range of the old values.
  array.remove_attribute("RangeMin");
  array.remove_attribute("RangeMax");
  for (const pugi::xpath_node& key : array.select_nodes("InformationKey[contains(@name,'RANGE')]"))
    array.remove_child(key.node());
  set_attribute(array, "type", vtk_type_name(type));
  encode(array, type == NumberType::float32 ? narrow<float>(values) : narrow<double>(values));
}

void VtkFile::store_text(const std::string& name, const std::string& text) {
  pugi::xml_node data = body_.child("FieldData");
  if (data.empty()) data = body_.prepend_child("FieldData");
  data.remove_child(find_array(data, name));
  const pugi::xml_node array = data.append_child("DataArray");
  set_attribute(array, "type", "UInt8");
  set_attribute(array, "Name", name);
  set_attribute(array, "NumberOfTuples", std::to_string(text.size()));
  encode(array, text);
}

void VtkFile::save(const std::filesystem::path& path) {
  for (const pugi::xpath_node& found : body_.select_nodes(".//*[@format]")) {
    const pugi::xml_node array = found.node();
    const bool is_declaration = std::string_view(array.name()).starts_with('P');
    if (!is_declaration && format_of(array) != "ascii" && !encoded_.contains(array))
      encode(array, [stored = stored_bytes(array)] { return decode_array(stored); });
  }
  const pugi::xml_node root = xml_.root();
  set_attribute(root, "byte_order",
                std::endian::native == std::endian::big ? "BigEndian" : "LittleEndian");
  set_attribute(root, "header_type", "UInt64");
  if (!encoding_.compressor.empty()) set_attribute(root, "compressor", "vtkZLibDataCompressor");
  xml_.save(path);
}

pugi::xml_node find_array(pugi::xml_node parent, const std::string& name) {
  pugi::xml_node found;
  for (const pugi::xml_node array : parent.children()) {
    if (array.attribute("Name").value() != name) continue;
    if (!found.empty()) refuse("{} has two arrays '{}'. Rename one", parent.name(), name);
    found = array;
  }
  return found;
}

std::optional<NumberType> number_type_of(pugi::xml_node array) {
  const StoredType* type = stored_type(array);
  return type == nullptr ? std::nullopt : std::optional(type->kind);
}

std::string vtk_type_name(NumberType type) {
  return type == NumberType::float32 ? "Float32" : "Float64";
}

Index count_in(pugi::xml_node element, const char* attribute) {
  const char* text = element.attribute(attribute).value();
  const std::vector<double> numbers = parse_text_numbers(text, attribute);
  const double count = numbers.size() == 1 ? numbers[0] : -1;
  if (count < 0 || count > 0x1p42 || count != std::floor(count)) {
    refuse("a {} has {}=\"{}\", which is not a count. Copy or save the file again", element.name(),
           attribute, text);
  }
  return static_cast<Index>(count);
}

Index components_of(pugi::xml_node array) {
  constexpr Index most = Index{1} << 16;
  if (*array.attribute("NumberOfComponents").value() == '\0') return 1;
  const Index components = count_in(array, "NumberOfComponents");
  if (components < 1 || components > most)
    refuse("{} has {} components. Copy or save the file again", label_of(array), components);
  return components;
}

}  // namespace divfree::documents
