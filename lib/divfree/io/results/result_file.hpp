#pragma once

#include <map>
#include <memory>

#include "divfree/io/results/frame_writer.hpp"
#include "divfree/io/results/pending_outputs.hpp"

namespace divfree {

/// A box of one of the input's datasets. If `count` is empty, it is the whole dataset.
struct Excerpt {
  std::string path;
  std::vector<Index> start, count;
};

/// What goes into one result file.
struct ResultPlan {
  std::filesystem::path input;
  std::filesystem::path output;
  bool overwrite = false;
  std::vector<ResultField> fields;
  /// The attributes of /divfree.
  std::map<std::string, std::string> record;
  /// Whether the result is a new file with only the fields and `extras`, and not a copy of the
  /// input.
  bool plain = false;
  std::vector<Excerpt> extras;
  /// For each new dataset by its path, the input's field that lends it dimension scales.
  std::map<std::string, StoredArray> models;
  /// The selected times, counted within the input.
  Range steps;
  /// Which of x, y and z a 2-D field lacks.
  int third_direction = 2;
};

class DocumentResult;

/// One result: a copy of the input in which some fields are replaced or added.
///
/// Rank 0 lays the file out, after which every rank writes its own parts and no metadata changes.
/// Compressed fields and those of a VTK or XDMF file cannot be written that way, so they pass
/// through a scratch file. From `open` on, functions are collective over the ranks that opened
/// it.
class ResultFile {
public:
  /// Reserves the name. Collective over all ranks.
  ResultFile(const Comm& world, ResultPlan plan, PendingOutputs& outputs);
  ResultFile(ResultFile&&) noexcept;
  ResultFile& operator=(ResultFile&&) noexcept;
  ~ResultFile();

  /// The names of all its files. Not collective.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// Opens the file, having laid it out unless an interrupted run did.
  void open(Comm comm, bool is_laid_out);
  /// Puts all that has been written on disk.
  void flush();
  /// Has a writer put one of its arrays here. It must be destroyed before `close`.
  void attach(FrameWriter& writer, std::size_t array) const;
  /// Leaves the file whole, for PendingOutputs to rename.
  void close();
  /// Frees the space of the scratch file, after `close`. Not collective.
  void drop_scratch() const;

private:
  struct Open;
  void lay_out() const;
  void compress() const;
  [[nodiscard]] const std::filesystem::path& written_path() const;

  Comm comm_;
  ResultPlan plan_;
  /// Set if the input is a VTK or XDMF file. Its parts get their names before the file that lists
  /// them, since they are reserved first.
  std::unique_ptr<const DocumentResult> document_;
  std::filesystem::path partial_;
  std::filesystem::path scratch_;  ///< Empty if the fields go straight into the result.
  std::unique_ptr<Open> open_;
};

}  // namespace divfree
