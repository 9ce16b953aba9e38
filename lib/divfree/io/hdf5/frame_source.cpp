#include "divfree/io/hdf5/frame_source.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <thread>
#include <utility>

#include <unistd.h>

#include "divfree/base/comm.hpp"
#include "divfree/io/hdf5/tiles.hpp"

namespace divfree::h5 {
namespace {

namespace fs = std::filesystem;

/// Less than this is decoded into memory rather than into a file.
constexpr double small_bytes = 16e6;

bool counts_frames(char axis) { return axis == 'n' || axis == 't'; }

Range along(const Box& box, std::size_t a) { return {box.start[a], box.start[a] + box.count[a]}; }

void set_along(Box& box, std::size_t a, Range range) {
  box.start[a] = range.begin;
  box.count[a] = range.size();
}

bool contains(const Box& outer, const Box& inner) {
  for (std::size_t a = 0; a < outer.start.size(); ++a) {
    if (along(outer, a).intersect(along(inner, a)) != along(inner, a)) return false;
  }
  return true;
}

/// The axes of frames in the order in which batches go through them, the slowest first.
std::vector<std::size_t> frame_axes(const StoredArray& array) {
  std::vector<std::size_t> axes;
  for (const char letter : {'n', 't'}) {
    for (std::size_t a = 0; a < array.axes.size(); ++a) {
      if (array.axes[a] == letter) axes.push_back(a);
    }
  }
  return axes;
}

fs::path scratch_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

/// What one array may take, so that a density and a flow leave room on every rank of a node.
double scratch_bytes() {
  constexpr double shares_of_a_rank = 8;
  const int cores = std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
  std::error_code failure;
  const auto free = static_cast<double>(fs::space(scratch_folder(), failure).available);
  if (failure || access(scratch_folder().c_str(), W_OK) != 0) return small_bytes;
  return std::max(small_bytes, free / shares_of_a_rank / std::min(Comm::world().size(), cores));
}

Id create_scratch_file(double bytes, const StatusCheck& check) {
  if (bytes <= small_bytes) return create_in_memory(check);
  std::string name = scratch_folder() / "divfree_XXXXXX";
  ::close(mkstemp(name.data()));
  Id file(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  unlink(name.c_str());
  return check.own(file.take());
}

/// Copies a box into a scratch dataset, in which a chunk has no more frames than `batch`.
Id decode(hid_t dataset, const StoredArray& array, const Box& box, const Box& batch) {
  const StatusCheck reading =
      StatusCheck::reading(fmt::format("{} in '{}'", array.path, array.file.string()));
  const StatusCheck writing =
      StatusCheck::writing(fmt::format("the decoded chunks of {} to the folder '{}' (TMPDIR)",
                                       array.path, scratch_folder().string()));
  const Id type(H5Tcopy(Id(H5Dget_type(dataset))));
  const std::size_t value_bytes = H5Tget_size(type);
  const std::vector<Index> tile = tile_shape(array.chunk, box.count);
  std::vector<Index> chunk(tile.size());
  for (std::size_t a = 0; a < chunk.size(); ++a) {
    chunk[a] = std::min(tile[a], counts_frames(array.axes[a]) ? batch.count[a] : array.shape[a]);
  }
  const int rank = static_cast<int>(chunk.size());
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(properties, rank, as_hsize(chunk).data());
  H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  // A chunk that does not fit in the cache would be moved row by row.
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, Box{{}, chunk}.size() * value_bytes,
                     H5D_CHUNK_CACHE_W0_DEFAULT);
  const Id space(H5Screate_simple(rank, as_hsize(array.shape).data(), nullptr));
  const Id file = create_scratch_file(static_cast<double>(box.size() * value_bytes), writing);
  Id copy = writing.own(H5Dcreate2(file, "values", type, space, H5P_DEFAULT, properties, access));
  std::vector<std::byte> values;
  for (const Box& part : cut_into_tiles(box, tile)) {
    const std::vector<hsize_t> count = as_hsize(part.count);
    const Id memory(H5Screate_simple(rank, count.data(), nullptr));
    H5Sselect_hyperslab(space, H5S_SELECT_SET, as_hsize(part.start).data(), nullptr, count.data(),
                        nullptr);
    values.resize(part.size() * value_bytes);
    reading(H5Dread(dataset, type, memory, space, H5P_DEFAULT, values.data()));
    writing(H5Dwrite(copy, type, memory, space, H5P_DEFAULT, values.data()));
  }
  return copy;
}

}  // namespace

FrameSource::FrameSource(StoredArray array) : array_(std::move(array)), dataset_(open(array_)) {}

void FrameSource::take_note_of(const Box& batch) {
  if (values_read_ == 0) visited_ = batch;
  for (std::size_t a = 0; a < batch.start.size(); ++a) {
    const Range before = along(visited_, a);
    const Range now = along(batch, a);
    set_along(visited_, a, {std::min(before.begin, now.begin), std::max(before.end, now.end)});
  }
  for (const std::size_t a : frame_axes(array_)) {
    if (values_read_ == 0 || batch.start[a] > latest_.start[a]) break;
    went_back_ = went_back_ || batch.start[a] < latest_.start[a];
  }
  values_read_ += batch.size();
  latest_ = batch;
}

std::optional<Box> FrameSource::look_ahead() const {
  // Keeping what a batch decodes anyway costs little. Beyond that, no more is kept than this many
  // times what has been read, so that a look at a few frames does not copy a whole file.
  constexpr Index growth = 64;
  const auto value_bytes = static_cast<double>(H5Tget_size(Id(H5Dget_type(dataset_))));
  const std::vector<std::size_t> axes = frame_axes(array_);
  for (auto a = axes.begin(); a != axes.end(); ++a) {
    const Range own = along(latest_, *a);
    const Index chunk = array_.chunk[*a];
    const Range in_chunks{went_back_ ? own.begin / chunk * chunk : own.begin,
                          std::min(ceil_div(own.end, chunk) * chunk, array_.shape[*a])};
    if (own == along(visited_, *a) || own == in_chunks) continue;
    // The batches go all along the faster axes before they take a step along this one.
    Box box = latest_;
    for (auto faster = a + 1; faster != axes.end(); ++faster)
      set_along(box, *faster, along(visited_, *faster));
    const Index decoded = latest_.size() / own.size() * in_chunks.size();
    const Index values = std::min(std::max(decoded, growth * values_read_),
                                  static_cast<Index>(scratch_bytes() / value_bytes));
    const Index steps = values / (box.size() / own.size());
    set_along(box, *a,
              steps >= in_chunks.size() ? in_chunks
                                        : in_chunks.intersect({own.begin, own.begin + steps}));
    if (box.count[*a] >= own.size() && box.size() > 2 * latest_.size()) return box;
  }
  return std::nullopt;
}

hid_t FrameSource::holding(const Box& batch) {
  if (array_.filtered && (batch.start != latest_.start || batch.count != latest_.count)) {
    take_note_of(batch);
    if (!in_scratch_ || !contains(*in_scratch_, batch)) {
      scratch_.reset();
      in_scratch_ = look_ahead();
      if (in_scratch_) scratch_ = decode(dataset_, array_, *in_scratch_, batch);
    }
  }
  return scratch_.valid() ? scratch_ : dataset_;
}

}  // namespace divfree::h5
