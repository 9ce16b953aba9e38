#pragma once

#include <functional>
#include <string_view>

namespace divfree::documents {

/// Gives some bytes a block at a time, and then empty blocks. A block lasts until the next call. A
/// copy of the function goes on from the same place by itself.
using ByteBlocks = std::function<std::string_view()>;

inline constexpr std::size_t block_bytes = 1 << 16;

/// The bytes must outlive the result.
[[nodiscard]] inline ByteBlocks blocks_of(std::string_view bytes) {
  return [bytes]() mutable {
    const std::string_view block = bytes.substr(0, block_bytes);
    bytes.remove_prefix(block.size());
    return block;
  };
}

}  // namespace divfree::documents
