#include "divfree/io/documents/text_numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "divfree/base/error.hpp"

namespace divfree::documents {
namespace {

bool is_space(char c) { return c == ' ' || ('\t' <= c && c <= '\r'); }

Index count_words(const ByteBlocks& text) {
  Index words = 0;
  char before = ' ';
  for (std::string_view block; !(block = text()).empty(); before = block.back()) {
    words += is_space(before) && !is_space(block[0]) ? 1 : 0;
    for (std::size_t k = 1; k < block.size(); ++k)
      words += static_cast<int>(is_space(block[k - 1])) & static_cast<int>(!is_space(block[k]));
  }
  return words;
}

}  // namespace

std::vector<double> parse_text_numbers(const char* text, std::string_view what) {
  const char* const end = text + std::strlen(text);
  const auto ends_word = [&](const char* at) { return at == end || is_space(*at); };
  std::vector<double> numbers;
  while ((text = std::find_if_not(text, end, is_space)) != end) {
    const auto [stop, error] = std::from_chars(text, end, numbers.emplace_back());
    if (error == std::errc() && ends_word(stop)) {
      text = stop;
      continue;
    }
    // This is far slower, but also takes a plus sign, and numbers that are out of range.
    char* rest = nullptr;
    numbers.back() = std::strtod(text, &rest);
    if (!ends_word(rest))
      refuse("{} holds text that is not a number. Copy or save the file again", what);
    text = rest;
  }
  return numbers;
}

NumberStream stream_text_numbers(ByteBlocks text, const std::string& what, bool is_single) {
  const Index count = count_words(ByteBlocks(text));
  // A block may end within a word, which then waits for the next.
  auto read_block = [text = std::move(text), what, is_single,
                     words = std::string()](std::vector<double>& numbers) mutable {
    numbers.clear();
    for (bool is_ended = false; numbers.empty() && !is_ended;) {
      const std::string_view block = text();
      is_ended = block.empty();
      const std::size_t whole = block.rend() - std::find_if(block.rbegin(), block.rend(), is_space);
      if (whole > 0 || is_ended) {
        numbers = parse_text_numbers(words.append(block.substr(0, whole)).c_str(), what);
        words.clear();
      }
      words += block.substr(whole);
    }
    if (!is_single) return;
    for (double& number : numbers) number = static_cast<float>(number);
  };
  return {what, count, std::move(read_block)};
}

}  // namespace divfree::documents
