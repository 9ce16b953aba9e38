#pragma once

#include "divfree/check/second_opinion.hpp"
#include "divfree/io/vtk/grid_export.hpp"
#include "divfree/run/outputs.hpp"
#include "divfree/run/project/figures.hpp"

namespace divfree::project {

/// The arrays that a run can export.
[[nodiscard]] std::vector<std::string> vtk_arrays(const ProjectOptions& options);

/// Projects cases one after another, and keeps its set-up while their geometry stays the same.
class Worker {
public:
  Worker(const RankGroups& groups, const ProjectOptions& options, const std::vector<Case>& cases,
         Outputs& outputs);

  /// `fields` are the case's results: the field, then λ if it is saved. Collective.
  void run(std::size_t index, const Task& task, const std::vector<ResultField>& fields,
           Progress& progress);

  [[nodiscard]] Figures& figures() { return figures_; }

private:
  struct Tools {
    Tools(const Domain& domain, Scheme scheme, const ProjectorOptions& options);
    Domain domain;
    Projector projector;
    SecondOpinion second_opinion;
    std::unique_ptr<PointView> view;
    std::optional<GridExport> vtk;
  };

  void prepare(const Case& one, const Task& task, const ResultField& result);
  [[nodiscard]] FrameRecord project(Frame frame, const TaskInputs& inputs, const Field* reference,
                                    FrameWriter& writer);
  void export_frame(const std::filesystem::path& stem, const Field& u, const Field& v,
                    const Field* reference);
  void process(std::size_t index, Frame frame, const TaskInputs& inputs,
               std::vector<FrameWriter>& writers);

  const RankGroups& groups_;
  const ProjectOptions& options_;
  const std::vector<Case>& cases_;
  Outputs& outputs_;
  std::optional<Tools> tools_;
  Figures figures_;
};

}  // namespace divfree::project
