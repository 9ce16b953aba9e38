#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "divfree/base/option_text.hpp"
#include "divfree/io/input_field.hpp"
#include "divfree/io/results/export_choice.hpp"
#include "divfree/io/results/pending_outputs.hpp"

namespace divfree {

/// What the user wants exported for ParaView.
struct VtkRequest {
  std::string path;
  ExportChoice arrays;
  /// A slice of times, as the user wrote it. If empty, it means all.
  std::string wanted_frames;
  Index stride = 1;
  bool overwrite = false;
  /// The files that the run reads, which must outlast it.
  std::vector<std::filesystem::path> files_read;
};

/// Names the files of an export. The frames go into the folder FILE_vtk. They are listed in a
/// collection FILE.pvd, or in one such for each group and sample.
class VtkSeries {
public:
  /// Reserves the names. Collective.
  VtkSeries(Comm world, const VtkRequest& request, const std::vector<InputField>& inputs,
            PendingOutputs& outputs);

  [[nodiscard]] const ExportChoice& arrays() const { return arrays_; }
  [[nodiscard]] bool wants(const std::string& array) const { return arrays_.wants(array); }
  [[nodiscard]] bool wants(Frame frame) const { return times_.contains(frame.time); }
  [[nodiscard]] Index stride() const { return stride_; }
  /// Where a frame goes, without its extension.
  [[nodiscard]] std::filesystem::path stem(const FrameId& id) const;

  /// Removes the files of the frames that are not done. An interrupted run may have cut them short,
  /// and another number of ranks would not write the same names again. Collective.
  void keep_only(const std::function<bool(const FrameId&)>& is_done) const;
  /// Lists the frames that were written in the .pvd files. Collective.
  void finish() const;
  /// Removes those files of an earlier export that this one will not replace. Collective.
  void remove_earlier_export() const;

  [[nodiscard]] const std::filesystem::path& first_collection() const { return first_; }
  [[nodiscard]] Index collections() const { return std::ssize(partials_); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::filesystem::path& partial_folder() const { return partial_folder_; }

private:
  /// The part of a file name that tells groups and samples apart.
  [[nodiscard]] std::string suffix(std::size_t index, Index sample) const;
  void require_no_input_replaced(const std::vector<std::filesystem::path>& files_read) const;

  Comm world_;
  const std::vector<InputField>& inputs_;
  ExportChoice arrays_;
  Slice times_;
  Index stride_;
  bool overwrites_;
  std::filesystem::path base_;  ///< The name of the export, without .pvd.
  std::filesystem::path folder_;
  std::filesystem::path partial_folder_;
  std::filesystem::path first_;
  std::map<std::string, std::filesystem::path> partials_;  ///< The collections, by their suffixes.
};

}  // namespace divfree
