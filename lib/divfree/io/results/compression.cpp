#include "divfree/io/results/compression.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "divfree/io/hdf5/tiles.hpp"

namespace divfree {
namespace {

using h5::Box;
using h5::Id;
using h5::StatusCheck;

/// Chunks as a file stores them, one after another. Each has a word for its size in bytes, a word
/// for the filters that were skipped, and then its bytes in whole words.
using EncodedChunks = std::vector<std::uint64_t>;
constexpr std::size_t header_words = 2;

std::size_t words_for(std::size_t bytes) {
  return header_words + (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
}

/// One dataset of the result, and how it is stored.
struct Target {
  const StoredArray& array;
  Id type, properties;
  /// Whether its tiles are handed to rank 0 as encoded chunks. If not, rank 0 copies them itself.
  bool is_shared;

  [[nodiscard]] StatusCheck check() const {
    return StatusCheck::writing(fmt::format("{} in '{}'", array.path, array.file.string()));
  }
  [[nodiscard]] Id open(hid_t file) const {
    return check().own(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT));
  }
};

struct Tile {
  const Target* target;
  Box box;
};

std::vector<Target> inspect_targets(hid_t file, const std::vector<StoredArray>& arrays) {
  std::vector<Target> targets;
  for (const StoredArray& array : arrays) {
    const Id dataset =
        StatusCheck::reading(array.path).own(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT));
    // A dataset that has its steps end to end has chunks that run across them.
    const bool has_own_axes = h5::extents(Id(H5Dget_space(dataset))) == array.shape;
    Id properties(H5Dget_create_plist(dataset));
    const bool is_shared = H5Pget_nfilters(properties) > 0 && has_own_axes;
    // This spares `encode` compressing fill values first.
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_INCR);
    targets.push_back(
        {array, Id(H5Tcopy(Id(H5Dget_type(dataset)))), std::move(properties), is_shared});
  }
  return targets;
}

std::vector<Tile> cut_into_tiles(const std::vector<Target>& targets) {
  std::vector<Tile> tiles;
  for (const Target& target : targets) {
    const StoredArray& array = target.array;
    const std::size_t rank = array.shape.size();
    const std::vector<Index> shape = h5::tile_shape(
        array.chunk.empty() ? std::vector<Index>(rank, 1) : array.chunk, array.shape);
    for (Box& box : h5::cut_into_tiles({std::vector<Index>(rank), array.shape}, shape))
      tiles.push_back({&target, std::move(box)});
  }
  return tiles;
}

