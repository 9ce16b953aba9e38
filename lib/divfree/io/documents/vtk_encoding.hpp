#pragma once

// How VTK's XML files store the bytes of an array. A header of unsigned integers comes first.
// Without compression it is the number of bytes. With compression it is the number of blocks, the
// full size of a block, the size of the last block unless that is full, and then each block's
// compressed size.

#include <string>
#include <string_view>

namespace divfree::documents {

struct VtkEncoding {
  /// As a file names it, such as "vtkZLibDataCompressor", or empty.
  std::string compressor;
  std::size_t header_width = 4;
  bool is_big_endian = false;
};

/// Returns the bytes of the array that `stored` starts with, in this machine's byte order for
/// numbers of `width` bytes.
/// @throws Error, naming `what`, if they are cut short or cannot be decompressed.
[[nodiscard]] std::string decode_array(std::string_view stored, bool is_base64,
                                       const VtkEncoding& encoding, std::size_t width,
                                       std::string_view what);

/// Returns base64 with a header of 64 bits in this machine's byte order, perhaps through zlib.
[[nodiscard]] std::string encode_array(std::string_view bytes, bool compresses);

}  // namespace divfree::documents
