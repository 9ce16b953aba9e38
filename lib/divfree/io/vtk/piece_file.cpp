#include "divfree/io/vtk/piece_file.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include <fcntl.h>

#include "divfree/io/base64.hpp"
#include "divfree/io/results/write_failure.hpp"

namespace divfree {

PieceFile::PieceFile(std::filesystem::path path, std::string type, std::string_view extent)
    : path_(std::move(path)), type_(std::move(type)), file_(std::fopen(path_.c_str(), "wb")) {
  if (!file_.valid()) fail_to_write(path_);
  write(fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="{1}Endian" header_type="UInt64">
  <{0} WholeExtent="{2}">
    <Piece Extent="{2}">
)",
                    type_, std::endian::native == std::endian::big ? "Big" : "Little", extent));
}

void PieceFile::begin_section(std::string section, std::string_view active_vector) {
  section_ = std::move(section);
  write(fmt::format("      <{}{}>\n", section_,
                    active_vector.empty() ? "" : fmt::format(R"( Vectors="{}")", active_vector)));
}

/// The values are inline, because ParaView 5.11 with expat 2.6 or later cannot read appended data.
void PieceFile::add_array(const ArrayHead& head, std::span<const std::byte> values) {
  write(fmt::format(
      R"(        <DataArray type="{}" Name="{}" NumberOfComponents="{}" format="binary">)",
      head.type(), head.name, head.width));
  Base64Stream encoder([this](std::string_view text) { write(text); });
  const std::uint64_t size = values.size();
  encoder.write({reinterpret_cast<const char*>(&size), sizeof size});
  encoder.write({reinterpret_cast<const char*>(values.data()), values.size()});
  encoder.finish();
  write("</DataArray>\n");
}

void PieceFile::end_section() { write(fmt::format("      </{}>\n", section_)); }

void PieceFile::close() {
  write(fmt::format("    </Piece>\n  </{}>\n</VTKFile>\n", type_));
  if (std::fclose(file_.take()) != 0) fail_to_write(path_);
}

void PieceFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail_to_write(path_);
  constexpr std::size_t bytes_between_releases = 1 << 24;
  bytes_since_release_ += text.size();
  if (bytes_since_release_ < bytes_between_releases) return;
  // This lets the disk work while the next values are encoded, and frees the pages that it has
  // stored. A large export would otherwise fill the page cache, and then be waited for as a whole.
  posix_fadvise(fileno(file_), 0, 0, POSIX_FADV_DONTNEED);
  bytes_since_release_ = 0;
}

}  // namespace divfree
