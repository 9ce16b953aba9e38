#include "divfree/io/layouts/step_members.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <tuple>

namespace divfree::layouts {
namespace {

namespace fs = std::filesystem;

constexpr const char* digits = "0123456789";

/// The runs of digits in a name.
std::vector<std::string> numbers_in(const std::string& name) {
  std::vector<std::string> numbers;
  for (std::size_t at = 0; (at = name.find_first_of(digits, at)) != std::string::npos;) {
    numbers.push_back(name.substr(at, name.find_first_not_of(digits, at) - at));
    at += numbers.back().size();
  }
  return numbers;
}

std::string family_of(std::string name) {
  std::erase_if(name, [](char c) { return c == '.' || (c >= '0' && c <= '9'); });
  return name;
}

/// A group's names, sorted out so that those of one step are found without looking at the rest.
struct Listing {
  std::vector<std::string> common;
  /// The members of long families, under each number in their names.
  std::map<std::string, std::vector<std::string>> numbered;
};

Listing list(const Node& group) {
  // A few numbered names, such as x0, x1 and x2, may well serve every step.
  constexpr int longest_common_family = 16;
  const std::vector<std::string> names = group.names();
  std::map<std::string, int> family_sizes;
  for (const std::string& name : names) ++family_sizes[family_of(name)];
  Listing listing;
  for (const std::string& name : names) {
    const std::vector<std::string> numbers = numbers_in(name);
    if (numbers.empty() || family_sizes[family_of(name)] <= longest_common_family) {
      listing.common.push_back(name);
    } else {
      for (const std::string& number : numbers) listing.numbered[number].push_back(name);
    }
  }
  return listing;
}

const Listing& listing_of(const Node& group) {
  constexpr std::size_t most_kept = 64;
  using Key = std::tuple<fs::path, std::string, std::uintmax_t, fs::file_time_type>;
  static std::map<Key, Listing> kept;
  const fs::path file = group.file();
  const Key key{fs::absolute(file), group.path(), fs::file_size(file), fs::last_write_time(file)};
  if (const auto known = kept.find(key); known != kept.end()) return known->second;
  // The long lists are the ones worth keeping.
  if (kept.size() >= most_kept)
    std::erase_if(kept, [](const auto& entry) { return entry.second.numbered.empty(); });
  if (kept.size() >= most_kept) kept.clear();
  return kept[key] = list(group);
}

}  // namespace

std::vector<std::string> names_at_step(const Node& group, const std::string& step) {
  if (step.empty() || !group.is_group()) return group.names();
  const Listing& listing = listing_of(group);
  // A step such as 0.25 has two numbers, of which the rarer leads to fewer names.
  const std::string rarest = std::ranges::min(numbers_in(step), {}, [&](const std::string& number) {
    return listing.numbered.contains(number) ? listing.numbered.at(number).size() : 0;
  });
  std::vector<std::string> names = listing.common;
  if (const auto found = listing.numbered.find(rarest); found != listing.numbered.end()) {
    for (const std::string& name : found->second) {
      if (name.find(step) != std::string::npos) names.push_back(name);
    }
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace divfree::layouts
