#pragma once

// This internal class reads the sections and numbers of a Gmsh file, whether ASCII or binary. It
// holds a block of the file at a time, so any text that it returns lasts only until the next call.

#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "divfree/base/index.hpp"

namespace divfree {

class GmshInput {
public:
  /// Reads the header.
  /// @throws Error unless the file has version 2 or 4.1.
  explicit GmshInput(const std::filesystem::path& path);

  [[nodiscard]] bool is_version_2() const { return version_2_; }
  [[nodiscard]] bool is_binary() const { return binary_; }

  /// Enters the next section and returns its name, or nothing at the end of the file.
  std::string_view next_section();
  /// @throws Error if any of the current section is unread.
  void end_section();
  void skip_section();
  /// How many bytes of the file lie before the next one to be read.
  [[nodiscard]] Index position() const { return start_ + static_cast<Index>(at_); }
  /// Goes back to a position in a section of that name.
  void return_to(Index position, std::string_view section);

  std::string_view rest_of_line();
  /// Reads a number that is written as text even in binary files.
  template <class Number>
  Number text() {
    const std::string_view digits = word();
    Number value{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end()) refuse_word(digits, "a number");
    return value;
  }
  Index integer() { return binary_ ? raw<std::int32_t>() : text<Index>(); }
  /// Reads a count, or the tag of a node or element. Binary files store it in 8 bytes in version
  /// 4.1, and in 4 bytes in version 2.
  Index size() { return binary_ && !version_2_ ? raw<Index>() : integer(); }
  double real() { return binary_ ? raw<double>() : text<double>(); }

private:
  template <class Number>
  Number raw() {
    if (data_.size() - at_ < sizeof(Number) && (!read_on() || data_.size() < sizeof(Number)))
      refuse_end();
    Number value{};
    std::memcpy(&value, data_.data() + at_, sizeof value);
    at_ += sizeof value;
    return value;
  }
  /// Drops the bytes that have been read, and appends a block. Returns false at the end of the
  /// file.
  bool read_on();
  /// Moves to where the text next occurs, if it does.
  bool find(std::string_view text);
  std::string_view word();
  [[noreturn]] void refuse_word(std::string_view found, std::string_view expected);
  [[noreturn]] void refuse_end() const;

  std::ifstream file_;
  std::string data_;
  Index start_ = 0;  ///< Where `data_` lies in the file.
  std::size_t at_ = 0;
  std::string section_;
  bool version_2_ = false;
  bool binary_ = false;
};

}  // namespace divfree
