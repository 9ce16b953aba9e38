#include "divfree/io/held_file.hpp"

#include "divfree/io/hdf5/library.hpp"

namespace divfree {

void HeldFile::hold(const std::filesystem::path& file) {
  if (file == file_) return;
  handle_ = std::make_shared<h5::Id>(h5::open_input(file));
  file_ = file;
}

}  // namespace divfree
