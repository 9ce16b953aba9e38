#pragma once

#include <optional>
#include <string>
#include <vector>

#include "divfree/enforce/values/value_enforcer.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/run/frame_processor.hpp"

namespace divfree::values {

/// What is asked of one input, and where that input lies in its series.
struct InputConditions {
  ValueConditions conditions;
  /// The first and last files of the series.
  const FieldSpec* first = nullptr;
  const FieldSpec* last = nullptr;
  /// The earliest time of the series that is worked on.
  Index first_selected = 0;
};

/// The names of the arrays for ParaView: "field", "field_original" and "correction". They are
/// numbered if there are several scalars.
[[nodiscard]] std::vector<std::string> vtk_arrays(const ValueConditions& conditions);

/// Gives each frame, with the first of its sample, to a ValueEnforcer. A frame that is skipped has
/// no figures.
class FrameEnforcer final : public FrameProcessor<std::optional<ValueFigures>> {
public:
  /// `inputs` has an entry for each input of the run.
  FrameEnforcer(const std::vector<InputConditions>& inputs, bool skips_bad_frames)
      : inputs_(inputs), skips_bad_frames_(skips_bad_frames) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  std::optional<ValueFigures> process(const FrameContext& context, Frame frame) override;

private:
  /// Returns a sample's first frame, with NaN where its values do not count. Returns nothing if
  /// that frame is bad and is to be skipped.
  [[nodiscard]] std::optional<Field> first_frame(Index sample);

  const std::vector<InputConditions>& inputs_;
  bool skips_bad_frames_;
  const InputConditions* current_ = nullptr;
  std::optional<ValueEnforcer> enforcer_;
  /// With initial values, this reads the first frames of the samples in `first_samples_`.
  std::optional<FrameReader> first_;
  Range first_samples_;
  /// Obstacles may move, so a first frame has its own. Both are empty without obstacles.
  std::optional<ObstacleReader> first_obstacles_;
  std::optional<Geometry> first_geometry_;
};

}  // namespace divfree::values