Id open_scratch(const std::filesystem::path& path) {
  // A tile lies in scattered rows, and HDF5 would read 64 kB round each.
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_sieve_buf_size(access, 0);
  return StatusCheck::reading("'" + path.string() + "'")
      .own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

std::vector<double> read_tile(hid_t scratch, const Tile& tile) {
  const StoredArray& array = tile.target->array;
  std::vector<double> values(tile.box.size());
  h5::read_box(tile.target->open(scratch), {.file = array.file, .path = array.path}, tile.box,
               values);
  return values;
}

/// HDF5 runs its filters only on the way into a file, so the tile goes through one in memory.
EncodedChunks encode(hid_t scratch, const Tile& tile) {
  const Target& target = *tile.target;
  const StatusCheck check = target.check();
  const Box whole{std::vector<Index>(tile.box.count.size()), tile.box.count};
  // Only a dataset that may grow can be smaller than its chunks.
  const std::vector<hsize_t> limits(whole.count.size(), H5S_UNLIMITED);
  const Id space(H5Screate_simple(static_cast<int>(limits.size()), h5::as_hsize(whole.count).data(),
                                  limits.data()));
  const Id file = h5::create_in_memory(check);
  const Id dataset = check.own(
      H5Dcreate2(file, "tile", target.type, space, H5P_DEFAULT, target.properties, H5P_DEFAULT));
  h5::write_box(dataset, target.array, whole, read_tile(scratch, tile));
  check(H5Dflush(dataset));
  EncodedChunks words;
  for (const Box& chunk : h5::cut_into_tiles(whole, target.array.chunk)) {
    const std::vector<hsize_t> start = h5::as_hsize(chunk.start);
    hsize_t bytes = 0;
    check(H5Dget_chunk_storage_size(dataset, start.data(), &bytes));
    const std::size_t at = words.size();
    words.resize(at + words_for(bytes));
    std::uint32_t skipped = 0;
    check(H5Dread_chunk(dataset, H5P_DEFAULT, start.data(), &skipped, &words[at + header_words]));
    words[at] = bytes;
    words[at + 1] = skipped;
  }
  return words;
}

void write_chunks(hid_t dataset, const Tile& tile, std::span<const std::uint64_t> words) {
  const StatusCheck check = tile.target->check();
  for (const Box& chunk : h5::cut_into_tiles(tile.box, tile.target->array.chunk)) {
    check(H5Dwrite_chunk(dataset, H5P_DEFAULT, static_cast<std::uint32_t>(words[1]),
                         h5::as_hsize(chunk.start).data(), words[0], &words[header_words]));
    words = words.subspan(words_for(words[0]));
  }
}

/// Returns the words of one rank on rank 0, and nothing on the others. Collective.
EncodedChunks fetch(const Comm& comm, int from, const EncodedChunks& own) {
  if (comm.rank() == from && comm.is_root()) return own;
  if (comm.rank() == from)
    MPI_Send(own.data(), static_cast<int>(own.size()), MPI_UINT64_T, 0, 0, comm.raw());
  if (!comm.is_root()) return {};
  MPI_Status status;
  MPI_Probe(from, 0, comm.raw(), &status);
  int count = 0;
  MPI_Get_count(&status, MPI_UINT64_T, &count);
  EncodedChunks words(count);
  MPI_Recv(words.data(), count, MPI_UINT64_T, from, 0, comm.raw(), MPI_STATUS_IGNORE);
  return words;
}

/// Rank 0's end of the work. It has one of the result's datasets open at a time.
class TileWriter {
public:
  TileWriter(hid_t scratch, const std::filesystem::path& result, const std::string& name)
      : scratch_(scratch),
        check_(StatusCheck::writing("'" + name + "'")),
        file_(check_.own(H5Fopen(result.c_str(), H5F_ACC_RDWR, H5P_DEFAULT))) {}

  void write(const Tile& tile, const EncodedChunks& words) {
    if (std::exchange(target_, tile.target) != tile.target) {
      close_dataset();
      dataset_ = target_->open(file_);
    }
    if (target_->is_shared) {
      write_chunks(dataset_, tile, words);
    } else {
      h5::write_box(dataset_, target_->array, tile.box, read_tile(scratch_, tile));
    }
  }

  void close() {
    close_dataset();
    check_(H5Fclose(file_.take()));
  }

private:
  void close_dataset() {
    if (dataset_.valid()) check_(H5Dclose(dataset_.take()));
  }

  hid_t scratch_;
  StatusCheck check_;
  Id file_, dataset_;
  const Target* target_ = nullptr;
};

}  // namespace

void compress_into(const Comm& comm, const std::filesystem::path& scratch,
                   const std::filesystem::path& result, const std::vector<StoredArray>& arrays) {
  Id source;
  std::vector<Target> targets;
  comm.fail_together([&] {
    source = open_scratch(scratch);
    targets = inspect_targets(h5::open_input(result), arrays);
  });
  std::optional<TileWriter> writer;
  comm.on_root([&] { writer.emplace(source, result, arrays[0].file); });
  const std::vector<Tile> tiles = cut_into_tiles(targets);
  for (std::span<const Tile> rest = tiles; !rest.empty();) {
    const int count = static_cast<int>(std::min<Index>(comm.size(), std::ssize(rest)));
    EncodedChunks own;
    comm.fail_together([&] {
      if (comm.rank() < count && rest[comm.rank()].target->is_shared)
        own = encode(source, rest[comm.rank()]);
    });
    // A fault in writing must wait until every rank has handed over its chunks.
    std::exception_ptr fault;
    for (int rank = 0; rank < count; ++rank) {
      const EncodedChunks words = fetch(comm, rank, own);
      try {
        if (writer && !fault) writer->write(rest[rank], words);
      } catch (const Error&) {
        fault = std::current_exception();
      }
    }
    comm.on_root([&] {
      if (fault) std::rethrow_exception(fault);
    });
    rest = rest.subspan(count);
  }
  comm.on_root([&] { writer->close(); });
}

}  // namespace divfree
