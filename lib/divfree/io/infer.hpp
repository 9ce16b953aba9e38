#pragma once

#include "divfree/io/names.hpp"
#include "divfree/io/read_options.hpp"

// What a file's layout adds to the options. Nothing here communicates.

namespace divfree {

/// A pattern for --each if the file keeps each sample in a group; otherwise empty.
[[nodiscard]] std::string infer_groups(const Scope& scope, const ReadOptions& options);

/// Names the field, if the user has not and the file makes it clear.
[[nodiscard]] ReadOptions infer_field(const Scope& scope, ReadOptions options);

/// Fills in whatever else the file says of that field and the user does not.
/// @throws Error if the file says that it is of a kind that is not handled.
[[nodiscard]] ReadOptions infer_reading(const Scope& scope, ReadOptions options);

/// A dataset that goes with `model`, with the axes that their dimension scales give it. It has none
/// unless both have scales.
/// @throws Error if the scales put the two at different points, levels or starts of a forecast or,
/// with `shares_times`, at different times.
[[nodiscard]] StoredArray with_labelled_axes(StoredArray array, const StoredArray& model,
                                             bool shares_times);

/// The first dataset in the scope with one of these names, in any letter case; empty if none.
[[nodiscard]] std::string find_usual_name(const Scope& scope,
                                          std::initializer_list<std::string_view> names);

/// Options to start from for a file that is not understood, with its largest dataset as the field.
[[nodiscard]] std::string starting_options(const Scope& scope, const ReadOptions& options);

}  // namespace divfree
