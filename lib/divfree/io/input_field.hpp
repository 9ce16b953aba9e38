#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "divfree/io/time_series.hpp"

namespace divfree {

/// One field that a run works on: one group of one input file, or one step of a series in it.
struct InputField {
  FieldSpec spec;
  /// The frames that the user asked for.
  Frames selected;
  /// The place of its file in the series of input files.
  std::size_t file_index = 0;
  /// The fields of the whole run as first described, whether or not they have selected frames.
  std::shared_ptr<const std::vector<FieldSpec>> all_specs;
  /// Those of its own group.
  std::shared_ptr<TimeSeries> series;
  /// The values at each point that are read with the field and far outnumber its own, as the layers
  /// of air do a surface pressure. They make its batches smaller.
  double values_beside = 0;
};

/// One frame of a run.
struct FrameId {
  std::size_t input_index = 0;  ///< The place of its field among the run's inputs.
  Frame frame;
};

/// Names a frame by as much as it takes, such as "sample 2, frame 5". The name of a run's only
/// frame is empty.
[[nodiscard]] std::string frame_label(const std::vector<InputField>& inputs, const FrameId& id);

/// Appends every file that a field's values come from.
void add_files(std::vector<std::filesystem::path>& files, const StoredField& field);

}  // namespace divfree
