#include "divfree/io/documents/vtk_bytes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstdint>
#include <ostream>
#include <span>
#include <utility>
#include <vector>

#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include "divfree/base/error.hpp"
#include "divfree/io/base64.hpp"

namespace divfree::documents {
namespace {

constexpr std::array<int, 256> base64_values = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int k = 0; k < 64; ++k) values[static_cast<unsigned char>(base64_digits[k])] = k;
  return values;
}();

[[noreturn]] void refuse_bytes(std::string_view what) {
  refuse("the bytes of {} are cut short or damaged. Copy or save the file again", what);
}

/// Hands out the stored bytes in turn. Writers differ in whether they encode the header and the
/// data apart, so base64 may have padding in the middle.
class ByteSource {
public:
  explicit ByteSource(StoredBytes stored) : stored_(std::move(stored)) {}

  std::string take(std::uint64_t count) {
    if (count > stored_.most) refuse_bytes(stored_.label);
    std::string bytes(count, '\0');
    for (std::size_t done = 0; done < count;) {
      if (at_ == block_.size()) {
        block_ = stored_.blocks();
        at_ = 0;
        if (block_.empty()) refuse_bytes(stored_.label);
      }
      const std::span rest = std::span(bytes).subspan(done);
      done += stored_.is_base64 ? decode_into(rest) : copy_into(rest);
    }
    return bytes;
  }

  std::uint64_t take_number() {
    std::string bytes = take(stored_.encoding.header_width);
    if (!stored_.encoding.is_big_endian) std::ranges::reverse(bytes);
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return number;
  }

private:
  /// These two return how many bytes the block had left to give.
  std::size_t copy_into(std::span<char> bytes) {
    const std::size_t count = block_.copy(bytes.data(), bytes.size(), at_);
    at_ += count;
    return count;
  }

  std::size_t decode_into(std::span<char> bytes) {
    std::size_t done = 0;
    // As members, these would be read again after each byte that is stored.
    auto [bits, held] = carry_;
    const std::string_view digits = std::string_view(block_).substr(at_);
    std::size_t used = 0;
    while (done < bytes.size() && used < digits.size()) {
      const auto digit = static_cast<unsigned char>(digits[used++]);
      if (base64_values[digit] >= 0) {
        bits = bits << 6 | static_cast<unsigned>(base64_values[digit]);
        held += 6;
      } else if (digit == '=') {
        held = 0;
      } else if (std::isspace(digit) == 0) {
        refuse_bytes(stored_.label);
      }
      if (held < 8) continue;
      held -= 8;
      bytes[done++] = static_cast<char>(bits >> held);
    }
    at_ += used;
    carry_ = {bits, held};
    return done;
  }

  StoredBytes stored_;
  std::string block_;
  std::size_t at_ = 0;
  /// Some bits, and how many of the lowest belong to the next byte.
  std::pair<unsigned, int> carry_;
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

/// The ByteBlocks of a decoded array.
class Decoder {
public:
  explicit Decoder(const StoredBytes& stored)
      : source_(stored), encoding_(stored.encoding), width_(stored.width), label_(stored.label) {
    if (encoding_.compressor.empty()) {
      left_ = source_.take_number();
      if (left_ > stored.most) refuse_bytes(label_);
    } else {
      read_block_sizes(stored.most);
    }
    if (left_ % width_ != 0) refuse_bytes(label_);
  }

  [[nodiscard]] std::size_t left() const { return left_; }

  std::string_view operator()() {
    const std::size_t size = std::min(left_, block_bytes);
    left_ -= size;
    block_ = encoding_.compressor.empty() ? source_.take(size) : take_decompressed(size);
    if (encoding_.is_big_endian == (std::endian::native == std::endian::big)) return block_;
    for (std::size_t at = 0; at < size; at += width_)
      std::reverse(&block_[at], &block_[at + width_]);
    return block_;
  }

private:
  struct Sizes {
    std::uint64_t stored, full;
  };

  void read_block_sizes(std::size_t most) {
    // No compressor does better than this, so a damaged header cannot claim all the memory.
    constexpr std::uint64_t best_ratio = 10000;
    const std::uint64_t count = source_.take_number();
    const std::uint64_t full_size = source_.take_number();
    const std::uint64_t last_size = source_.take_number();
    while (sizes_.size() < count) {
      const bool is_short = sizes_.size() + 1 == count && last_size > 0;
      const Sizes sizes{source_.take_number(), is_short ? last_size : full_size};
      if (sizes.stored > most || sizes.full > best_ratio * sizes.stored) refuse_bytes(label_);
      sizes_.push_back(sizes);
      most -= sizes.stored;
      left_ += sizes.full;
    }
  }

  std::string take_decompressed(std::size_t count) {
    while (waiting_.size() - taken_ < count) {
      waiting_.erase(0, std::exchange(taken_, 0));
      const auto [stored, full] = sizes_.at(next_block_++);
      const std::string block = source_.take(stored);
      waiting_.resize(waiting_.size() + full);
      if (!decompress(encoding_.compressor, block, &waiting_[waiting_.size() - full], full))
        refuse_bytes(label_);
    }
    return waiting_.substr(std::exchange(taken_, taken_ + count), count);
  }

  ByteSource source_;
  VtkEncoding encoding_;
  std::size_t width_;
  std::string label_;
  std::size_t left_ = 0;
  std::vector<Sizes> sizes_;  ///< Those of the compressed blocks.
  std::size_t next_block_ = 0;
  std::string waiting_;  ///< Decompressed bytes, of which `taken_` have been handed out.
  std::size_t taken_ = 0;
  std::string block_;
};

std::string bytes_of(const std::vector<std::uint64_t>& header) {
  return {reinterpret_cast<const char*>(header.data()), header.size() * sizeof(header[0])};
}

}  // namespace

ArrayBytes decode_array(const StoredBytes& stored) {
  Decoder decoder(stored);
  return {decoder.left(), std::move(decoder)};
}

void encode_array(const ArrayBytes& bytes, bool compresses, std::ostream& stream) {
  Base64Stream text([&](std::string_view digits) { stream << digits; });
  if (!compresses) {
    text.write(bytes_of({bytes.size}));
    for (std::string_view block; !(block = bytes.blocks()).empty();) text.write(block);
    text.finish();
    return;
  }
  const std::size_t count = (bytes.size + block_bytes - 1) / block_bytes;
  std::vector<std::uint64_t> header{count, block_bytes, bytes.size % block_bytes};
  header.resize(3 + count);
  const auto write_header = [&] {
    text.write(bytes_of(header));
    text.finish();
  };
  // The header is written again once the compressed sizes are known.
  const std::streampos start = stream.tellp();
  write_header();
  std::vector<Bytef> buffer(compressBound(block_bytes));
  for (std::size_t k = 0; k < count; ++k) {
    const std::string_view block = bytes.blocks();
    uLongf size = buffer.size();
    if (compress2(buffer.data(), &size, reinterpret_cast<const Bytef*>(block.data()), block.size(),
                  Z_BEST_SPEED) != Z_OK)
      fail("zlib found no memory to compress an array. Run on a larger node");
    text.write({reinterpret_cast<const char*>(buffer.data()), size});
    header[3 + k] = size;
  }
  text.finish();
  stream.seekp(start);
  write_header();
  stream.seekp(0, std::ios::end);
}

}  // namespace divfree::documents
