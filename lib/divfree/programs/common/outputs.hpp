#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "divfree/io/report/report.hpp"
#include "divfree/programs/common/options.hpp"
#include "divfree/run/checkpoints.hpp"

namespace divfree {

/// What a program wants written.
struct OutputPlan {
  /// The fields of the result, for each input.
  std::vector<std::vector<ResultField>> fields;
  /// The program's own settings, for the result's /divfree.
  std::map<std::string, std::string> record;
  /// The names of the arrays that it can export for ParaView.
  std::vector<std::string> vtk_arrays;
  /// Whether they lie on the input's points, so that its other arrays can be shown with them.
  bool exports_on_input_points = true;
  /// The files that it reads besides those of the inputs. They must not be overwritten.
  std::vector<std::filesystem::path> other_inputs;
};

/// Everything that the options ask a run to write: the results with their journal, the export and
/// the reports. Nothing has its name until `commit`. Functions that are not accessors are
/// collective, unless they say not.
class Outputs {
public:
  /// Claims all names, so that a bad one is found before any work is done or any file is touched.
  /// With --resume, takes over what an interrupted run left.
  Outputs(const Comm& world, const CommonOptions& options, const std::vector<InputField>& inputs,
          const OutputPlan& plan, const ExportChoice& exported);

  /// These two are null without -o.
  [[nodiscard]] ResultSet* results() { return results_ ? &*results_ : nullptr; }
  [[nodiscard]] Checkpoints* checkpoints() { return checkpoints_ ? &*checkpoints_ : nullptr; }
  /// Null without --vtk.
  [[nodiscard]] const VtkSeries* vtk() const { return vtk_ ? &*vtk_ : nullptr; }

  /// Adds the names to the report, and gives everything its name. Only rank 0's report counts.
  void commit(Report& report);
  /// Keeps the report alone.
  void commit_report(const Report& report);
  /// If the interrupted run lacked only the names of its outputs, gives them and returns true.
  [[nodiscard]] bool complete_interrupted_commit();
  /// Removes whatever has no name yet. Not collective.
  void discard() noexcept { pending_.discard(); }

private:
  void reserve_results(const OutputPlan& plan);
  void reserve_export(const OutputPlan& plan, const ExportChoice& arrays);
  void reserve_reports();
  [[nodiscard]] RunIdentity identify(const OutputPlan& plan) const;
  /// Returns what an interrupted run finished, if its files are still as it left them.
  [[nodiscard]] Checkpoint take_over(const std::filesystem::path& journal, const RunIdentity& run);
  [[nodiscard]] bool is_intact(const Checkpoint& resumed, const std::string& fingerprint) const;
  void write_report(const Report& report);

  Comm world_;
  const CommonOptions& options_;
  const std::vector<InputField>& inputs_;
  bool has_fields_;
  PendingOutputs pending_;
  std::optional<ResultSet> results_;
  std::optional<VtkSeries> vtk_;
  std::optional<Checkpoints> checkpoints_;
  std::filesystem::path partial_report_, partial_csv_, partial_plot_;
};

}  // namespace divfree
