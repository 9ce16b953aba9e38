#pragma once

#include "divfree/arrays/totals.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/check/verdict.hpp"
#include "divfree/io/series_reader.hpp"
#include "divfree/programs/mass/task.hpp"

namespace divfree::mass {

/// What one frame shows.
struct Figures {
  Totals density, reference;
  double rounding = 0;  ///< The most that storing the density can have changed its total.
  double volume = 0;
  double region = 0;  ///< A checksum of which points count.
  double negatives = 0;
  Peak most_negative;

  /// The mass in the control volumes that have a balance, and its net outflow.
  double balanced_mass = 0;
  double outflow = 0;
  double outflow_error = 0;
  double gross_outflow = 0;  ///< Whichever its direction.
  double quadrature_error = 0;
  /// Of the continuity equation, or of the divergence if there is no density.
  Measured residual;
  double size = 0;    ///< Of the terms, which that is relative to.
  double travel = 0;  ///< In length scales of the density's pattern, between frames.
  double has_residual = 0;
  Peak divergence;
  Reach reach;
};

using Row = FrameRow<Figures>;

/// The rows of each group and sample, in the order of time.
[[nodiscard]] std::vector<std::vector<const Row*>> by_sample(const Job& job,
                                                             const std::vector<Row>& rows);

/// Whether a mask or solid moves during a sample that has a flow.
[[nodiscard]] bool region_moves(const std::vector<const Row*>& sample);

/// Measures from the stored values alone.
class Measure : public FrameProcessor<Figures> {
public:
  /// `is_local` also asks for the residual at each point.
  Measure(const std::vector<Task>& tasks, bool is_local) : tasks_(tasks), is_local_(is_local) {}

  void begin_input(const FrameContext& context) override;
  void load(const Frames& batch) override;
  void prepare(const FrameContext& context) override;
  Figures process(const FrameContext& context, Frame frame) override;

private:
  void measure_density(const FrameContext& context, Frame frame, Figures& figures) const;
  [[nodiscard]] const Slab& density(Frame frame) const { return density_->holder(frame)[frame][0]; }
  [[nodiscard]] Field flux(Frame frame) const;
  /// Each returns the residual of every control volume.
  Slab measure_divergence(const Field& velocity, double precision, Figures& figures) const;
  Slab measure_continuity(const FrameContext& context, Frame frame, const FluxMeter::Terms& terms,
                          Figures& figures) const;

  const std::vector<Task>& tasks_;
  bool is_local_;
  const Task* task_ = nullptr;
  std::vector<const FieldSpec*> series_;
  std::optional<SeriesReader> density_, flow_;
  std::optional<FrameReader> reference_;
  std::unique_ptr<FluxMeter> meter_;
  std::optional<Integrator> integrate_;
  double volume_ = 0;
  double region_ = 0;
  Reach reach_;
};

}  // namespace divfree::mass
