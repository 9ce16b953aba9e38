#include "divfree/io/input_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "divfree/io/documents/view.hpp"

namespace divfree {

std::string frame_label(const std::vector<InputField>& inputs, const FrameId& id) {
  const FieldSpec& spec = inputs[id.input_index].spec;
  const bool is_series = inputs.front().file_index != inputs.back().file_index;
  std::vector<std::string> parts;
  if (is_series) parts.push_back(spec.scope.file.string());
  if (spec.scope.group != "/") parts.push_back(spec.scope.group);
  if (!spec.scope.step.empty()) parts.push_back("step " + spec.scope.step);
  if (spec.field.samples() > 1) parts.push_back(fmt::format("sample {}", id.frame.sample));
  if (spec.field.times() > 1 || is_series) parts.push_back(fmt::format("frame {}", id.frame.time));
  return fmt::format(
      "{}{}", fmt::join(parts, ", "),
      spec.frame_axes.labels({id.frame.sample, id.frame.time - spec.field.first.time}));
}

void add_files(std::vector<std::filesystem::path>& files, const StoredField& field) {
  for (const StoredArray& array : field.arrays) {
    files.push_back(array.file);
    files.insert(files.end(), array.parts.begin(), array.parts.end());
    if (!documents::is_document(array.file)) continue;
    const std::vector<std::filesystem::path>& named = documents::contents_of(array.file).files;
    files.insert(files.end(), named.begin(), named.end());
  }
}

}  // namespace divfree
