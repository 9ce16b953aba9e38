#pragma once

#include <span>
#include <string>
#include <vector>

#include "divfree/io/frame_reader.hpp"
#include "divfree/programs/polar/inputs.hpp"

namespace divfree::polar {

/// The names of the arrays that can be exported for ParaView.
[[nodiscard]] std::vector<std::string> vtk_arrays(bool has_positions);

/// Reads, corrects and writes one rank's trajectories, and returns their OrbitFigures. It never
/// communicates.
class OrbitWorker final : public BatchWorker {
public:
  /// `results` has the position and the velocity for each input.
  OrbitWorker(const PolarOptions& options, const Trajectories& trajectories,
              std::span<const std::vector<ResultField>> results, const LoopSetup& loop);

  void load(const Batch& batch) override;
  [[nodiscard]] PackedFigures process(const FrameId& id) override;
  void write() override;

private:
  /// The part of the current series that is in one file.
  struct Part {
    const InputField& input;
    FrameReader reader;
    FrameWriter position, velocity;
  };
  /// One sample as it was given. It has either radii or positions.
  struct Trajectory {
    std::vector<double> times, radii;
    std::vector<Point> positions;
  };

  void open(const Series& series);
  /// Joins a loaded sample's parts.
  [[nodiscard]] Trajectory join_parts(Index sample) const;
  [[nodiscard]] Orbit correct(Frame frame, const Trajectory& given) const;
  /// Gives each part's writers their stretch of the motion.
  void split_into_parts(Index sample, const Motion& motion);
  void export_line(const FrameId& id, const Trajectory& given, const Motion& motion) const;

  const PolarOptions& options_;
  const Trajectories& trajectories_;
  std::span<const std::vector<ResultField>> results_;
  const LoopSetup& loop_;
  const Series* series_ = nullptr;
  std::vector<Part> parts_;
};

}  // namespace divfree::polar
