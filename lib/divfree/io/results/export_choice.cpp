#include "divfree/io/results/export_choice.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree {

ExportChoice::ExportChoice(std::vector<std::string> made, const FieldSpec* input,
                           const std::string& wanted)
    : made_(std::move(made)) {
  // With so many numbers for each point, the other arrays about double a projection's export.
  constexpr std::size_t most_unasked_values = 16;
  const std::vector<std::string> asked = wanted.empty() ? made_ : split_list(wanted);
  wanted_.insert(asked.begin(), asked.end());
  std::vector<std::string> available = made_;
  for (const OtherArray& array :
       input != nullptr ? find_other_arrays(*input, made_) : std::vector<OtherArray>()) {
    available.push_back(array.name);
    const std::size_t values = array.field.components.size();
    if (wanted.empty() && other_values_ + values <= most_unasked_values) wanted_.insert(array.name);
    if (wants(array.name)) {
      other_values_ += values;
    } else if (wanted.empty()) {
      left_out_.push_back(array.name);
    }
  }
  for (const std::string& name : asked) {
    if (std::ranges::count(available, name) > 0) continue;
    refuse("--vtk-fields names '{}', which this run does not have. Choose among: {}", name,
           fmt::join(available, ", "));
  }
}

std::vector<OtherArray> ExportChoice::other_arrays(const FieldSpec& input) const {
  if (other_values_ == 0) return {};
  std::vector<OtherArray> arrays = find_other_arrays(input, made_);
  std::erase_if(arrays, [&](const OtherArray& array) { return !wants(array.name); });
  return arrays;
}

std::string ExportChoice::advice() const {
  if (left_out_.empty()) return "";
  const auto shown = std::span(left_out_).first(std::min<std::size_t>(left_out_.size(), 8));
  return fmt::format(
      "to stay small, the export leaves out {} of the input's arrays: {}{}. --vtk-fields chooses",
      left_out_.size(), fmt::join(shown, ", "), shown.size() < left_out_.size() ? ", ..." : "");
}

}  // namespace divfree
