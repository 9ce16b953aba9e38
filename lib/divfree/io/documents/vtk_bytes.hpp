#pragma once

// How VTK's XML files store the bytes of an array. A header of unsigned integers comes first.
// Without compression it is the number of bytes. With compression it is the number of blocks, the
// full size of a block, the size of the last block unless that is full, and then each block's
// compressed size.

#include <iosfwd>
#include <string>

#include "divfree/io/documents/byte_blocks.hpp"

namespace divfree::documents {

struct VtkEncoding {
  /// As a file names it, such as "vtkZLibDataCompressor", or empty.
  std::string compressor;
  std::size_t header_width = 4;
  bool is_big_endian = false;
};

/// The bytes of an array, in this machine's order. Each block but the last has `block_bytes`.
struct ArrayBytes {
  std::size_t size = 0;
  ByteBlocks blocks;
};

/// An array as a file stores it.
struct StoredBytes {
  ByteBlocks blocks;     ///< They may go on beyond the array.
  std::size_t most = 0;  ///< A bound on their number.
  bool is_base64 = false;
  VtkEncoding encoding;
  std::size_t width = 1;  ///< That of its numbers, in bytes.
  std::string label;
};

/// Reads the header at once, and decodes the rest as it is asked for.
/// @throws Error, then or later, if the bytes are cut short or cannot be decompressed.
[[nodiscard]] ArrayBytes decode_array(const StoredBytes& stored);

/// Writes base64 with a header of 64 bits in this machine's byte order, perhaps through zlib. The
/// stream must be able to seek.
void encode_array(const ArrayBytes& bytes, bool compresses, std::ostream& stream);

}  // namespace divfree::documents
