#pragma once

#include <iosfwd>

#include "divfree/base/error.hpp"
#include "divfree/check/counted_values.hpp"
#include "divfree/geometry/geometry.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/run/frame_log.hpp"
#include "divfree/run/frame_loop.hpp"
#include "divfree/run/outputs.hpp"

namespace divfree {

/// What one group of ranks has at hand while it works on a case.
struct FrameContext {
  const Comm& comm;
  std::size_t index;  ///< Of the case.
  const InputField& input;
  const Geometry& geometry;
  const FrameReader& field;
  /// One for each of the case's results.
  std::span<FrameWriter> writers;
  /// Writes those of the arrays that the user wants, if the frame is wanted. Collective.
  std::function<void(Frame frame, std::vector<ExportArray> arrays)> export_frame;
  /// A pass whose arrays lie on other points than the input's may replace it in `prepare`.
  std::unique_ptr<Export>& exporter;
  Seconds& seconds;
};

/// One program's work on each frame. Every function is collective over the group.
class FrameProcessor {
public:
  FrameProcessor() = default;
  FrameProcessor(const FrameProcessor&) = delete;
  FrameProcessor& operator=(const FrameProcessor&) = delete;
  virtual ~FrameProcessor() = default;

  /// Opens whatever else the case needs.
  virtual void begin_case(const FrameContext& /*context*/) {}
  virtual void load(const Frames& /*batch*/) {}
  /// Comes before the first frame, and whenever the geometry has changed.
  virtual void prepare(const FrameContext& /*context*/) {}
  /// Returns the frame's figures. An Error from here gets the frame's name put before it.
  virtual std::vector<double> process(const FrameContext& context, Frame frame) = 0;
  /// Any names that rank 0 learns from a case's frames, which a resumed run cannot. Not collective.
  virtual std::vector<std::string>* labels(std::size_t /*index*/) { return nullptr; }
};

/// A program's run, from its options to its outputs. Every function is collective.
///
/// The steps are: construct, `describe`, `start`, `run` each pass, fill the report, and `finish`.
class Job {
public:
  /// Rank 0 prints to `out`.
  Job(const Comm& world, CommonOptions options, const std::string& program, std::ostream& out);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] const CommonOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<InputField>& cases() const { return cases_; }
  [[nodiscard]] const RankGroups& groups() const { return groups_; }
  [[nodiscard]] Report& report() { return report_; }
  /// Null without --vtk.
  [[nodiscard]] const VtkSeries* vtk() const { return outputs_->vtk(); }

  /// Lets the program look at each case, and add facts to it. Work must not communicate.
  void describe(const std::function<void(InputField&)>& work);

  /// The arrays that a program keeps, in float64 values for each point of a frame.
  struct Needs {
    double for_each_frame = 0;  ///< Of a batch, besides the input's own.
    double once = 0;
    /// Whether every rank also builds a scheme's operators for the whole length of each axis.
    bool has_axis_operators = false;
  };
  /// Checks the memory, reserves the outputs and prints how the input was read. Returns false if
  /// that was all: in a dry run, or in resuming a run that lacked only its outputs' names.
  [[nodiscard]] bool start(OutputPlan plan, const std::function<Needs(std::size_t index)>& needs);

  /// Runs a pass over the selected frames, with the results open for it. Every rank gets the rows,
  /// in the order of the input.
  std::vector<FrameRow> run(FrameProcessor& pass);
  /// The same for a pass that only measures, over the frames that `select` picks of each case.
  std::vector<FrameRow> measure(FrameProcessor& pass,
                                const std::function<Frames(const InputField&)>& select);

  /// Sets the columns that say which frame each row is of.
  void report_frames(const std::vector<FrameRow>& rows);
  /// Names a row's frame; empty if there is only one.
  [[nodiscard]] std::string label(const FrameRow& row) const {
    return frame_label(cases_, row.index, row.frame);
  }

  /// Adds the times and the advice, gives the outputs their names and prints the rest of the
  /// report. Without `keeps_results`, only the report is kept.
  ExitCode finish(ExitCode code, bool keeps_results = true);
  /// The same, keeping the results unless the largest change on any rank is over --max-change.
  ExitCode finish_within(std::optional<double> max_change, double largest_change);

private:
  std::vector<FrameRow> loop(FrameProcessor& pass,
                             const std::function<Frames(const InputField&)>& select, bool writes);
  void run_case(FrameProcessor& pass, std::size_t index, const Frames& frames, bool writes,
                Progress& progress, FrameLog& log);
  void make_exporter(std::size_t index);
  void checkpoint(FrameProcessor& pass, FrameLog& log);
  [[nodiscard]] double bytes_per_rank(const Grouping& groups,
                                      const std::function<Needs(std::size_t)>& needs) const;
  void print();

  Comm world_;
  CommonOptions options_;
  std::ostream& out_;
  Stopwatch clock_;
  Report report_;
  std::vector<InputField> cases_;
  RankGroups groups_;
  std::vector<std::string> advice_;
  OutputPlan plan_;
  std::optional<Outputs> outputs_;
  std::optional<Geometry> geometry_;
  bool is_prepared_ = false;  ///< Whether the processor has seen that geometry.
  std::unique_ptr<Export> exporter_;
  Seconds seconds_;
  std::set<std::size_t> labelled_;  ///< The cases whose labels are in the journal.
};

}  // namespace divfree
