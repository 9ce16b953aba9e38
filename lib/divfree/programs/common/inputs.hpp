#pragma once

#include "divfree/io/input_field.hpp"
#include "divfree/io/report/report.hpp"
#include "divfree/io/results/record.hpp"
#include "divfree/operators/choose_scheme.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

/// How a program reads one group. `name` settles the options as far as the field's NAMEs, and
/// `describe` all the rest but the times, given the input before this one in its series.
struct InputReader {
  std::function<ReadOptions(const Scope&)> name;
  std::function<FieldSpec(const Scope&, const ReadOptions&, const FieldSpec* earlier)> describe;
};

/// Every input that has selected frames, file by file. The record of a file that is a result fills
/// in the options before `describe` sees them. Does not communicate.
[[nodiscard]] std::vector<InputField> walk_inputs(const CommonOptions& options,
                                                  const InputReader& reader);

/// The options of reading with the first input's field for a quantity, if that is clear.
/// Collective.
[[nodiscard]] ReadOptions name_field(const Comm& world, CommonOptions& options, Quantity quantity);

/// The first input's record; empty if that is no result, or the record is ignored. Collective.
[[nodiscard]] Record first_record(const Comm& world, const CommonOptions& options);

/// The inputs of a field in space, read by their layouts. Sets --each if the layout has a group for
/// each sample. Collective.
/// @throws Error if the input cannot be understood, or cannot possibly fit in memory.
[[nodiscard]] std::vector<InputField> find_inputs(const Comm& world, CommonOptions& options);

/// Says how the input was read and what was assumed.
void report_reading(Report& report, const std::vector<InputField>& inputs,
                    const CommonOptions& options);

/// The scheme that was asked for, or else the default; none on a mesh. Adds it to the facts.
/// @throws Error if it has no meaning there.
std::optional<Scheme> choose_scheme(FieldSpec& spec);

}  // namespace divfree
