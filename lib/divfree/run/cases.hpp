#pragma once

#include "divfree/io/report/report.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/run/options.hpp"

namespace divfree {

/// One field to work on: one group of one input file, or one step of a series in it.
struct InputField {
  FieldSpec spec;
  Frames selected;
  std::size_t file_index = 0;  ///< The place of its file in the series of inputs.
  /// Those of the whole run as first described, whether or not they have selected frames.
  std::shared_ptr<const std::vector<FieldSpec>> all_specs;
};

/// How a program reads one group. `name` settles the options as far as the field's NAMEs, and
/// `describe` all the rest but the times, given the case before this one in its series.
struct InputReader {
  std::function<ReadOptions(const Scope&)> name;
  std::function<FieldSpec(const Scope&, const ReadOptions&, const FieldSpec* earlier)> describe;
};

/// Every case that has selected frames, file by file. Does not communicate.
[[nodiscard]] std::vector<InputField> walk_cases(const CommonOptions& options,
                                                 const InputReader& reader);

/// The options of reading with the first input's field for a quantity, if that is clear.
/// Collective.
[[nodiscard]] ReadOptions name_field(const Comm& world, CommonOptions& options, Quantity quantity);

/// The cases of a field in space, read by their layouts. Sets --each if the layout has a group for
/// each sample. Collective.
/// @throws Error if the input cannot be understood, or cannot possibly fit in memory.
[[nodiscard]] std::vector<InputField> find_cases(const Comm& world, CommonOptions& options);

/// Says how the input was read and what was assumed.
void report_reading(Report& report, const std::vector<InputField>& cases,
                    const CommonOptions& options);

/// The scheme that was asked for, or else the default; none on a mesh. Adds it to the facts.
/// @throws Error if it has no meaning there.
std::optional<Scheme> choose_scheme(FieldSpec& spec);
[[nodiscard]] std::string scheme_name(std::optional<Scheme> scheme);

/// Names a frame by as much as it takes, such as "sample 2, frame 5". Empty for a lone frame.
[[nodiscard]] std::string frame_label(const std::vector<InputField>& cases, std::size_t index,
                                      Frame frame);

/// Every file that a field's values come from.
void add_files(std::vector<std::filesystem::path>& files, const StoredField& field);

}  // namespace divfree
