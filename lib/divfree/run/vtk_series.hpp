#pragma once

#include <set>

#include "divfree/base/option_text.hpp"
#include "divfree/io/results/pending_outputs.hpp"
#include "divfree/run/cases.hpp"

namespace divfree {

/// Names the files of an export: FILE.pvd, or one such for each group and sample, and their frames
/// in the folder FILE_vtk.
class VtkSeries {
public:
  /// Reserves the names. `available` are the arrays that the program can export. Collective.
  VtkSeries(Comm world, const CommonOptions& options, const std::vector<InputField>& cases,
            const std::vector<std::string>& available, PendingOutputs& outputs);

  [[nodiscard]] bool wants(const std::string& array) const { return arrays_.contains(array); }
  [[nodiscard]] bool wants(Frame frame) const { return times_.contains(frame.time); }
  /// Where a frame goes, without its extension.
  [[nodiscard]] std::filesystem::path stem(std::size_t index, Frame frame) const;

  /// Removes the files of all other frames. An interrupted run may have cut them short, and other
  /// ranks would not write the same names again. Collective.
  void keep_only(const std::function<bool(std::size_t index, Frame)>& is_done) const;
  /// Lists the frames that were written in the .pvd files. Collective.
  void finish() const;

  [[nodiscard]] const std::filesystem::path& first_collection() const { return first_; }
  [[nodiscard]] Index collections() const { return std::ssize(partials_); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::filesystem::path& partial_folder() const { return partial_folder_; }

private:
  [[nodiscard]] std::string suffix(std::size_t index, Index sample) const;

  Comm world_;
  const std::vector<InputField>& cases_;
  std::set<std::string> arrays_;
  Slice times_;
  std::filesystem::path folder_;
  std::filesystem::path partial_folder_;
  std::filesystem::path first_;
  std::map<std::string, std::filesystem::path> partials_;  ///< By suffix.
};

}  // namespace divfree
