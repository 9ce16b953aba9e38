#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/inputs.hpp"
#include "divfree/programs/common/memory.hpp"
#include "divfree/programs/common/outputs.hpp"
#include "divfree/run/field_pass.hpp"

namespace divfree {

/// What the shared steps of a run need to know about a program.
struct ProgramTraits {
  /// The name goes into the report, the result's record and suggested commands. The shared steps
  /// never branch on it.
  std::string name;
  /// A checker writes no result, so a command that is suggested for it has no -o.
  bool writes_result = true;
  /// Whether the input should be nearly free of divergence. If so, a reading of the file is
  /// refused when another gives a far smaller divergence, and the message offers --force.
  bool expects_solenoidal = false;
  /// What the report calls the things that the loop works on.
  std::string frames_noun = "frames";
};

/// Takes a program through the steps that all programs share. Functions that are not accessors are
/// collective, unless they say not.
///
/// A program constructs a Job, adds what it knows of the inputs with `describe`, calls `start`,
/// `run`s its FrameProcessor, turns the rows into lines of the report, and calls `finish`.
class Job {
public:
  /// Finds the fields that the options name, and surveys their values. Rank 0 prints to `out`.
  Job(const Comm& world, CommonOptions options, ProgramTraits program, std::ostream& out);
  /// For a program that finds its own inputs, because they are not fields in space.
  Job(const Comm& world, CommonOptions options, ProgramTraits program,
      std::vector<InputField> inputs, std::ostream& out);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] const CommonOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<InputField>& inputs() const { return inputs_; }
  [[nodiscard]] Report& report() { return report_; }
  /// Null without --vtk. It is known only after `start`.
  [[nodiscard]] const VtkSeries* vtk() const { return outputs_->vtk(); }
  /// Names a frame, or the frame of a row. The name of a run's only frame is empty.
  [[nodiscard]] std::string label(const FrameId& id) const { return frame_label(inputs_, id); }

  /// Lets the program look at each input, and add facts to it. The work must not communicate.
  void describe(const std::function<void(InputField&)>& work);

  /// Checks the memory, reserves the outputs and prints how the input was read. Returns false if
  /// that was all: in a dry run, or in resuming a run that lacked only its outputs' names.
  [[nodiscard]] bool start(OutputPlan plan, const NeedsOfInput& needs);
  /// The same for a program whose inputs are not fields, and that estimates its own memory.
  /// `report_settings` adds its lines after those on how the input was read.
  [[nodiscard]] bool start(OutputPlan plan, double array_bytes,
                           const std::function<void()>& report_settings);

  /// Runs a processor over the selected frames, with the results open for it. Every rank gets all
  /// rows, in the order of the input.
  template <class Figures>
  [[nodiscard]] std::vector<FrameRow<Figures>> run(FrameProcessor<Figures>& processor) {
    return unpack_rows<Figures>(run_with_outputs([&](const LoopSetup& setup) {
      return run_field_pass(setup, processor, &InputField::selected, plan_.fields);
    }));
  }
  /// The same for a pass that writes nothing, over the frames that `select` picks of each input.
  template <class Figures>
  [[nodiscard]] std::vector<FrameRow<Figures>> measure(FrameProcessor<Figures>& processor,
                                                       const FrameSelection& select) {
    return unpack_rows<Figures>(
        run_field_pass({groups_, inputs_, seconds_}, processor, select, {}).rows);
  }
  /// Runs any frame loop with the job's outputs, and reports how much of it was resumed.
  [[nodiscard]] std::vector<PackedRow> run_with_outputs(
      const std::function<LoopOutcome(const LoopSetup&)>& loop);

  /// Sets the report's columns that say which frame each row is of. Not collective.
  template <class Figures>
  void report_frames(const std::vector<FrameRow<Figures>>& rows) {
    report_frames(std::vector<FrameId>(rows.begin(), rows.end()));
  }
  void report_frames(const std::vector<FrameId>& frames);

  /// Adds the times and the advice, gives the outputs their names and prints the rest of the
  /// report. Without `keeps_results`, only the report is kept.
  ExitCode finish(ExitCode code, bool keeps_results = true);
  /// The same, keeping the results unless the largest change on any rank is over --max-change.
  ExitCode finish_within(std::optional<double> max_change, double largest_change);

private:
  /// The ranks that the job is for. A dry run may plan for more than it has.
  [[nodiscard]] int planned_ranks() const;
  [[nodiscard]] ExportChoice choose_export(const OutputPlan& plan);
  [[nodiscard]] bool start(OutputPlan plan, const ExportChoice& exported, double array_bytes,
                           const std::function<void()>& report_settings);
  void print();

  Comm world_;
  CommonOptions options_;
  ProgramTraits program_;
  std::ostream& out_;
  Stopwatch since_construction_;
  Report report_;
  std::vector<InputField> inputs_;
  RankGroups groups_;
  std::vector<std::string> advice_;
  OutputPlan plan_;
  std::optional<Outputs> outputs_;
  Seconds seconds_;
};

}  // namespace divfree
