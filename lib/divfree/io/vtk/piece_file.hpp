#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "divfree/base/handle.hpp"

namespace divfree {

/// What a file says of an array, besides its values.
struct ArrayHead {
  std::string name;  ///< As `vtk_array_name` gives it.
  int width = 1;
  bool single_precision = false;

  [[nodiscard]] const char* type() const { return single_precision ? "Float32" : "Float64"; }
};

/// A VTK XML file that is written from start to end. VTK's own writers need all arrays in memory at
/// once, and this needs only the one that it is writing. Every function throws Error on failure.
class PieceFile {
public:
  /// `type` is that of the dataset, such as "RectilinearGrid", and `extent` is that of its piece.
  PieceFile(std::filesystem::path path, std::string type, std::string_view extent);

  /// Starts a child of the piece, such as "PointData". It names `active_vector`, unless that is
  /// empty.
  void begin_section(std::string section, std::string_view active_vector = "");
  void add_array(const ArrayHead& head, std::span<const std::byte> values);
  void end_section();
  void close();

private:
  void write(std::string_view text);

  std::filesystem::path path_;
  std::string type_, section_;
  Handle<std::FILE*, std::fclose> file_;
  std::size_t bytes_since_release_ = 0;
};

}  // namespace divfree
