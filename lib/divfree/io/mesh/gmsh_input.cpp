#include "divfree/io/mesh/gmsh_input.hpp"

#include <fstream>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

}  // namespace

GmshInput::GmshInput(const std::filesystem::path& path)
    : data_(std::filesystem::file_size(path), '\0') {
  if (!std::ifstream(path, std::ios::binary).read(data_.data(), std::ssize(data_))) {
    refuse("reading failed. Copy or save the file again");
  }
  at_ = data_.find("$MeshFormat");
  if (at_ == std::string::npos) {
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
  at_ = data_.find('$', at_);
  if (at_ == std::string::npos) return {};
  section_ = word().substr(1);
  rest_of_line();
  return section_;
}

void GmshInput::end_section() {
  const std::string_view found = word();
  if (found != "$End" + section_) refuse_word(found, "$End" + section_);
}

void GmshInput::skip_section() {
  at_ = data_.find("$End" + section_, at_);
  if (at_ == std::string::npos) refuse_end();
}

std::string_view GmshInput::rest_of_line() {
  const std::size_t begin = at_;
  at_ = std::min(data_.find('\n', at_), data_.size() - 1) + 1;
  return std::string_view(data_).substr(begin, at_ - begin);
}

std::string_view GmshInput::word() {
  while (at_ < data_.size() && is_blank(data_[at_])) ++at_;
  if (at_ == data_.size()) refuse_end();
  const std::size_t begin = at_;
  while (at_ < data_.size() && !is_blank(data_[at_])) ++at_;
  return std::string_view(data_).substr(begin, at_ - begin);
}

void GmshInput::refuse_word(std::string_view found, std::string_view expected) const {
  if (binary_) refuse("${} is damaged. Copy or save the file again", section_);
  refuse("line {} has '{}' where {} belongs. Correct it, or save the mesh again",
         std::count(data_.begin(), data_.begin() + (found.data() - data_.data()), '\n') + 1,
         found.substr(0, 40), expected);
}

void GmshInput::refuse_end() const {
  refuse("${} is cut short. Copy or save the file again", section_);
}

}  // namespace divfree
