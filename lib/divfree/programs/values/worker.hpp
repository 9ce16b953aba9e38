#pragma once

#include "divfree/enforce/values/value_enforcer.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/values/task.hpp"

namespace divfree::values {

inline constexpr std::array<const char*, 4> condition_names{"initial", "symmetry", "boundary",
                                                            "periodic"};

struct Figures {
  /// In the order of `condition_names`.
  std::array<Departure, 4> before, after;
  double rounding;        ///< The largest departure that the stored type explains.
  double distance, norm;  ///< ‖v − u‖ and ‖u‖
  double largest_change;
  bool lacks_start;  ///< Whether the first frame is bad, so that --initial could not act.
};

/// "field", "field_original" and "correction"; numbered where there are several scalars.
[[nodiscard]] std::vector<std::string> vtk_arrays(const FieldSpec& spec, const Task& task);

class Worker : public FrameProcessor<std::optional<Figures>> {
public:
  Worker(const ValuesOptions& options, const std::vector<Task>& tasks)
      : options_(options), tasks_(tasks) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  std::optional<Figures> process(const FrameContext& context, Frame frame) override;

private:
  /// How much of the correction at the first time reaches a frame.
  [[nodiscard]] double initial_weight(Frame frame) const;
  /// The input at the first time, with NaN where it does not count. Nothing if it is to be skipped.
  [[nodiscard]] std::optional<Field> first_frame(Index sample);
  void measure_change(const Field& u, const Field& v, double scale, Figures& figures) const;

  const ValuesOptions& options_;
  const std::vector<Task>& tasks_;
  const Task* task_ = nullptr;
  const FieldSpec* spec_ = nullptr;
  std::optional<ValueEnforcer> enforcer_;
  Field volumes_;  ///< Of each value; NaN where it does not count.
  std::optional<FrameReader> first_;
  std::optional<ObstacleReader> first_obstacles_;
  Range first_samples_;
};

}  // namespace divfree::values
