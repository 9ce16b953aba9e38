#include "divfree/io/read_options.hpp"

#include "divfree/io/text.hpp"

namespace divfree {

const std::vector<std::vector<Setting>>& setting_groups() {
  using O = ReadOptions;
  static const std::vector<std::vector<Setting>> groups{
      {{"field", &O::field}},
      {{"axes", &O::axes}},
      {{"scale", &O::scale}, {"offset", &O::offset}},
      {{"spacing", &O::spacing},
       {"origin", &O::origin},
       {"coords", &O::coords},
       {"mesh", &O::mesh},
       {"points", &O::points},
       {"cells", &O::cells},
       {"shape", &O::shape}},
      {{"tags", &O::tags}},
      {{"location", &O::location}, {"faces", &O::faces}},
      {{"bc", &O::bc}, {"endpoint", &O::endpoint}},
      {{"mask", &O::mask}},
      {{"solid", &O::solid}},
      {{"dt", &O::dt}, {"time", &O::time}},
      {{"scheme", &O::scheme}},
      {{"ends", &O::ends}},
      {{"surface", &O::surface}}};
  return groups;
}

std::string inferred_text(const ReadOptions& options) {
  std::string text;
  for (const auto& group : setting_groups()) {
    for (const auto& [name, member] : group) {
      if (!options.is_inferred("--" + name)) continue;
      text += text.empty() ? "" : " ";
      text += name == "field" ? options.field_option : "--" + name;
      text += " " + shell_word(options.*member);
    }
  }
  return text;
}

}  // namespace divfree
