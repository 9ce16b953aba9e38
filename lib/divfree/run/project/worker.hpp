#pragma once

#include "divfree/run/outputs.hpp"
#include "divfree/run/project/figures.hpp"
#include "divfree/run/project/inputs.hpp"
#include "divfree/run/project/setup.hpp"

namespace divfree::project {

/// The arrays that a run can export.
[[nodiscard]] std::vector<std::string> vtk_arrays(const ProjectOptions& options);

/// Projects a reference into `scratch`, balancing it if need be. Collective.
[[nodiscard]] Moved move_reference(Projector& projector, const Field& reference, Field& scratch,
                                   FixedValues fixed, const Source* source = nullptr);

/// Projects cases one after another.
class Worker {
public:
  Worker(const RankGroups& groups, const ProjectOptions& options, const std::vector<Case>& cases,
         Outputs& outputs);

  /// `fields` are the case's results: the field, then λ if it is saved. Collective.
  void run(std::size_t index, const Task& task, const std::vector<ResultField>& fields,
           Progress& progress);

  [[nodiscard]] Figures& figures() { return figures_; }

private:
  /// One frame's data.
  struct Problem {
    const Field& u;
    const Field* reference;
    FixedValues fixed;
    std::optional<Inputs::Divergence> divergence;
    bool density_changes;
  };

  void process(std::size_t index, Frame frame, const Task& task, Inputs& inputs,
               std::vector<FrameWriter>& writers);
  [[nodiscard]] FrameRecord project(const Problem& problem, const ResultField& stored, Field& v);
  [[nodiscard]] double second_opinion(const Problem& problem, const Field& field,
                                      const std::vector<double>& speeds);
  void export_frame(const std::filesystem::path& stem, const Problem& problem, const Field& v);

  const RankGroups& groups_;
  const ProjectOptions& options_;
  const std::vector<Case>& cases_;
  Outputs& outputs_;
  Setup setup_;
  Figures figures_;
};

}  // namespace divfree::project
