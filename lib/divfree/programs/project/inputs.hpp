#pragma once

#include "divfree/io/series_reader.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/programs/project/task.hpp"

namespace divfree::project {

/// The readers of a task, and what they give for each frame. All that reads values is collective.
class Inputs {
public:
  Inputs(const Comm& comm, const InputField& input, const Task& task,
         const ProjectOptions& options);

  void load(const Frames& batch);

  [[nodiscard]] FixedValues fixed_values(Frame frame) const;
  /// Null where the task has none.
  [[nodiscard]] const Slab* density(Frame frame) const;
  [[nodiscard]] const Slab* weight(Frame frame) const {
    return weight_ ? (*weight_)[frame].data() : nullptr;
  }

  /// The divergence that is asked for, s − ∂ρ/∂t, at the nodes or cells.
  struct Divergence {
    Slab values;
    double uncertainty = 0;
  };
  /// `counts` says which nodes or cells matter.
  [[nodiscard]] std::optional<Divergence> divergence(
      Frame frame, const std::function<bool(Index)>& counts) const;
  /// Names a density, weight or source that cannot be used, if there is one.
  [[nodiscard]] std::optional<std::string> find_bad_scalar(
      Frame frame, const std::function<bool(Index)>& counts) const;

  std::optional<FrameReader> reference;

private:
  /// Whether a node or cell is fluid in a neighbouring frame.
  [[nodiscard]] std::function<bool(Index)> fluid_in(Frame frame) const;
  void add_density_rate(Frame frame, Divergence& sum) const;

  Comm comm_;
  const FieldSpec& spec_;
  const Task& task_;
  std::vector<const FieldSpec*> series_;
  bool balance_;
  std::optional<FrameReader> boundary_;
  std::optional<SeriesReader> density_, mask_, solid_;
  std::optional<FrameReader> source_;
  std::optional<FrameReader> weight_;
};

}  // namespace divfree::project
