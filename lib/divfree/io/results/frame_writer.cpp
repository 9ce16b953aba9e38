#include "divfree/io/results/frame_writer.hpp"

#include <cmath>
#include <map>

#include "divfree/io/halo_transfer.hpp"
#include "divfree/io/hdf5/frame_source.hpp"
#include "divfree/io/hdf5/piece.hpp"

namespace divfree {

ResultField ResultField::replacing(const StoredField& source, const Frames& frames, bool float64) {
  StoredField stored = source;
  stored.first = {frames.samples.begin, frames.times.begin};
  for (StoredArray& array : stored.arrays) {
    if (array.type == NumberType::integer) array.packing = {};
    array.type = float64 ? NumberType::float64 : std::max(array.type, NumberType::float32);
    const std::vector<Range> box = array.box_of_samples(frames.samples);
    for (std::size_t a = 0; a < array.axes.size(); ++a)
      array.shape[a] = (array.axes[a] == 't' ? frames.times : box[a]).size();
  }
  return {stored, source};
}

ResultField ResultField::beside(const StoredField& like, const std::string& path,
                                const Shape& shape, int components) {
  StoredArray array{.path = path};
  const auto add_axis = [&](char axis, Index extent) {
    array.axes += axis;
    array.shape.push_back(extent);
  };
  const StoredArray& model = like.arrays[0];
  for (std::size_t a = 0; a < model.axes.size(); ++a) {
    if (model.axes[a] == 'n' || model.axes[a] == 't') add_axis(model.axes[a], model.shape[a]);
  }
  if (like.unflattened) add_axis('p', count(shape));
  for (std::size_t a = 0; a < like.space.size() && !like.unflattened; ++a)
    add_axis(like.space[a], shape.at(a));
  if (components > 1) add_axis('c', components);
  StoredField stored{{array},          {},           like.space, like.reversed, like.first,
                     like.unflattened, like.columns, like.halo};
  for (int c = 0; c < components; ++c) stored.components.push_back({.channel = c});
  return {stored, std::nullopt};
}

bool ResultField::round(Field& field) const {
  bool rounded = false;
  for (std::size_t c = 0; c < field.size(); ++c) {
    const Scaling scaling = stored.scaling(c);
    if (stored.arrays[stored.components[c].array].type == NumberType::float32) {
      for (double& v : field[c].values()) v = scaling.apply(static_cast<float>(scaling.undo(v)));
    } else if (scaling != Scaling{}) {
      for (double& v : field[c].values()) v = scaling.apply(scaling.undo(v));
    } else {
      continue;
    }
    rounded = true;
  }
  return rounded;
}

struct FrameWriter::Files {
  std::map<std::size_t, h5::Id> targets;
  std::map<std::size_t, h5::FrameSource> sources;
};

FrameWriter::FrameWriter(Comm comm, ResultField field)
    : comm_(std::move(comm)), field_(std::move(field)) {
  const StoredField& stored = field_.stored;
  if (stored.columns) columns_.emplace(comm_, *stored.columns, stored.shape(0));
  halo_additions_ = halo_additions(comm_, stored);
}
FrameWriter::FrameWriter(FrameWriter&&) noexcept = default;
FrameWriter& FrameWriter::operator=(FrameWriter&&) noexcept = default;
FrameWriter::~FrameWriter() = default;

void FrameWriter::attach(std::size_t array, std::int64_t file, const std::filesystem::path& name) {
  if (!files_) files_ = std::make_unique<Files>();
  comm_.fail_together([&] {
    StoredArray& target = field_.stored.arrays[array];
    target.file = name;
    files_->targets[array] =
        h5::StatusCheck::writing(target.path).own(H5Dopen2(file, target.path.c_str(), H5P_DEFAULT));
    if (field_.source) files_->sources.try_emplace(array, field_.source->arrays[array]);
  });
}

void FrameWriter::begin(const Frames& batch) {
  batch_ = batch;
  while (std::ssize(frames_) < batch.size()) {
    frames_.push_back(field_.stored.make_stored_field(comm_));
    if (is_reduced()) reduced_frames_.push_back(field_.stored.make_field(comm_));
  }
}

void FrameWriter::skip(Frame frame) {
  for (Slab& component : (*this)[frame]) component.fill(std::nan(""));
}

void FrameWriter::flush() {
  if (!files_) return;
  for (Index k = 0; is_reduced() && k < batch_.size(); ++k) {
    for (std::size_t c = 0; c < frames_[k].size(); ++c) {
      if (columns_) {
        columns_->repeat(reduced_frames_[k][c], frames_[k][c]);
      } else {
        halo_additions_[c].apply(reduced_frames_[k][c], frames_[k][c]);
      }
    }
  }
  comm_.fail_together([&] {
    for (std::size_t array = 0; array < field_.stored.arrays.size(); ++array) write_array(array);
  });
}

/// Writes large frames straight from their slabs, if the file holds them in the same order as the
/// memory. Returns false if it does not.
bool FrameWriter::write_in_place(std::size_t array) {
  const StoredField& stored = field_.stored;
  const std::vector<std::size_t> components = h5::components_in(stored, array);
  const auto is_scaled = [&](std::size_t c) { return stored.scaling(c) != Scaling{}; };
  if (!h5::moves_in_place(stored, array, frames_[0][components[0]]) ||
      !stored.arrays[array].chunk.empty() || std::ranges::any_of(components, is_scaled))
    return false;
  for (Index k = 0; k < batch_.size(); ++k) {
    for (const std::size_t c : components) {
      h5::write_box(files_->targets[array], stored.arrays[array],
                    h5::box_of(stored, c, batch_[k], frames_[k][c].planes()),
                    frames_[k][c].values());
    }
  }
  return true;
}

void FrameWriter::write_array(std::size_t array) {
  const StoredField& stored = field_.stored;
  const std::vector<std::size_t> components = h5::components_in(stored, array);
  const Range channels{0, stored.arrays[array].extent('c')};
  // The input's values are kept in other channels of the dataset, and where the result is NaN.
  bool carries_over = std::ssize(components) < channels.size();
  for (Index k = 0; k < batch_.size(); ++k) {
    for (const std::size_t c : components)
      carries_over = carries_over || std::isinf(largest_magnitude(frames_[k][c].values()));
  }
  carries_over = carries_over && field_.source;
  if (!carries_over && write_in_place(array)) return;
  const Range planes = frames_[0][components[0]].planes();
  h5::for_each_piece(stored, array, batch_, planes, channels, [&](const h5::Piece& piece) {
    buffer_.resize(piece.box().size());
    if (carries_over) {
      const StoredArray& source = field_.source->arrays[array];
      const auto box_of = [&](Range some_planes) {
        return h5::Piece(*field_.source, array, piece.frames(), some_planes, channels).box();
      };
      h5::read_box(files_->sources.at(array).holding(box_of(planes)), source,
                   box_of(piece.planes()), buffer_);
      h5::adapt_to_result(source, buffer_);
    }
    for (const std::size_t c : components) piece.to_file(frames_, c, buffer_, carries_over);
    h5::write_box(files_->targets[array], stored.arrays[array], piece.box(), buffer_);
  });
}

}  // namespace divfree
