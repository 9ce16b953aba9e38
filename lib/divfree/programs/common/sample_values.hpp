#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// The value of an option that may differ between samples, such as a total mass. The user gives
/// numbers, or the NAME of a dataset or an attribute that holds them.
class SampleValues {
public:
  /// There may always be one value for all, or one for each sample. With `sample_or_frame`, a NAME
  /// may also be a table with a value for each sample and time, in either order.
  enum class Per { sample, sample_or_frame };

  /// Reads the text of an option for the samples of a field. It does not communicate.
  /// @throws Error if the values are not finite, or their number does not suit the field.
  SampleValues(const FieldSpec& spec, const std::string& text, std::string_view option, Per per);

  [[nodiscard]] double at(Frame frame) const;
  /// Where the values were read from, if they came from a NAME. The run must not overwrite it.
  [[nodiscard]] const std::optional<SmallArray>& source() const { return source_; }

private:
  Frames frames_;
  /// It has one value, one for each sample, or one for each of `frames_` in their order.
  std::vector<double> values_;
  std::optional<SmallArray> source_;
};

}  // namespace divfree
