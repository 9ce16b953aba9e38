#pragma once

#include "divfree/io/frame_reader.hpp"
#include "divfree/programs/polar/figures.hpp"
#include "divfree/run/frame_loop.hpp"
#include "divfree/run/outputs.hpp"

namespace divfree::polar {

/// One rank's work on one track, whose results are open. It never communicates.
class Worker {
public:
  Worker(const PolarOptions& options, const Inputs& inputs, std::size_t track,
         const OutputPlan& plan, Outputs& outputs, Seconds& seconds);

  /// Reads, corrects and writes these samples, and appends their figures.
  void run(Range samples, std::vector<Figures>& rows);

  /// The arrays of the export.
  [[nodiscard]] static std::vector<std::string> vtk_arrays(bool has_positions);

private:
  /// The track in one file.
  struct Part {
    const InputField& input;
    FrameReader reader;
    FrameWriter position, velocity;
  };
  struct Trajectory {
    std::vector<double> times, radii;
    std::vector<Point> positions;
  };
  [[nodiscard]] Trajectory take(Index sample) const;
  [[nodiscard]] Orbit correct(Index sample, const Trajectory& given) const;
  void put(Index sample, const Motion& motion);
  void export_line(Index sample, const Trajectory& given, const Motion& motion) const;
  [[nodiscard]] Figures process(Index sample);

  const PolarOptions& options_;
  const Track& track_;
  std::size_t index_;
  PolarSettings settings_;
  const VtkSeries* vtk_;
  Seconds& seconds_;
  std::vector<Part> parts_;
};

}  // namespace divfree::polar
