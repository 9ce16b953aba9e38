#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/check/projection_meter.hpp"
#include "divfree/programs/project/readers.hpp"
#include "divfree/run/frame_processor.hpp"

namespace divfree::project {

/// The names of the arrays that a run can export.
[[nodiscard]] std::vector<std::string> vtk_arrays(const ProjectOptions& options);

/// Projects frames, and has no figures for those that it skips. An input's results are the field,
/// and then λ if that is saved.
class ProjectFrames final : public FrameProcessor<std::optional<ProjectionFigures>> {
public:
  /// There are ProjectInputs for each of the job's inputs. Both arguments must outlive this.
  ProjectFrames(const ProjectOptions& options, const std::vector<ProjectInputs>& inputs,
                bool keeps_multiplier);

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override { readers_->load(batch); }
  void prepare(const FrameContext& context) override;
  std::optional<ProjectionFigures> process(const FrameContext& context, Frame frame) override;

private:
  /// What can be done with a frame, given which of its values are finite.
  struct Usable {
    bool input = true;
    bool reference = true;
  };
  /// @throws Error if something is not usable, and such frames may not be skipped.
  [[nodiscard]] Usable check_values(const FrameContext& context, Frame frame) const;
  [[nodiscard]] std::vector<ExportArray> export_arrays(const Field& u, const Field& v,
                                                       const Field* reference);

  const ProjectOptions& options_;
  const std::vector<ProjectInputs>& inputs_;
  bool keeps_multiplier_;
  std::optional<CompanionReaders> readers_;
  std::optional<CheckedProjector> projector_;
  std::optional<ProjectionMeter> meter_;
  std::shared_ptr<const PointView> view_;
};

}  // namespace divfree::project
