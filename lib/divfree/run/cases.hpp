#pragma once

#include "divfree/io/report.hpp"
#include "divfree/operators/scheme.hpp"
#include "divfree/run/options.hpp"

namespace divfree {

/// One field to work on: one group of one input file.
struct Case {
  FieldSpec spec;
  Frames selected;
  std::size_t input = 0;  ///< Its place in CommonOptions::inputs.
  /// Those of the whole run as first described, whether or not they have selected frames.
  std::shared_ptr<const std::vector<FieldSpec>> all_specs;
};

/// Describes every case that has selected frames, file by file. Collective.
/// @throws Error if the input cannot be understood, or cannot possibly fit in memory.
[[nodiscard]] std::vector<Case> find_cases(const Comm& world, const CommonOptions& options);

/// Says how the input was read and what was assumed.
void report_reading(Report& report, const std::vector<Case>& cases, const CommonOptions& options);

/// The scheme that was asked for, or else the default; none on a mesh. Adds it to the facts.
/// @throws Error if it has no meaning there.
std::optional<Scheme> choose_scheme(FieldSpec& spec, const ReadOptions& options);
[[nodiscard]] std::string scheme_name(std::optional<Scheme> scheme);

/// Names a frame by as much as it takes, such as "sample 2, frame 5". Empty for a lone frame.
[[nodiscard]] std::string frame_label(const std::vector<Case>& cases, std::size_t index,
                                      Frame frame);

/// Every file that a field's values come from.
void add_files(std::vector<std::filesystem::path>& files, const StoredField& field);

}  // namespace divfree
