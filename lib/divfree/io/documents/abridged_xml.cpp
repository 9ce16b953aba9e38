#include "divfree/io/documents/abridged_xml.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/xml.hpp"

namespace divfree::documents {
namespace {

/// A mark is this, the number of a gap and a semicolon. XML does not allow the first character.
constexpr std::string_view mark_opening = "\1gap";

std::string read_range(std::istream& file, Range range) {
  std::string bytes(range.size(), '\0');
  if (!file.seekg(range.begin).read(bytes.data(), range.size()))
    refuse("reading failed. Copy or save the file again");
  return bytes;
}

ByteBlocks blocks_in(std::shared_ptr<std::istream> file, Range range) {
  return [file = std::move(file), range, block = std::string()]() mutable {
    block = read_range(*file, range.intersect({range.begin, range.begin + Index{block_bytes}}));
    range.begin += std::ssize(block);
    return std::string_view(block);
  };
}

}  // namespace

AbridgedXml::AbridgedXml(const std::filesystem::path& path)
    : file_(std::make_shared<std::ifstream>(path, std::ios::binary)) {
  if (!*file_) refuse("the file cannot be read: {}. Check its permissions", std::strerror(errno));
  size_ = static_cast<Index>(std::filesystem::file_size(path));
  const std::string text = read_abridged();
  std::string closing;
  if (appended_start_) {
    const Range tail{std::max<Index>(size_ - Index{block_bytes}, 0), size_};
    if (read_range(*file_, tail).rfind("</AppendedData>") == std::string::npos)
      refuse("the appended data are cut short. Copy or save the file again");
    closing = "</AppendedData></VTKFile>";
  }
  try {
    xml_ = parse_xml(text + closing);
  } catch (const Error&) {
    // The message must count the bytes of the file itself.
    xml_ = parse_xml(read_range(*file_, {0, appended_start_.value_or(size_ + 1) - 1}) + closing);
  }
}

/// Returns the XML up to any appended data. Those follow an underscore, and may be raw bytes.
std::string AbridgedXml::read_abridged() {
  constexpr Index step = 1 << 14;
  constexpr std::string_view appended_tag = "<AppendedData";
  std::string text;
  std::size_t appended = std::string::npos;
  bool is_between_tags = false;
  for (Index at = 0; at < size_; at += step) {
    const Range range{at, std::min(at + step, size_)};
    const std::string block = read_range(*file_, range);
    if (is_between_tags && std::strcspn(block.c_str(), "<>&_") == block.size()) {
      if (gaps_.empty() || gaps_.back().bytes.end != at) text += add_gap({{at, at}, {}});
      gaps_.back().bytes.end = range.end;
      continue;
    }
    if (const std::size_t bracket = block.find_last_of("<>"); bracket != std::string::npos)
      is_between_tags = block[bracket] == '>';
    const std::size_t start = text.size();
    text += block;
    if (appended == std::string::npos)
      appended = text.find(appended_tag, start - std::min(start, appended_tag.size()));
    const std::size_t underscore = text.find('_', std::max(appended, start));
    if (underscore == std::string::npos) continue;
    appended_start_ = at + static_cast<Index>(underscore - start) + 1;
    text.resize(underscore);
    break;
  }
  return text;
}

std::string AbridgedXml::add_gap(Gap gap) {
  gaps_.push_back(std::move(gap));
  return fmt::format("{}{};", mark_opening, gaps_.size() - 1);
}

std::vector<AbridgedXml::Stretch> AbridgedXml::cut_at_marks(std::string_view text) const {
  std::vector<Stretch> stretches;
  for (std::size_t at = 0; (at = text.find(mark_opening)) != std::string_view::npos;) {
    const std::size_t end = text.find(';', at);
    const std::string mark(text.substr(at, end - at));
    const std::size_t number = std::strtoul(&mark[mark_opening.size()], nullptr, 10);
    if (end == std::string_view::npos || number >= gaps_.size())
      refuse("the XML has a control character. Copy or save the file again");
    stretches.push_back({std::string(text.substr(0, at)), gaps_[number]});
    text.remove_prefix(end + 1);
  }
  stretches.push_back({std::string(text), {}});
  return stretches;
}

ByteBlocks AbridgedXml::text_of(pugi::xml_node element) const {
  std::vector<ByteBlocks> parts;
  const auto stretches =
      std::make_shared<const std::vector<Stretch>>(cut_at_marks(element.text().get()));
  for (const auto& [text, gap] : *stretches) {
    parts.push_back(blocks_of(text));
    parts.push_back(blocks_in(file_, gap.bytes));
  }
  return [stretches, parts, part = std::size_t{0}]() mutable {
    for (; part < parts.size(); ++part) {
      if (const std::string_view block = parts[part](); !block.empty()) return block;
    }
    return std::string_view();
  };
}

ByteBlocks AbridgedXml::appended_from(Index offset) const {
  return blocks_in(file_, {std::min(appended_start_.value_or(size_) + offset, size_), size_});
}

void AbridgedXml::replace_text(pugi::xml_node element, WriteText write) {
  // The text must come before any other children.
  if (!element.text().empty()) element.remove_child(element.text().data());
  element.prepend_child(pugi::node_pcdata).set_value(add_gap({{}, std::move(write)}).c_str());
}

void AbridgedXml::save(const std::filesystem::path& path) {
  root().remove_child("AppendedData");
  save_xml(xml_, path, [&](std::string_view abridged, std::ostream& stream) {
    for (const auto& [text, gap] : cut_at_marks(abridged)) {
      stream << text;
      if (gap.write) gap.write(stream);
      const ByteBlocks blocks = blocks_in(file_, gap.bytes);
      for (std::string_view block; !(block = blocks()).empty();) stream << block;
    }
  });
}

}  // namespace divfree::documents
