#include "divfree/base/option_text.hpp"

#include <charconv>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/base/expression.hpp"

namespace divfree {
namespace {

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(" \t") - first + 1));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '[' || text[i] == '(') ++depth;
    if (text[i] == ']' || text[i] == ')') --depth;
    if (text[i] != separator || depth > 0) continue;
    parts.push_back(trimmed(text.substr(start, i - start)));
    start = i + 1;
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

}  // namespace

std::vector<std::string> split_list(std::string_view text) { return split(text, ','); }

std::vector<double> parse_numbers(const std::string& text, std::string_view option) {
  const Expression expression(text, option, Expression::Variables::none);
  const std::span<const double> values = expression.evaluate();
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    refuse("{} '{}' is not finite. Give finite numbers", option, text);
  }
  return {values.begin(), values.end()};
}

std::vector<double> parse_numbers(const std::string& text, std::string_view option,
                                  std::size_t count, std::string_view each) {
  std::vector<double> values = parse_numbers(text, option);
  if (values.size() == 1) values.resize(count, values[0]);
  if (values.size() != count) {
    refuse("{} '{}' has {} entries. Give one, or {}: one for each {}", option, text, values.size(),
           count, each);
  }
  return values;
}

std::map<std::string, std::string> parse_assignments(std::string_view text,
                                                     std::string_view option) {
  std::map<std::string, std::string> assignments;
  if (text.empty()) return assignments;
  for (const std::string& item : split_list(text)) {
    const std::size_t equals = item.rfind('=');
    const std::string key = equals == std::string::npos ? "" : trimmed(item.substr(0, equals));
    const std::string value = trimmed(equals == std::string::npos ? item : item.substr(equals + 1));
    if (assignments.emplace(key, value).first->second != value) {
      refuse("{} '{}' gives two values for {}. Name each once, as in x={}", option, text,
             key.empty() ? "everything" : key, value);
    }
  }
  return assignments;
}

Slice parse_slice(std::string_view text, Index count, std::string_view option) {
  const std::vector<std::string> parts = split(text, ':');
  const auto number = [&](std::size_t k, Index fallback) {
    if (k >= parts.size() || parts[k].empty()) return fallback;
    Index value = 0;
    const char* end = parts[k].data() + parts[k].size();
    const auto [stop, error] = std::from_chars(parts[k].data(), end, value);
    if (error != std::errc() || stop != end || parts.size() > 3) {
      refuse("{} '{}' is not a range. Write A:B with whole numbers; B is excluded", option, text);
    }
    return value < 0 && k < 2 ? value + count : value;
  };
  const Index begin = number(0, 0);
  const bool single = parts.size() == 1 && !parts[0].empty();
  const Slice slice{{begin, single ? std::min(begin, count) + 1 : number(1, count)}, number(2, 1)};
  if (begin < 0 || slice.range.empty() || slice.range.end > count || slice.step < 1) {
    refuse("{} '{}' must select some of the {} there are. Give a range within 0:{}", option, text,
           count, count);
  }
  return slice;
}

std::vector<Index> parse_indices(std::string_view text, Index count, std::string_view option) {
  constexpr Index most = 4096;
  std::vector<Index> indices;
  for (const std::string& part : split_list(text)) {
    const Slice slice = parse_slice(part, count, option);
    for (Index i = slice.range.begin; i < slice.range.end && std::ssize(indices) < most;
         i += std::min(slice.step, count))
      indices.push_back(i);
  }
  return indices;
}

Range parse_range(std::string_view text, Index count, std::string_view option) {
  const Slice slice = parse_slice(text, count, option);
  if (slice.step != 1) refuse("{} '{}' has a step. Write A:B", option, text);
  return slice.range;
}

}  // namespace divfree
