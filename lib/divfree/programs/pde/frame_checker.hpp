#pragma once

#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "divfree/check/pde/frame_meter.hpp"
#include "divfree/io/series_reader.hpp"
#include "divfree/programs/pde/inputs.hpp"
#include "divfree/run/frame_processor.hpp"

namespace divfree::pde {

// These let the frame loop pack the figures.
inline auto members_of(ResidualSizes& s) {
  return std::tie(s.coverage, s.residual, s.largest, s.floor, s.limit, s.noise, s.terms,
                  s.transport, s.waves, s.change, s.drive, s.jolt_change, s.jolt_drive, s.mean_rate,
                  s.deviation_rate, s.deviation, s.power, s.speed_squared, s.along_terms,
                  s.inner_residual, s.inner_floor, s.slopes);
}
inline auto members_of(FrameFigures& f) {
  return std::tie(f.bad_values, f.step, f.lengths, f.blank_region, f.components, f.residuals);
}

/// The names of the arrays for ParaView: the components, and then each equation's residual and
/// floor.
[[nodiscard]] std::vector<std::string> vtk_arrays(const Problem& problem);

/// Reads each frame with its neighbours in time, and has a FrameMeter measure it.
class FrameChecker final : public FrameProcessor<FrameFigures> {
public:
  /// `companions` has an entry for each input.
  FrameChecker(const Problem& problem, const std::vector<Companions>& companions)
      : problem_(problem), companions_(companions) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  FrameFigures process(const FrameContext& context, Frame frame) override;

private:
  const Problem& problem_;
  const std::vector<Companions>& companions_;
  std::optional<SeriesReader> field_, mask_, solid_;
  std::optional<FrameReader> reference_;
  std::deque<FrameReader> forcings_;
  Storage storage_;
  std::optional<FrameMeter> meter_;
  Index series_length_ = 0;
  /// The times with which the meter has measured its latest frame.
  const double* meter_times_ = nullptr;
};

}  // namespace divfree::pde
