#include "divfree/io/documents/vtk_encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstdint>
#include <utility>
#include <vector>

#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include "divfree/base/error.hpp"

namespace divfree::documents {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr std::array<int, 256> base64_values = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int k = 0; k < 64; ++k) values[static_cast<unsigned char>(base64_digits[k])] = k;
  return values;
}();

void append_base64(std::string_view bytes, std::string& text) {
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    unsigned bits = 0;
    for (std::size_t k = 0; k < 3; ++k)
      bits = bits << 8 | (k < count ? static_cast<unsigned char>(bytes[at + k]) : 0U);
    for (std::size_t k = 0; k < 4; ++k)
      text += k <= count ? base64_digits[bits >> (18 - 6 * k) & 63] : '=';
  }
}

[[noreturn]] void refuse_bytes(std::string_view what) {
  refuse("the bytes of {} are cut short or damaged. Copy or save the file again", what);
}

/// Hands out the stored bytes in turn. Writers differ in whether they encode the header and the
/// data apart, so base64 may have padding in the middle.
class ByteSource {
public:
  ByteSource(std::string_view stored, bool is_base64, std::string_view what)
      : rest_(stored), is_base64_(is_base64), what_(what) {}

  std::string take(std::uint64_t count) {
    if (count > rest_.size()) refuse_bytes(what_);
    if (!is_base64_) return std::string(std::exchange(rest_, rest_.substr(count)).substr(0, count));
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = decode_byte();
    return bytes;
  }

private:
  char decode_byte() {
    while (held_ < 8) {
      if (rest_.empty()) refuse_bytes(what_);
      const auto digit = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      if (base64_values[digit] >= 0) {
        bits_ = bits_ << 6 | static_cast<unsigned>(base64_values[digit]);
        held_ += 6;
      } else if (digit == '=') {
        held_ = 0;
      } else if (std::isspace(digit) == 0) {
        refuse_bytes(what_);
      }
    }
    held_ -= 8;
    return static_cast<char>(bits_ >> held_);
  }

  std::string_view rest_;
  bool is_base64_;
  std::string_view what_;
  unsigned bits_ = 0;
  int held_ = 0;  ///< How many of the lowest bits belong to the next byte.
};

/// Returns whether the block held just `size` bytes.
bool decompress(const std::string& compressor, const std::string& block, char* to,
                std::size_t size) {
  const auto* input = reinterpret_cast<const std::uint8_t*>(block.data());
  auto* output = reinterpret_cast<std::uint8_t*>(to);
  if (compressor == "vtkZLibDataCompressor") {
    uLongf written = size;
    return uncompress(output, &written, input, block.size()) == Z_OK && written == size;
  }
  if (compressor == "vtkLZ4DataCompressor") {
    return std::max(size, block.size()) <= LZ4_MAX_INPUT_SIZE &&
           std::cmp_equal(LZ4_decompress_safe(block.data(), to, static_cast<int>(block.size()),
                                              static_cast<int>(size)),
                          size);
  }
  if (compressor == "vtkLZMADataCompressor") {
    std::uint64_t most_memory = std::uint64_t{1} << 30;
    std::size_t read = 0;
    std::size_t written = 0;
    return lzma_stream_buffer_decode(&most_memory, 0, nullptr, input, &read, block.size(), output,
                                     &written, size) == LZMA_OK &&
           written == size;
  }
  refuse("the compressor '{}' is not known. Save the file with zlib, LZ4, LZMA or none",
         compressor);
}

std::string unpack(ByteSource& source, const VtkEncoding& encoding, std::string_view what) {
  const auto take_number = [&] {
    std::string bytes = source.take(encoding.header_width);
    if (!encoding.is_big_endian) std::ranges::reverse(bytes);
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return number;
  };
  const std::uint64_t first = take_number();
  if (encoding.compressor.empty()) return source.take(first);
  const std::uint64_t full_size = take_number();
  const std::uint64_t last_size = take_number();
  std::vector<std::uint64_t> stored_sizes;
  while (stored_sizes.size() < first) stored_sizes.push_back(take_number());
  std::string bytes;
  for (std::size_t k = 0; k < stored_sizes.size(); ++k) {
    // No compressor does better than this, so a damaged header cannot claim all the memory.
    constexpr std::uint64_t best_ratio = 10000;
    const std::string block = source.take(stored_sizes[k]);
    const std::uint64_t size = k + 1 == first && last_size > 0 ? last_size : full_size;
    if (size > best_ratio * block.size()) refuse_bytes(what);
    bytes.resize(bytes.size() + size);
    if (!decompress(encoding.compressor, block, &bytes[bytes.size() - size], size))
      refuse_bytes(what);
  }
  return bytes;
}

std::string bytes_of(const std::vector<std::uint64_t>& header) {
  return {reinterpret_cast<const char*>(header.data()), header.size() * sizeof(header[0])};
}

}  // namespace

std::string decode_array(std::string_view stored, bool is_base64, const VtkEncoding& encoding,
                         std::size_t width, std::string_view what) {
  ByteSource source(stored, is_base64, what);
  std::string bytes = unpack(source, encoding, what);
  if (bytes.size() % width != 0) refuse_bytes(what);
  if (encoding.is_big_endian == (std::endian::native == std::endian::big)) return bytes;
  for (std::size_t at = 0; at < bytes.size(); at += width)
    std::reverse(&bytes[at], &bytes[at + width]);
  return bytes;
}

std::string encode_array(std::string_view bytes, bool compresses) {
  std::string text;
  if (!compresses) {
    append_base64(bytes_of({bytes.size()}).append(bytes), text);
    return text;
  }
  constexpr std::size_t full_size = 1 << 16;
  std::vector<std::uint64_t> header{(bytes.size() + full_size - 1) / full_size, full_size,
                                    bytes.size() % full_size};
  std::string blocks;
  std::vector<Bytef> buffer(compressBound(full_size));
  for (std::size_t at = 0; at < bytes.size(); at += full_size) {
    const std::string_view block = bytes.substr(at, full_size);
    uLongf size = buffer.size();
    if (compress2(buffer.data(), &size, reinterpret_cast<const Bytef*>(block.data()), block.size(),
                  Z_BEST_SPEED) != Z_OK)
      fail("zlib found no memory to compress an array. Run on a larger node");
    blocks.append(reinterpret_cast<const char*>(buffer.data()), size);
    header.push_back(size);
  }
  append_base64(bytes_of(header), text);
  append_base64(blocks, text);
  return text;
}

}  // namespace divfree::documents
