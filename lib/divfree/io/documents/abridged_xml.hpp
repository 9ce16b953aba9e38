#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "divfree/base/index.hpp"
#include "divfree/io/documents/byte_blocks.hpp"

namespace divfree::documents {

/// The XML of a VTK file, without the bulk of its arrays. Appended data stay on disk, and so do
/// long stretches of text, each of which leaves a short mark in its place.
class AbridgedXml {
public:
  /// @throws Error if the file cannot be read, is cut short or is not well-formed.
  explicit AbridgedXml(const std::filesystem::path& path);

  [[nodiscard]] pugi::xml_node root() const { return xml_.child("VTKFile"); }
  [[nodiscard]] Index file_size() const { return size_; }

  /// These two may outlive this object. The first gives the unabridged text of an element, and the
  /// second all that follows a place in the appended data.
  [[nodiscard]] ByteBlocks text_of(pugi::xml_node element) const;
  [[nodiscard]] ByteBlocks appended_from(Index offset) const;

  using WriteText = std::function<void(std::ostream&)>;
  /// Gives an element the text that `write` will put into the saved file.
  void replace_text(pugi::xml_node element, WriteText write);
  /// Writes the unabridged XML, without appended data. Nothing can be read afterwards.
  void save(const std::filesystem::path& path);

private:
  /// What a mark stands for: bytes of the file, unless it can be written anew.
  struct Gap {
    Range bytes;
    WriteText write;
  };
  /// Some text, and the gap that follows it.
  struct Stretch {
    std::string text;
    Gap gap;
  };
  [[nodiscard]] std::string read_abridged();
  [[nodiscard]] std::string add_gap(Gap gap);
  [[nodiscard]] std::vector<Stretch> cut_at_marks(std::string_view text) const;

  std::shared_ptr<std::istream> file_;
  Index size_ = 0;
  std::optional<Index> appended_start_;
  std::vector<Gap> gaps_;
  pugi::xml_document xml_;
};

}  // namespace divfree::documents
