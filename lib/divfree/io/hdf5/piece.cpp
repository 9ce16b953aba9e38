#include "divfree/io/hdf5/piece.hpp"

#include <cmath>

namespace divfree::h5 {

namespace {

/// Returns how many entries along the first stored axis make one plane. That is 1, unless the grid
/// is stored as a flat list of points.
Index plane_extent(const StoredField& field) {
  return field.unflattened ? count(*field.unflattened) / (*field.unflattened)[0] : 1;
}

/// Cuts samples into runs that each lie along one axis n of an array, or on one of its entries.
std::vector<Range> runs_of(Range samples, const StoredArray& array, Index first) {
  const std::vector<Index> extents = array.sample_shape();
  const std::vector<Index> strides = array.sample_strides();
  Index length = samples.end - first;
  for (std::size_t k = 0; k < extents.size(); ++k) {
    if (extents[k] > 1) length = std::min(length, strides[k] == 1 ? extents[k] : strides[k]);
  }
  std::vector<Range> runs;
  for (Index begin = samples.begin - (samples.begin - first) % length; begin < samples.end;
       begin += length)
    runs.push_back(samples.intersect({begin, begin + length}));
  return runs;
}

}  // namespace

Piece::Piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
             Range channels, Index first_field)
    : field_(field),
      array_(field.arrays[array]),
      frames_(frames),
      planes_(planes),
      channels_(channels),
      first_field_(first_field) {
  const auto stored = [](Range wanted, Index first) {
    return Range{wanted.begin - first, wanted.end - first};
  };
  const std::vector<Range> ranges =
      array_.box_of_samples(stored(frames.samples, field.first.sample));
  for (std::size_t a = 0; a < ranges.size(); ++a) {
    const char axis = array_.axes[a];
    const Index extent = array_.shape[a];
    Range range = ranges[a];
    if (axis == 't' && extent > 1) range = stored(frames.times, field.first.time);
    if (axis == 'c') range = channels;
    if (axis == field.first_axis()) {
      const Index size = plane_extent(field);
      range = {planes.begin * size, planes.end * size};
      if (field.reversed[0]) range = {extent - range.end, extent - range.begin};
    }
    box_.start.push_back(range.begin);
    box_.count.push_back(range.size());
  }
}

Index Piece::stride(char axis) const {
  Index product = 1;
  for (std::size_t a = box_.count.size(); a-- > 0; product *= box_.count[a]) {
    if (array_.axes[a] == axis && box_.count[a] > 1) return product;
  }
  return 0;
}

template <class Move>
void Piece::for_each_line(std::size_t component, const Slab& layout, const Move& move) const {
  // Lines run along the last spatial axis, so missing axes are added in front.
  Shape counts{1, 1, 1};
  Shape strides{0, 0, 0};
  Index origin = (field_.components[component].channel - channels_.begin) * stride('c');
  for (std::size_t a = 0; a < field_.space.size(); ++a) {
    const std::size_t slot = a + 3 - field_.space.size();
    counts.at(slot) = a == 0 ? planes_.size() : layout.shape().at(a);
    strides.at(slot) = stride(field_.unflattened ? 'p' : field_.space[a]);
    for (std::size_t later = a + 1; field_.unflattened && later < 3; ++later)
      strides.at(slot) *= layout.shape().at(later);
    if (!field_.reversed.at(a)) continue;
    origin += (counts.at(slot) - 1) * strides.at(slot);
    strides.at(slot) *= -1;
  }
  std::vector<Index> frame_offsets(frames_.size());
  for (Index k = 0; k < frames_.size(); ++k) {
    frame_offsets[k] =
        k / frames_.times.size() * stride('n') + k % frames_.times.size() * stride('t');
  }
  Index position = (planes_.begin - layout.planes().begin) * layout.plane_size();
  // The loop over frames is innermost, because in a file that stores samples last, the frames share
  // cache lines.
  for (Index i = 0; i < counts[0]; ++i) {
    for (Index j = 0; j < counts[1]; ++j, position += counts[2]) {
      const Index line = origin + i * strides[0] + j * strides[1];
      for (Index k = 0; k < frames_.size(); ++k) {
        move(first_field_ + k, position, line + frame_offsets[k], strides[2], counts[2]);
      }
    }
  }
}

void Piece::to_fields(std::span<const double> buffer, std::size_t component,
                      std::span<Field> fields) const {
  const Scaling scaling = field_.scaling(component);
  for_each_line(component, fields[0][component],
                [&, scaling](Index frame, Index position, Index offset, Index step, Index length) {
                  double* to = fields[frame][component].values().data() + position;
                  const double* from = buffer.data() + offset;
                  for (Index k = 0; k < length; ++k) to[k] = scaling.apply(from[k * step]);
                });
}

void Piece::to_file(std::span<const Field> fields, std::size_t component, std::span<double> buffer,
                    bool skips_nan) const {
  const Scaling scaling = field_.scaling(component);
  for_each_line(component, fields[0][component],
                [&, scaling](Index frame, Index position, Index offset, Index step, Index length) {
                  const double* from = fields[frame][component].values().data() + position;
                  double* to = buffer.data() + offset;
                  for (Index k = 0; k < length; ++k) {
                    if (!(skips_nan && std::isnan(from[k]))) to[k * step] = scaling.undo(from[k]);
                  }
                });
}

void for_each_piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
                    Range channels, const std::function<void(const Piece&)>& work) {
  constexpr Index piece_values = Index{1} << 19;
  const StoredArray& stored = field.arrays[array];
  const Index chunk =
      stored.filtered ? ceil_div(stored.chunk_extent(field.first_axis()), plane_extent(field)) : 1;
  const Index extent = stored.extent(field.first_axis()) / plane_extent(field);
  for (const Range samples : runs_of(frames.samples, stored, field.first.sample)) {
    const Frames run{samples, frames.times};
    const Index plane_values = Piece(field, array, run, {0, 1}, channels).box().size();
    const Index thickness = std::max<Index>(piece_values / plane_values / chunk, 1) * chunk;
    for (Index first = 0; first < extent; first += thickness) {
      const Range in_memory = field.reversed[0] ? Range{extent - first - thickness, extent - first}
                                                : Range{first, first + thickness};
      const Range own = planes.intersect(in_memory);
      if (!own.empty()) work(Piece(field, array, run, own, channels, frames.position(run[0])));
    }
  }
}

bool moves_in_place(const StoredField& field, std::size_t array, const Slab& slab) {
  constexpr Index worth_a_call = 8192;
  const StoredArray& stored = field.arrays[array];
  return stored.axes.ends_with(field.unflattened ? "p" : field.space) &&
         std::ranges::count(field.reversed, true) == 0 && !stored.filtered &&
         slab.size() >= worth_a_call;
}

Box box_of(const StoredField& field, std::size_t component, Frame frame, Range planes) {
  const Index channel = field.components[component].channel;
  const Frames frames{{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}};
  return Piece(field, field.components[component].array, frames, planes, {channel, channel + 1})
      .box();
}

std::vector<std::size_t> components_in(const StoredField& field, std::size_t array) {
  std::vector<std::size_t> found;
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    if (field.components[c].array == array) found.push_back(c);
  }
  return found;
}

}  // namespace divfree::h5
