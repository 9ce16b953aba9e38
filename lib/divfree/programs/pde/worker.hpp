#pragma once

#include "divfree/io/series_reader.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/pde/figures.hpp"

namespace divfree::pde {

/// The components, then the residual and the floor of each equation.
[[nodiscard]] std::vector<std::string> vtk_arrays(const Problem& problem);

/// Measures each frame.
class Worker final : public FrameProcessor<Figures> {
public:
  /// There is a reference for each input, or none.
  Worker(const Problem& problem, const std::vector<StoredField>& references)
      : problem_(problem), references_(references) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  Figures process(const FrameContext& context, Frame frame) override;

private:
  /// A component's values, with NaN where they do not count or are not finite.
  [[nodiscard]] Slab counted(const FrameContext& context, Frame frame, int component) const;
  [[nodiscard]] History history(const FrameContext& context, Frame frame, int component,
                                Extent& extent) const;
  void compare(const FrameContext& context, Frame frame, int component, const History& history,
               ComponentFigures& figures) const;
  [[nodiscard]] std::vector<Residual> residuals(const FrameContext& context,
                                                const std::vector<History>& histories,
                                                const Figures& figures) const;

  const Problem& problem_;
  const std::vector<StoredField>& references_;
  std::optional<SeriesReader> field_, mask_, solid_;
  std::optional<FrameReader> reference_;
  std::unique_ptr<Differences> differences_;
  std::vector<Point> positions_;
  std::optional<Slab> edge_;          ///< Of the mask, if values are prescribed there.
  std::optional<Peak> blank_region_;  ///< Found in the first frame of each geometry.
  std::vector<double> times_;
  Index sample_ = 0;  ///< Whose times those are.
};

}  // namespace divfree::pde
