#include "divfree/io/input_files.hpp"

#include <set>

#include "divfree/io/layouts/usual_names.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;
using layouts::Node;

/// Splits a file's name into its text and its numbers.
std::pair<std::string, std::vector<double>> split_numbers(const std::string& name) {
  std::pair<std::string, std::vector<double>> parts;
  for (std::size_t at = 0; at < name.size();) {
    if (std::isdigit(static_cast<unsigned char>(name[at])) == 0) {
      parts.first += name[at++];
      continue;
    }
    std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end + 1 < name.size() && name[end] == '.' &&
        std::isdigit(static_cast<unsigned char>(name[end + 1])) != 0)
      end = std::min(name.find_first_not_of("0123456789", end + 1), name.size());
    parts.second.push_back(std::strtod(name.substr(at, end - at).c_str(), nullptr));
    at = end;
  }
  return parts;
}

void sort_numbered(std::vector<fs::path>& files) {
  const auto numbers = [](const fs::path& file) { return split_numbers(file.string()); };
  const auto is_alike = [&](const fs::path& file) {
    return numbers(file).first == numbers(files[0]).first;
  };
  // Shells sort by bytes, or in most locales with no regard to punctuation.
  const bool is_from_shell =
      std::ranges::is_sorted(files, {}, [](const fs::path& file) { return file.string(); }) ||
      std::ranges::is_sorted(files, {},
                             [](const fs::path& file) { return plain_name(file.string()); });
  if (is_from_shell && std::ranges::all_of(files, is_alike))
    std::ranges::stable_sort(files, {}, numbers);
}

/// The names of the largest datasets at a file's root, without any numbers in them.
std::set<std::string> main_fields(const fs::path& file) {
  std::set<std::string> names;
  Index largest = 0;
  for (const Node& node : Node::open(file).children()) {
    if (axis_letter(node.name()) != 0 || !node.is_dataset()) continue;
    if (node.size() > largest) names.clear();
    largest = std::max(largest, node.size());
    if (node.size() == largest) names.insert(split_numbers(node.name()).first);
  }
  return names;
}

}  // namespace

std::vector<Scope> arrange_inputs(const std::vector<fs::path>& files, const std::string& field) {
  const auto holds_field = [&](const fs::path& file) {
    const auto is_here = [&](const Place& place) {
      return place.file == file && has_object(file, place.path);
    };
    return std::ranges::all_of(locate({file}, field), is_here) ||
           field.find("%T") != std::string::npos;
  };
  std::vector<std::pair<std::set<std::string>, std::vector<fs::path>>> kinds;
  for (const fs::path& file : files) {
    const std::set<std::string> names =
        files.size() > 1 ? main_fields(file) : std::set<std::string>();
    const auto shares_a_name = [&](const auto& kind) {
      return names.empty() || kind.first.empty() ||
             std::ranges::any_of(
                 names, [&](const std::string& name) { return kind.first.contains(name); });
    };
    auto kind = std::ranges::find_if(kinds, shares_a_name);
    if (kind == kinds.end()) kind = kinds.insert(kind, {names, {}});
    kind->second.push_back(file);
  }
  const auto is_as_long = [&](const auto& kind) {
    return kind.second.size() == kinds[0].second.size();
  };
  if (kinds.size() > 1 && (!std::ranges::all_of(kinds, is_as_long) ||
                           (!field.empty() && std::ranges::all_of(files, holds_field))))
    kinds = {{{}, files}};
  for (auto& kind : kinds) sort_numbered(kind.second);

  std::vector<Scope> series;
  for (std::size_t k = 0; !kinds.empty() && k < kinds[0].second.size(); ++k) {
    Scope& scope = series.emplace_back(Scope{kinds[0].second[k]});
    for (std::size_t other = 1; other < kinds.size(); ++other) {
      const fs::path& file = scope.beside.emplace_back(kinds[other].second[k]);
      const auto count_of = [](const fs::path& path) {
        return split_numbers(path.stem().string()).second;
      };
      if (kinds[0].second.size() == 1 || count_of(file).empty() || count_of(scope.file).empty() ||
          count_of(file).back() == count_of(scope.file).back())
        continue;
      refuse(
          "'{}' and '{}' would be read side by side, but their numbers differ. Give the files of "
          "the same times",
          scope.file.string(), file.string());
    }
  }
  return series;
}

}  // namespace divfree
