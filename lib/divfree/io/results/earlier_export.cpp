#include "divfree/io/results/earlier_export.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <regex>
#include <set>
#include <string>

#include <pugixml.hpp>

namespace divfree {
namespace {

namespace fs = std::filesystem;

/// If this is the name of a frame or of a piece, returns the part that says its group and sample.
std::optional<std::string> suffix_of_frame(const std::string& name) {
  static const std::regex frame(R"(frame(.*)_\d{6,}(_p\d+)?\.(p?vt[rsu]|vtp))");
  if (name.size() > NAME_MAX) return std::nullopt;  // std::regex recurses for each character.
  std::smatch parts;
  return std::regex_match(name, parts, frame) ? std::optional(parts.str(1)) : std::nullopt;
}

bool names_no_group(const std::string& suffix) {
  static const std::regex sample(R"((_s\d{4,})?)");
  return std::regex_match(suffix, sample);
}

/// A collection of ours lists only the frames that have its own suffix. A copy that the user has
/// made under another name does not.
bool is_our_collection(const fs::path& file, const std::string& suffix, const fs::path& folder) {
  pugi::xml_document document;
  if (!document.load_file(file.c_str())) return false;
  const pugi::xml_node collection = document.child("VTKFile").child("Collection");
  if (collection.first_child().empty()) return !collection.empty() && names_no_group(suffix);
  return std::ranges::all_of(collection.children(), [&](const pugi::xml_node& entry) {
    const fs::path frame = entry.attribute("file").value();
    return frame.parent_path() == folder.filename() && suffix_of_frame(frame.filename()) == suffix;
  });
}

}  // namespace

std::vector<fs::path> find_earlier_export(const fs::path& base, const fs::path& folder) {
  const std::string start = base.filename();
  std::error_code ignored;
  std::set<std::string> suffixes;
  for (const auto& entry : fs::directory_iterator(fs::absolute(folder).parent_path(), ignored)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == ".pvd" && stem.starts_with(start) &&
        entry.is_regular_file(ignored) &&
        is_our_collection(entry.path(), stem.substr(start.size()), folder))
      suffixes.insert(stem.substr(start.size()));
  }
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::optional<std::string> suffix = suffix_of_frame(entry.path().filename());
    if (suffix && (suffixes.contains(*suffix) || names_no_group(*suffix)) &&
        entry.is_regular_file(ignored))
      files.push_back(entry.path());
  }
  for (const std::string& suffix : suffixes) files.emplace_back(base.string() + suffix + ".pvd");
  return files;
}

}  // namespace divfree
