#include "divfree/io/base64.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace divfree {
namespace {

/// The two digits for each value of 12 bits.
constexpr auto digit_pairs = [] {
  std::array<std::array<char, 2>, 4096> pairs{};
  for (std::size_t bits = 0; bits < pairs.size(); ++bits)
    pairs[bits] = {base64_digits[bits / 64], base64_digits[bits % 64]};
  return pairs;
}();

void encode_three(std::string_view bytes, char* digits) {
  const auto byte = [&](int k) -> unsigned { return static_cast<unsigned char>(bytes[k]); };
  const unsigned bits = byte(0) << 16 | byte(1) << 8 | byte(2);
  std::memcpy(digits, digit_pairs[bits >> 12].data(), 2);
  std::memcpy(digits + 2, digit_pairs[bits & 4095].data(), 2);
}

}  // namespace

void append_base64(std::string_view bytes, std::string& text) {
  const std::size_t start = text.size();
  text.resize(start + (bytes.size() + 2) / 3 * 4);
  char* digits = &text[start];
  for (; bytes.size() >= 3; bytes.remove_prefix(3), digits += 4) encode_three(bytes, digits);
  if (bytes.empty()) return;
  std::array<char, 3> last{};
  std::ranges::copy(bytes, last.begin());
  encode_three({last.data(), last.size()}, digits);
  std::fill(digits + bytes.size() + 1, digits + 4, '=');
}

void Base64Stream::write(std::string_view bytes) {
  constexpr std::size_t block_size = 3 << 16;  // A multiple of 3 needs no padding.
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, block_size - waiting_.size());
    waiting_ += part;
    bytes.remove_prefix(part.size());
    if (waiting_.size() == block_size) finish();
  }
}

void Base64Stream::finish() {
  text_.clear();
  append_base64(waiting_, text_);
  waiting_.clear();
  sink_(text_);
}

}  // namespace divfree
