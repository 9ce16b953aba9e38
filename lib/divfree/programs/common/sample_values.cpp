#include "divfree/programs/common/sample_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree {

SampleValues::SampleValues(const FieldSpec& spec, const std::string& text, std::string_view option,
                           Per per)
    : frames_(spec.frames()) {
  const Index samples = frames_.samples.size();
  const Index times = frames_.times.size();
  const bool is_name = text.find('@') != std::string::npos || names_arrays(spec.scope, text);
  if (!is_name) {
    values_ = parse_numbers(text, option, samples, "sample");
    return;
  }
  // The NAME may pick one column of a wider table. This bounds what is read to a gigabyte.
  constexpr Index most_values = Index{1} << 27;
  source_ = read_small_array(spec.scope, text, option, most_values);
  values_ = std::exchange(source_->values, {});
  if (!std::ranges::all_of(values_, [](double value) { return std::isfinite(value); }))
    refuse("{}: '{}' holds NaN or infinity. Give finite values", option, text);

  std::vector<Index> shape = source_->shape;
  std::erase(shape, 1);
  const Index size = std::ssize(values_);
  if (shape.size() <= 1 && (size == 1 || size == samples)) return;
  if (per == Per::sample) {
    if (size == samples) return;
    refuse("{}: '{}' has {} values for {} samples. Give one, or one for each sample", option, text,
           size, samples);
  }
  const bool has_sample_first = shape == std::vector{samples, times};
  const bool has_time_first = shape == std::vector{times, samples};
  if (shape.size() <= 1 ? size != frames_.size() : !has_sample_first && !has_time_first) {
    refuse(
        "{}: '{}' has shape ({}). Give one value, one for each of the {} samples, or one for each "
        "sample and frame",
        option, text, fmt::join(source_->shape, ", "), samples);
  }
  // A square table has the order of the field's own axes.
  if (!has_time_first || (has_sample_first && spec.axes.find('n') < spec.axes.find('t'))) return;
  const std::vector<double> by_time = values_;
  for (Index k = 0; k < size; ++k) values_[k] = by_time[k % times * samples + k / times];
}

double SampleValues::at(Frame frame) const {
  if (values_.size() == 1) return values_[0];
  const bool is_per_sample = std::ssize(values_) == frames_.samples.size();
  return values_[is_per_sample ? frame.sample : frames_.position(frame)];
}

}  // namespace divfree
