#pragma once

// What check_mass and enforce_mass share: the fields that their options name.

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "divfree/check/mass/request.hpp"
#include "divfree/programs/common/job.hpp"
#include "divfree/programs/common/sample_values.hpp"
#include "divfree/programs/mass.hpp"

namespace divfree::mass {

/// What is read beside one input, whose own field is the density, or else a flow alone.
struct MassInputs {
  FlowKind flow_kind = FlowKind::none;
  /// The flow beside a density, and that density, in each file of the series. Both are empty unless
  /// there are a density and a flow.
  std::span<const StoredField> flow, density;
  std::optional<StoredField> reference, reference_flow;  ///< The true density and the true flow.
  std::span<const StoredField> source;  ///< In each file of the series, if there is one.
  std::optional<StoredField> steady_density;
  std::optional<SampleValues> given_totals;
};

/// What --mass asks for, if it is given.
[[nodiscard]] std::optional<MassTarget> asked_target(const MassOptions& options);
/// @throws Error if the options give both a velocity and a momentum.
[[nodiscard]] FlowKind flow_kind(const MassOptions& options);

/// Makes the density the field that is read, or else the flow. If the options name neither, it
/// takes the file's density, or with `allows_flow_alone` its velocity. Collective.
void choose_field(const Comm& world, MassOptions& options, bool allows_flow_alone);

/// Finds the flow and the totals, and adds them to the input's facts. Does not communicate.
[[nodiscard]] MassInputs describe_inputs(InputField& input, const MassOptions& options);

/// Adds the source and the steady density, which only a check takes. Does not communicate.
void describe_medium(InputField& input, const CheckMassOptions& options, MassInputs& inputs);

/// The files that are read beside the inputs and their series, which no output may replace.
[[nodiscard]] std::vector<std::filesystem::path> files_of(const std::vector<MassInputs>& inputs);

/// What either program keeps in memory to read its fields and measure their outflow.
[[nodiscard]] MemoryNeeds memory_needs(bool has_flow);

/// A sample's HDF5 group and its number. They identify it in every file of a series.
using SampleKey = std::pair<std::string, Index>;
[[nodiscard]] inline SampleKey sample_of(const Job& job, const FrameId& id) {
  return {job.inputs()[id.input_index].spec.scope.group, id.frame.sample};
}

/// The rows of each sample in the order of time, and the samples in the order of the input.
template <class Row>
[[nodiscard]] std::vector<std::vector<const Row*>> by_sample(const Job& job,
                                                             const std::vector<Row>& rows) {
  std::map<SampleKey, std::size_t> places;
  std::vector<std::vector<const Row*>> samples;
  for (const Row& row : rows) {
    const auto [place, is_new] = places.emplace(sample_of(job, row), samples.size());
    if (is_new) samples.emplace_back();
    samples[place->second].push_back(&row);
  }
  return samples;
}

}  // namespace divfree::mass
