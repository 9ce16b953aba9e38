#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "divfree/io/results/result_plans.hpp"

namespace divfree {

/// The result files of a run, one for each input file that holds a part of a field. The results of
/// different input files may be written by different ranks. Functions that are not accessors are
/// collective over all ranks, unless they say not.
class ResultSet {
public:
  /// Reserves the names of the files.
  ResultSet(const Comm& world, const std::vector<InputField>& inputs, ResultPlans plans,
            PendingOutputs& outputs);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The same, with the parts of any result that has several files.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// Opens the results of one input file, until `close`. Both are collective over `comm`.
  /// `is_laid_out` says that an interrupted run has already written to them. Returns the size of
  /// the largest file that was copied for them.
  double open(const Comm& comm, std::size_t file_index, bool is_laid_out);
  /// Has a writer put its field into the open results of an input. The writer must be destroyed
  /// before those are closed. This is collective only over the writer's ranks.
  void attach(std::size_t input_index, FrameWriter& writer) const;
  void close(std::size_t file_index);

  /// Puts all that has been written on disk. Returns the `file_index` of each input file whose
  /// results have become whole since the last call.
  [[nodiscard]] std::set<std::size_t> flush();
  /// Frees the scratch files of results that are whole. Not collective.
  void drop_scratch(std::size_t file_index) const;

private:
  Comm world_;
  const std::vector<InputField>& inputs_;
  /// The first key is a `file_index`. The second is the path of the file that is copied, since the
  /// components of a field may be in several.
  std::map<std::size_t, std::map<std::filesystem::path, ResultFile>> files_;
  std::vector<std::string> names_;
  /// The results that this rank has had open, and those that it has closed, since the last flush.
  std::set<std::size_t> touched_, closed_;
};

}  // namespace divfree
