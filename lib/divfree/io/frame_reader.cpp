#include "divfree/io/frame_reader.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "divfree/io/halo_transfer.hpp"
#include "divfree/io/hdf5/frame_source.hpp"
#include "divfree/io/hdf5/piece.hpp"

namespace divfree {

struct FrameReader::Files {
  std::vector<h5::FrameSource> sources;
};

FrameReader::FrameReader(Comm comm, StoredField field)
    : comm_(std::move(comm)), field_(std::move(field)), files_(std::make_unique<Files>()) {
  comm_.fail_together([&] {
    for (const StoredArray& array : field_.arrays) files_->sources.emplace_back(array);
  });
  if (field_.columns) columns_.emplace(comm_, *field_.columns, field_.shape(0));
  halo_removals_ = halo_removals(comm_, field_);
}

FrameReader::FrameReader(FrameReader&&) noexcept = default;
FrameReader& FrameReader::operator=(FrameReader&&) noexcept = default;
FrameReader::~FrameReader() = default;

Frame FrameReader::stored_frame(Frame frame) const {
  return {field_.samples() == 1 ? 0 : frame.sample, field_.times() == 1 ? 0 : frame.time};
}

void FrameReader::load(const Frames& batch) {
  const Frames wanted{field_.samples() == 1 ? Range{0, 1} : batch.samples,
                      field_.times() == 1 ? Range{0, 1} : batch.times};
  if (wanted == loaded_) return;
  while (std::ssize(frames_) < wanted.size()) frames_.push_back(field_.make_stored_field(comm_));
  loaded_ = wanted;
  comm_.fail_together([&] {
    for (std::size_t array = 0; array < field_.arrays.size(); ++array) read_array(array);
  });
  for (Index k = 0; is_reduced() && k < wanted.size(); ++k) {
    if (k == std::ssize(reduced_frames_)) reduced_frames_.push_back(field_.make_field(comm_));
    for (std::size_t c = 0; c < frames_[k].size(); ++c) {
      if (columns_) {
        columns_->average(frames_[k][c], reduced_frames_[k][c]);
      } else {
        halo_removals_[c].apply(frames_[k][c], reduced_frames_[k][c]);
      }
    }
  }
}

/// Reads large frames straight into their slabs, if the file has them in the order of memory.
/// Returns whether it could.
bool FrameReader::read_in_place(std::size_t array) {
  const StoredArray& stored = field_.arrays[array];
  if (!h5::moves_in_place(field_, array, frames_[0][0])) return false;
  const hid_t dataset = files_->sources[array].dataset();
  const bool is_plain_single = field_.components.size() == 1 && !is_reduced() &&
                               stored.type == NumberType::float32 && stored.missing.is_empty() &&
                               field_.scaling(0) == Scaling{};
  singles_.resize(is_plain_single ? frames_.size() : 0);
  is_narrow_.assign(singles_.size(), true);
  for (Index k = 0; k < loaded_.size(); ++k) {
    for (const std::size_t c : h5::components_in(field_, array)) {
      Slab& slab = frames_[k][c];
      const h5::Box box = h5::box_of(field_, c, loaded_[k], slab.planes());
      if (is_plain_single) {
        singles_[k].resize(slab.size());
        h5::read_box(dataset, stored, box, std::span(singles_[k]));
        continue;
      }
      if (slab.size() > 0) h5::read_box(dataset, stored, box, slab.values());
      h5::mark_missing(stored, slab.values());
      const Scaling scaling = field_.scaling(c);
      if (scaling == Scaling{}) continue;
      for (double& value : slab.values()) value = scaling.apply(value);
    }
  }
  return true;
}

void FrameReader::read_array(std::size_t array) {
  if (read_in_place(array)) return;
  const StoredArray& stored = field_.arrays[array];
  const std::vector<std::size_t> components = h5::components_in(field_, array);
  // Channels that interleave with the points are all read, since picking only some is far slower.
  Range channels{0, stored.extent('c')};
  if (stored.axes.find('c') < stored.axes.find(field_.first_axis())) {
    const auto channel = [&](std::size_t c) { return field_.components[c].channel; };
    const auto [lowest, highest] = std::ranges::minmax(components, {}, channel);
    channels = {channel(lowest), channel(highest) + 1};
  }
  const Range planes = frames_[0][components[0]].planes();
  h5::for_each_piece(field_, array, loaded_, planes, channels, [&](const h5::Piece& piece) {
    buffer_.resize(piece.box().size());
    const h5::Box batch = h5::Piece(field_, array, piece.frames(), planes, channels).box();
    h5::read_box(files_->sources[array].holding(batch), stored, piece.box(), buffer_);
    h5::mark_missing(stored, buffer_);
    for (const std::size_t c : components) piece.to_fields(buffer_, c, frames_);
  });
}

const Field& FrameReader::operator[](Frame frame) const {
  const Index k = loaded_.position(stored_frame(frame));
  if (!singles_.empty() && is_narrow_[k]) {
    h5::widen(singles_[k].data(), frames_[k][0].values());
    is_narrow_[k] = false;
  }
  return is_reduced() ? reduced_frames_[k] : frames_[k];
}

std::optional<std::span<const float>> FrameReader::singles(Frame frame) const {
  if (singles_.empty()) return std::nullopt;
  return singles_[loaded_.position(stored_frame(frame))];
}

std::optional<std::string> FrameReader::find_bad_value(Frame frame, const Test& is_bad) const {
  const Field& field = (*this)[frame];
  Index first = 0;
  for (std::size_t c = 0; c < field.size(); first += field[c++].size()) {
    const std::span<const double> values = field[c].values();
    const Index size = std::ssize(values);
    Index position = is_bad || std::isinf(largest_magnitude(values)) ? 0 : size;
    while (position < size &&
           (is_bad ? !is_bad(first + position, values[position]) : std::isfinite(values[position])))
      ++position;
    const int finder =
        static_cast<int>(-comm_.max(position < size ? -comm_.rank() : -comm_.size()));
    if (finder == comm_.size()) continue;
    std::string message = position < size ? describe_value(frame, c, position) : "";
    comm_.broadcast(message, finder);
    return message;
  }
  return std::nullopt;
}

std::string FrameReader::describe_value(Frame frame, std::size_t component, Index position) const {
  const Slab& values = (*this)[frame][component];
  const StoredArray& array = field_.arrays[field_.components[component].array];
  Shape place = values.index_of(position);
  const Shape shape = field_.shape(component);
  if (columns_) {
    const Index node = field_.columns->first_nodes[place[0]];
    place = {node / (shape[1] * shape[2]), node / shape[2] % shape[1], node % shape[2]};
  }
  for (int a = 0; a < 3; ++a) {
    place.at(a) += field_.halo.axes.at(a).kept(shape.at(a)).begin;
    if (field_.reversed.at(a)) place.at(a) = shape.at(a) - 1 - place.at(a);
  }
  std::vector<Index> index;
  const Index sample = frame.sample - field_.first.sample;
  for (const Range entries : array.box_of_samples({sample, sample + 1})) {
    const char axis = array.axes[index.size()];
    Index i = axis == 'c' ? field_.components[component].channel : entries.begin;
    if (axis == 't') i = frame.time - field_.first.time;
    if (axis == 'p') i = (place[0] * shape[1] + place[1]) * shape[2] + place[2];
    if (const std::size_t a = field_.space.find(axis); a != std::string::npos) i = place.at(a);
    index.push_back(array.extent(axis) == 1 ? 0 : i);
  }
  const double value = values.values()[position];
  const char* nan = array.missing.has_range()
                        ? "NaN, its fill value or a value outside its valid range"
                    : array.missing.is_empty() ? "NaN"
                                               : "NaN or its fill value";
  return fmt::format("{} in '{}' holds {} at index [{}]{}", array.path, array.file.string(),
                     std::isnan(value) ? nan : fmt::format("{:.6g}", value), fmt::join(index, ", "),
                     columns_ ? ", or at a node behind that" : "");
}

}  // namespace divfree
