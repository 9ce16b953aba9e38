#include "divfree/io/frame_reader.hpp"

#include <cmath>

#include <fmt/format.h>

#include "divfree/io/hdf5/piece.hpp"

namespace divfree {

struct FrameReader::Files {
  std::vector<h5::Id> datasets;
};

FrameReader::FrameReader(Comm comm, StoredField field, Index neighbours)
    : comm_(std::move(comm)),
      field_(std::move(field)),
      neighbours_(neighbours),
      files_(std::make_unique<Files>()) {
  comm_.fail_together([&] {
    for (const StoredArray& array : field_.arrays) files_->datasets.push_back(h5::open(array));
  });
}

FrameReader::FrameReader(FrameReader&&) noexcept = default;
FrameReader& FrameReader::operator=(FrameReader&&) noexcept = default;
FrameReader::~FrameReader() = default;

Frame FrameReader::stored_frame(Frame frame) const {
  return {field_.samples() == 1 ? 0 : frame.sample, field_.times() == 1 ? 0 : frame.time};
}

void FrameReader::load(const Frames& batch) {
  const Range stored_times{field_.first.time, field_.first.time + field_.times()};
  const Range times{batch.times.begin - neighbours_, batch.times.end + neighbours_};
  const Frames wanted{field_.samples() == 1 ? Range{0, 1} : batch.samples,
                      field_.times() == 1 ? Range{0, 1} : times.intersect(stored_times)};
  if (wanted == loaded_) return;
  while (std::ssize(frames_) < wanted.size()) frames_.push_back(field_.make_field(comm_));
  loaded_ = wanted;
  comm_.fail_together([&] {
    for (std::size_t array = 0; array < field_.arrays.size(); ++array) read_array(array);
  });
}

void FrameReader::read_array(std::size_t array) {
  const StoredArray& stored = field_.arrays[array];
  const std::vector<std::size_t> components = h5::components_in(field_, array);
  // Channels that interleave with the points are read whole: picking some is far slower.
  Range channels{0, stored.extent('c')};
  if (stored.axes.find('c') < stored.axes.find(field_.space[0])) {
    const auto channel = [&](std::size_t c) { return field_.components[c].channel; };
    const auto [lowest, highest] = std::ranges::minmax(components, {}, channel);
    channels = {channel(lowest), channel(highest) + 1};
  }
  const Range planes = frames_[0][components[0]].planes();
  h5::for_each_piece(field_, array, loaded_, planes, channels, [&](const h5::Piece& piece) {
    buffer_.resize(piece.box().size());
    h5::read_box(files_->datasets[array], stored, piece.box(), buffer_);
    h5::mark_missing(stored, buffer_);
    for (const std::size_t c : components) piece.to_fields(buffer_, c, frames_);
  });
}

const Field& FrameReader::operator[](Frame frame) const {
  return frames_[loaded_.position(stored_frame(frame))];
}

std::optional<std::string> FrameReader::find_bad_value(Frame frame) const {
  const Field& field = (*this)[frame];
  const std::vector<double> largest = largest_magnitudes(field);
  const auto is_bad = [](double value) { return !std::isfinite(value); };
  const std::size_t c = std::ranges::find_if(largest, is_bad) - largest.begin();
  if (c == field.size()) return std::nullopt;
  const Index position =
      std::ranges::find_if(field[c].values(), is_bad) - field[c].values().begin();
  const bool here = position < field[c].size();
  std::string message = here ? describe_value(frame, c, position) : "";
  comm_.broadcast(message, static_cast<int>(-comm_.max(here ? -comm_.rank() : -comm_.size())));
  return message;
}

std::string FrameReader::describe_value(Frame frame, std::size_t component, Index position) const {
  const Slab& values = (*this)[frame][component];
  const StoredArray& array = field_.arrays[field_.components[component].array];
  const Shape place = values.index_of(position);
  std::vector<Index> index;
  for (const char axis : array.axes) {
    Index i = field_.components[component].channel;
    if (axis == 'n') i = frame.sample - field_.first.sample;
    if (axis == 't') i = frame.time - field_.first.time;
    if (const std::size_t a = field_.space.find(axis); a != std::string::npos) {
      i = field_.reversed.at(a) ? array.extent(axis) - 1 - place.at(a) : place.at(a);
    }
    index.push_back(array.extent(axis) == 1 ? 0 : i);
  }
  const char* nan = array.missing.empty() ? "NaN" : "NaN or its fill value";
  return fmt::format("{} in '{}' holds {} at index [{}]", array.path, array.file.string(),
                     std::isnan(values.values()[position]) ? nan : "an infinite value",
                     fmt::join(index, ", "));
}

}  // namespace divfree
