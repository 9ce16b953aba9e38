extern "C" {
#include <liblzf/lzf.h>
}

#include <cerrno>
#include <limits>

#include "divfree/io/hdf5/library.hpp"

namespace divfree::h5 {
namespace {

/// Compresses or decompresses one chunk, and returns its new size, or 0 on failure. The filter is
/// optional, so HDF5 stores a chunk raw if compression would enlarge it.
std::size_t run_filter(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                       std::size_t size, std::size_t* capacity, void** buffer) {
  const bool decoding = (flags & H5Z_FLAG_REVERSE) != 0;
  // The third parameter, where the writer gave one, is the size of a chunk.
  std::size_t room = decoding && parameter_count > 2 && parameters[2] > 0 ? parameters[2] : size;
  for (; room > 0 && room <= std::numeric_limits<unsigned>::max(); room *= 2) {
    Handle<void*, H5free_memory> result(H5allocate_memory(room, false));
    if (!result.valid()) break;
    const auto coder = decoding ? lzf_decompress : lzf_compress;
    const std::size_t written =
        coder(*buffer, static_cast<unsigned>(size), result, static_cast<unsigned>(room));
    if (written > 0) {
      H5free_memory(std::exchange(*buffer, result.take()));
      *capacity = room;
      return written;
    }
    if (!decoding || errno != E2BIG) break;
  }
  return 0;
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 1,         1, "lzf",
                            nullptr,          nullptr,    run_filter};
  H5Zregister(&filter);
}

}  // namespace divfree::h5
