#pragma once

#include <map>
#include <optional>
#include <vector>

#include "divfree/check/figures/frame_figures.hpp"
#include "divfree/io/series_reader.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree::mass {

/// The precisions with which an input's field, and those beside it, are stored.
[[nodiscard]] MassPrecisions precisions_of(const InputField& input, const MassInputs& beside);

/// Reads each frame for a MassMeter and a FigureMeter, and exports the field and its residual.
class FrameChecker : public FrameProcessor<CheckedFrame> {
public:
  /// There is one entry for each of the job's inputs. `was_projected` is as in MassCriteria.
  FrameChecker(const std::vector<MassInputs>& inputs, bool was_projected)
      : all_inputs_(inputs), was_projected_(was_projected) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  CheckedFrame process(const FrameContext& context, Frame frame) override;

private:
  [[nodiscard]] DensityFigures measure_density(const FrameReader& field, Frame frame) const;
  [[nodiscard]] FlowMeasurement measure_continuity(Frame frame);
  [[nodiscard]] FlowMeasurement measure_divergence(const Field& flow, Frame frame) const;
  /// Null if there is none.
  [[nodiscard]] const Slab* source_in(Frame frame) const;
  [[nodiscard]] FrameFigures measure_figures(const FrameContext& context, Frame frame);

  const std::vector<MassInputs>& all_inputs_;
  bool was_projected_;
  const MassInputs* inputs_ = nullptr;
  MassPrecisions precisions_;
  const TimeSeries* series_ = nullptr;
  /// These two also hold the frames before and after a batch, which continuity needs.
  std::optional<SeriesReader> density_, flow_;
  std::optional<SeriesReader> source_;
  std::optional<FrameReader> steady_density_;
  /// The rounding of each list of times that has been met, by its address.
  std::map<const double*, double> time_roundings_;
  std::optional<FrameReader> reference_, reference_flow_;
  std::optional<MassMeter> meter_;
  std::optional<FigureMeter> figure_meter_;
};

}  // namespace divfree::mass
