#pragma once

#include "divfree/check/flux_meter.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/common/sample_values.hpp"
#include "divfree/programs/mass.hpp"

namespace divfree::mass {

/// What the options ask for one input.
struct Task {
  std::optional<Scheme> scheme;
  /// The velocity or momentum beside a density, and that density, in each file of the series.
  std::vector<StoredField> flow, density;
  bool is_momentum = false;
  std::optional<StoredField> reference;
  std::optional<SampleValues> totals;
};

/// Makes the density the field, or else the flow.
/// @throws Error if the options give neither, or contradict each other.
/// If none is named, the file's density is taken, or with `allows_flow` its velocity. Collective.
void choose_field(const Comm& world, MassOptions& options, bool allows_flow);

/// Does not communicate. Adds what it finds to the input's facts.
[[nodiscard]] Task describe_task(InputField& input, const MassOptions& options);

/// Collective.
[[nodiscard]] std::unique_ptr<FluxMeter> make_meter(const FrameContext& context, const Task& task);

/// ∫ f dt from the first time to each, and how far that may be off.
struct RunningIntegral {
  std::vector<double> values, errors;
};
[[nodiscard]] RunningIntegral integrate_in_time(const std::vector<double>& times,
                                                const std::vector<double>& f);

[[nodiscard]] std::vector<std::filesystem::path> files_of(const std::vector<Task>& tasks);

}  // namespace divfree::mass
