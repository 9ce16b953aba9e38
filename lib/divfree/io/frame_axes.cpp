#include "divfree/io/frame_axes.hpp"

#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/io/layouts/scales.hpp"
#include "divfree/metadata/coordinates.hpp"

namespace divfree {
namespace {

/// Reads the name and the labels of an axis from its scale.
void read_scale(const layouts::Node& scale, FrameAxis& axis) {
  constexpr Index most_labels = Index{1} << 20;
  axis.name = scale.name();
  if (layouts::is_placeholder(scale) || scale.shape() != std::vector{axis.extent} ||
      axis.extent > most_labels)
    return;
  axis.texts = scale.strings();
  if (std::ssize(axis.texts) != axis.extent) axis.texts.clear();
  axis.numbers = scale.line();
  if (is_index(scale.variable(), axis.numbers) && !axis.numbers.empty() && axis.numbers[0] == 0)
    axis.numbers.clear();
  axis.unit = scale.text("units");
}

}  // namespace

std::string FrameAxis::label(Frame frame) const {
  if (!texts.empty()) return fmt::format("{} {}", name, texts[entry(frame)]);
  const double value = number(frame);
  // Seven digits spell 0.1 in float32 as it was meant.
  const bool is_short = value == static_cast<float>(value) && value != std::round(value);
  return fmt::format("{} {:.{}g}{}{}", name, value, is_short ? 7 : 15, unit.empty() ? "" : " ",
                     unit);
}

FrameAxes::FrameAxes(const StoredArray& array) {
  if (array.extent('n') == 1) return;
  const layouts::Node dataset = layouts::Node::open(array.file, array.path);
  const std::vector<Index> strides = array.sample_strides();
  auto stride = strides.begin();
  std::vector<FrameAxis> axes;
  int sample_axes = 0;
  bool has_labels = false;
  for (unsigned a = 0; a < array.axes.size(); ++a) {
    const bool is_time = array.axes[a] == 't';
    if (!is_time && array.axes[a] != 'n') continue;
    FrameAxis axis{.name = fmt::format("axis_{}", a),
                   .is_time = is_time,
                   .extent = array.shape[a],
                   .stride = is_time ? 1 : *stride++};
    if (const auto scales = dataset.scales(a); !scales.empty()) read_scale(scales[0], axis);
    const bool is_labelled = !axis.numbers.empty() || !axis.texts.empty();
    if (is_time ? !is_labelled : axis.extent == 1) continue;
    sample_axes += is_time ? 0 : 1;
    has_labels = has_labels || (is_labelled && !is_time);
    axes.push_back(std::move(axis));
  }
  if (sample_axes > 1 || has_labels)
    axes_ = std::make_shared<const std::vector<FrameAxis>>(std::move(axes));
}

std::string FrameAxes::labels(Frame frame, bool with_time) const {
  std::vector<std::string> parts;
  for (const FrameAxis& axis : all()) {
    if (with_time || !axis.is_time) parts.push_back(axis.label(frame));
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace divfree
