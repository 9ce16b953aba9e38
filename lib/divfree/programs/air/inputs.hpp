#pragma once

// What the check and the repair of air share. The job's own field is the surface pressure.

#include <filesystem>
#include <optional>
#include <vector>

#include "divfree/check/air/air_budget.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/common/sample_values.hpp"
#include "divfree/programs/mass.hpp"

namespace divfree::air {

/// What is read beside one input.
struct AirInputs {
  std::vector<StoredField> constituents;
  Atmosphere atmosphere;
  AirBudget budget;
  std::optional<SampleValues> given_totals;

  /// The number of values in each column.
  [[nodiscard]] double layer_values() const {
    return static_cast<double>(constituents.size() * atmosphere.levels.size());
  }
};

/// Finds the variables, and makes the surface pressure the field that is read. Collective.
[[nodiscard]] AirNames choose_variables(const Comm& world, MassOptions& options);

/// Describes each of the job's inputs. Collective.
[[nodiscard]] std::vector<AirInputs> describe_inputs(Job& job, const AirNames& names,
                                                     const MassOptions& options);

/// The coarsest way in which a field's components are stored.
[[nodiscard]] Storage storage_of(const StoredField& field);

/// The files that the inputs are read from, which no output may replace.
[[nodiscard]] std::vector<std::filesystem::path> files_of(const std::vector<AirInputs>& inputs);

/// Whether a frame is the first selected one of its sample.
[[nodiscard]] bool is_initial(const Job& job, const FrameId& id);

/// Reads the constituents of an input beside its surface pressure. Every function is collective.
class ColumnReader {
public:
  ColumnReader(const Comm& comm, const AirInputs& inputs);
  void load(const Frames& batch);
  [[nodiscard]] AirFrame frame(const FrameContext& context, Frame frame) const;
  /// If a value that counts is not finite, refuses it by its place in the file.
  void refuse_bad_value(const FrameContext& context, Frame frame) const;

private:
  const AirInputs& inputs_;
  std::vector<FrameReader> readers_;
};

/// Totals each frame, and refuses an initial state that has been misread.
class AirMeter : public FrameProcessor<AirTotals> {
public:
  AirMeter(const Job& job, const std::vector<AirInputs>& inputs) : job_(job), inputs_(inputs) {}

  void begin_input(const FrameContext& context) override {
    reader_.emplace(context.comm, inputs_[context.input_index]);
  }
  void load(const Frames& batch) override { reader_->load(batch); }
  AirTotals process(const FrameContext& context, Frame frame) override;

private:
  const Job& job_;
  const std::vector<AirInputs>& inputs_;
  std::optional<ColumnReader> reader_;
};

}  // namespace divfree::air
