#pragma once

#include "divfree/check/independent_divergence.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/programs/project/figures.hpp"
#include "divfree/programs/project/inputs.hpp"

namespace divfree::project {

/// The arrays that a run can export.
[[nodiscard]] std::vector<std::string> vtk_arrays(const ProjectOptions& options);

/// Projects a reference into `scratch`, balancing it if need be. Collective.
[[nodiscard]] FieldDifference move_reference(Projector& projector,
                                             const FieldComparison& comparison,
                                             const Field& reference, Field& scratch,
                                             FixedValues fixed, const Source* source = nullptr);

/// Projects frames. Its set-up is made again only when the geometry or the medium changes.
/// An input's results are the field, and then λ if it is saved.
class Worker : public FrameProcessor<std::optional<FrameRecord>> {
public:
  Worker(const ProjectOptions& options, const std::vector<Task>& tasks, bool keeps_multiplier);

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override { inputs_->load(batch); }
  void prepare(const FrameContext& context) override;
  std::optional<FrameRecord> process(const FrameContext& context, Frame frame) override;

private:
  /// One frame's data.
  struct Problem {
    const Field& u;
    const Field* reference;
    FixedValues fixed;
    std::optional<Inputs::Divergence> divergence;
    bool density_changes;
  };

  void use_medium(const Slab* density, const Slab* weight);
  [[nodiscard]] FrameRecord project(const Problem& problem, const ResultField& stored, Field& v,
                                    Seconds& seconds);
  [[nodiscard]] double independent_divergence(const Problem& problem, const Field& field,
                                              const std::vector<double>& component_scales);
  [[nodiscard]] std::vector<ExportArray> export_arrays(const Problem& problem,
                                                       const Field& v) const;

  const ProjectOptions& options_;
  const std::vector<Task>& tasks_;
  ProjectorOptions projector_options_;
  std::optional<Inputs> inputs_;
  std::optional<Slab> density_, weight_;
  std::shared_ptr<Constraint> constraint_;
  std::optional<Projector> projector_;
  std::unique_ptr<IndependentDivergence> opinion_;
  std::unique_ptr<FieldComparison> comparison_;
  Reach reach_;
  std::shared_ptr<const PointView> view_;
};

}  // namespace divfree::project
