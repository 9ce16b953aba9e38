#pragma once

#include <map>
#include <optional>

#include "divfree/base/stopwatch.hpp"
#include "divfree/io/results/result_file.hpp"
#include "divfree/run/journal.hpp"
#include "divfree/run/vtk_series.hpp"

namespace divfree {

/// What a program wants written.
struct OutputPlan {
  /// The fields of each case.
  std::vector<std::vector<ResultField>> fields;
  /// The program's own settings, for /divfree.
  std::map<std::string, std::string> record;
  std::vector<std::string> vtk_arrays;
  /// Files that are read besides those of the cases.
  std::vector<std::filesystem::path> other_inputs;
};

/// Everything that a run writes: a result for each input file, the export and the reports.
/// Nothing has its name until `commit`. Every function is collective.
class Outputs {
public:
  /// Claims all names, so that a bad one is found before any work, and before any is touched.
  Outputs(const Comm& world, const CommonOptions& options, const std::vector<InputField>& cases,
          const OutputPlan& plan);

  /// Cases are taken in order. Writers attach after `begin_case`, and die before `end_case`.
  /// `has_frames` says that an interrupted run wrote some of this case's input.
  void begin_case(std::size_t index, bool has_frames = false);
  void attach(std::size_t index, FrameWriter& writer);
  void end_case(std::size_t index);

  /// What an interrupted run finished, with --resume.
  [[nodiscard]] const Checkpoint& resumed() const { return resumed_; }
  void begin_journal();
  /// Whether enough time has passed that a checkpoint would cost a small part of it.
  [[nodiscard]] bool is_checkpoint_due() const;
  /// Puts the results on disk, and then notes in the journal that they hold rank 0's `progress`.
  void checkpoint(Checkpoint progress);

  /// Null without --vtk.
  [[nodiscard]] const VtkSeries* vtk() const { return vtk_ ? &*vtk_ : nullptr; }

  /// Adds the names to the report, and gives everything its name. Only rank 0's report counts.
  void commit(Report& report);
  /// Does what is left of the `commit` of an interrupted run that was finished.
  void complete_commit() { pending_.commit(); }
  /// Keeps the report alone.
  void commit_report(const Report& report);
  /// Not collective.
  void discard() noexcept { pending_.discard(); }

private:
  void reserve_results(const OutputPlan& plan);
  void find_journal(const OutputPlan& plan);
  [[nodiscard]] bool is_intact(const Checkpoint& progress) const;
  void write_report(const Report& report);

  Comm world_;
  const CommonOptions& options_;
  const std::vector<InputField>& cases_;
  PendingOutputs pending_;
  /// By the place in the series, and then by the input file.
  std::map<std::size_t, std::map<std::filesystem::path, ResultFile>> results_;
  std::vector<std::string> result_names_;
  std::filesystem::path journal_;
  RunIdentity run_;
  Checkpoint resumed_;
  /// The inputs whose results have been written to, or closed, since the last checkpoint.
  std::set<std::size_t> touched_, closed_;
  Stopwatch since_checkpoint_;
  double checkpoint_interval_ = 1;
  std::optional<VtkSeries> vtk_;
  std::filesystem::path partial_report_, partial_csv_, partial_plot_;
  bool has_fields_ = false;
};

}  // namespace divfree
