#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "divfree/io/stored_field.hpp"

// A NAME is [FILE:]dataset, with an optional [c=...] that selects channels, or object@attribute.

namespace divfree {

/// Where NAMEs start from.
struct Scope {
  std::filesystem::path file;
  std::string group = "/";
};

struct NamedArray {
  StoredArray array;     ///< Its axes are not yet known.
  std::string channels;  ///< What stood in [c=...].
};

/// The datasets of a comma-separated list of NAMEs.
/// @throws Error, listing what the file holds, if one is not there or not numeric.
[[nodiscard]] std::vector<NamedArray> find_arrays(const Scope& scope, const std::string& names,
                                                  std::string_view option);
[[nodiscard]] bool has_object(const std::filesystem::path& file, const std::string& path);
/// Whether the first NAME of a list is a dataset.
[[nodiscard]] bool names_arrays(const Scope& scope, const std::string& names);

/// A dataset or attribute that is small enough to read whole.
struct SmallArray {
  std::vector<double> values;
  std::vector<Index> shape;
  NumberType type = NumberType::float64;
  std::filesystem::path file;
  std::string path;  ///< Empty for an attribute.
};

/// @throws Error if it has more than `most` values.
[[nodiscard]] SmallArray read_small_array(const Scope& scope, const std::string& name,
                                          std::string_view option, Index most);

/// A sentence that lists a file's datasets.
[[nodiscard]] std::string describe_contents(const std::filesystem::path& file);

/// The files that a file's links and datasets lead to.
[[nodiscard]] std::vector<std::filesystem::path> linked_files(const std::filesystem::path& file);

/// The groups whose paths match a shell pattern, with numbers in numeric order.
[[nodiscard]] std::vector<std::string> matching_groups(const std::filesystem::path& file,
                                                       const std::string& pattern);

}  // namespace divfree
