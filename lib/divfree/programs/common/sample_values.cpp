#include "divfree/programs/common/sample_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"

namespace divfree {
namespace {

/// A table over several axes of samples, and perhaps the times, in the order of the frames. It is
/// empty unless the table has the field's own axes of frames, in their order.
std::vector<double> in_order_of_frames(const std::vector<double>& table,
                                       const std::vector<Index>& shape, const StoredArray& field) {
  std::vector<Index> of_samples = field.sample_shape();
  std::erase(of_samples, 1);
  if (shape == of_samples) return table;
  std::vector<Index> of_frames;
  Index after_time = 1;
  for (std::size_t a = 0; a < field.axes.size(); ++a) {
    if (field.shape[a] == 1 || (field.axes[a] != 'n' && field.axes[a] != 't')) continue;
    of_frames.push_back(field.shape[a]);
    after_time = field.axes[a] == 't' ? 1 : after_time * field.shape[a];
  }
  if (shape != of_frames) return {};
  const Index times = field.extent('t');
  std::vector<double> ordered;
  for (Index sample = 0; sample < field.extent('n'); ++sample) {
    for (Index t = 0; t < times; ++t)
      ordered.push_back(
          table[(sample / after_time * times + t) * after_time + sample % after_time]);
  }
  return ordered;
}

}  // namespace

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
  if (const StoredArray& field = spec.field.arrays[0]; field.sample_shape().size() > 1) {
    if (std::vector<double> ordered = in_order_of_frames(values_, shape, field); !ordered.empty()) {
      values_ = std::move(ordered);
      return;
    }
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
