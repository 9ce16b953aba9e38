#include "divfree/io/mesh/gmsh_input.hpp"

#include <utility>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

}  // namespace

GmshInput::GmshInput(const std::filesystem::path& path) : file_(path, std::ios::binary) {
  if (!find("$MeshFormat")) {
    refuse("there is no $MeshFormat header. Save the mesh in Gmsh's format 4.1 or 2.2");
  }
  next_section();
  const auto version = text<double>();
  version_2_ = 2 <= version && version < 3;
  if (!version_2_ && version != 4.1) {
    refuse("the format is Gmsh's version {}. Save the mesh with -format msh41 or msh22", version);
  }
  binary_ = text<int>() != 0;
  const int word_size = text<int>();
  rest_of_line();
  if (binary_ && (word_size != 8 || integer() != 1)) {
    refuse("the binary numbers are those of another kind of machine. Save the mesh as ASCII");
  }
  end_section();
}

std::string_view GmshInput::next_section() {
  if (!find("$")) return {};
  section_ = word().substr(1);
  rest_of_line();
  return section_;
}

void GmshInput::end_section() {
  const std::string_view found = word();
  if (found != "$End" + section_) refuse_word(found, "$End" + section_);
}

void GmshInput::skip_section() {
  if (!find("$End" + section_)) refuse_end();
}

void GmshInput::return_to(Index position, std::string_view section) {
  file_.clear();
  file_.seekg(position);
  data_.clear();
  start_ = position;
  at_ = 0;
  section_ = section;
}

bool GmshInput::read_on() {
  constexpr std::streamsize block_size = 1 << 16;
  start_ = position();
  data_.erase(0, std::exchange(at_, 0));
  const std::size_t kept = data_.size();
  data_.resize(kept + block_size);
  if (file_.read(&data_[kept], block_size).bad())
    refuse("reading failed. Copy or save the file again");
  data_.resize(kept + file_.gcount());
  return data_.size() > kept;
}

bool GmshInput::find(std::string_view text) {
  while (true) {
    if (const std::size_t found = data_.find(text, at_); found != std::string::npos) {
      at_ = found;
      return true;
    }
    // The text may lie across two blocks.
    if (data_.size() - at_ > text.size()) at_ = data_.size() - text.size();
    if (!read_on()) return false;
  }
}

std::string_view GmshInput::rest_of_line() {
  std::size_t length = 0;
  for (bool is_ended = false; !is_ended && (at_ + length < data_.size() || read_on()); ++length)
    is_ended = data_[at_ + length] == '\n';
  at_ += length;
  return {&data_[at_ - length], length};
}

std::string_view GmshInput::word() {
  do {
    while (at_ < data_.size() && is_blank(data_[at_])) ++at_;
  } while (at_ == data_.size() && read_on());
  std::size_t length = 0;
  do {
    while (at_ + length < data_.size() && !is_blank(data_[at_ + length])) ++length;
  } while (at_ + length == data_.size() && read_on());
  if (length == 0) refuse_end();
  at_ += length;
  return {&data_[at_ - length], length};
}

void GmshInput::refuse_word(std::string_view found, std::string_view expected) {
  if (binary_) refuse("${} is damaged. Copy or save the file again", section_);
  const std::string shown(found.substr(0, 40));
  const Index end = position();
  Index line = 0;
  for (return_to(0, {}); position() < end && !rest_of_line().empty();) ++line;
  refuse("line {} has '{}' where {} belongs. Correct it, or save the mesh again", line, shown,
         expected);
}

void GmshInput::refuse_end() const {
  refuse("${} is cut short. Copy or save the file again", section_);
}

}  // namespace divfree
