#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "divfree/arrays/number_array.hpp"
#include "divfree/base/portion.hpp"
#include "divfree/io/stored_field.hpp"

// A NAME is [FILE:]dataset, with an optional [c=...] that selects channels, or object@attribute.
// The NAME of a small array may end in a factor, as in x*0.001.

namespace divfree {

/// The file, group and step that NAMEs are relative to.
struct Scope {
  std::filesystem::path file;
  std::string group = "/";
  /// What %T stands for in a NAME: the number of one of a series of groups or datasets.
  std::string step;
  /// Further inputs for the same times, where a NAME is looked for if `file` lacks it.
  std::vector<std::filesystem::path> beside;

  /// The path for a new dataset of this name. In a series, each step gets a dataset of its own.
  [[nodiscard]] std::string new_path(std::string name) const;
  /// Turns a path in this step into the NAME, with %T, that serves all steps.
  [[nodiscard]] std::string for_every_step(std::string path) const;
};

struct NamedArray {
  StoredArray array;     ///< Its axes are not yet known.
  std::string channels;  ///< What stood in [c=...].
};

struct Place {
  std::filesystem::path file;
  std::string path;
};
/// Where each of a comma-separated list of NAMEs leads, whether or not anything is there.
[[nodiscard]] std::vector<Place> locate(const Scope& scope, const std::string& names);

/// The steps that %T can stand for in the first of the NAMEs, in numeric order. A NAME without %T
/// has one empty step.
[[nodiscard]] std::vector<std::string> find_steps(const Scope& scope, const std::string& names);

/// The datasets of a comma-separated list of NAMEs.
/// @throws Error, listing what the file holds, if one is not there or not numeric.
[[nodiscard]] std::vector<NamedArray> find_arrays(const Scope& scope, const std::string& names,
                                                  std::string_view option);
[[nodiscard]] bool has_object(const std::filesystem::path& file, const std::string& path);
/// Whether the first NAME of a list is a dataset.
[[nodiscard]] bool names_arrays(const Scope& scope, const std::string& names);

/// A dataset or attribute that is small enough to read whole.
struct SmallArray : NumberArray {
  std::filesystem::path file;
  std::string path;  ///< Empty for an attribute.

  [[nodiscard]] SmallArray without_values() const { return {{{}, shape, type, name}, file, path}; }
};

/// A table may be read in portions of its rows. Those lie along the longer of its last two axes,
/// where axes of extent 1 do not count.
/// @throws Error if the portion has more than `most` values.
[[nodiscard]] SmallArray read_small_array(const Scope& scope, const std::string& name,
                                          std::string_view option, Index most, Portion rows = {});

/// Where a table is, and how many rows it has if it can be read in portions; otherwise 0.
struct TableOutline {
  SmallArray source;  ///< It has no values.
  Index rows = 0;
};
[[nodiscard]] TableOutline outline_table(const Scope& scope, const std::string& name,
                                         std::string_view option);

/// Lists every dataset with its shape, as in "/a/b (2, 3)".
[[nodiscard]] std::vector<std::string> list_contents(const std::filesystem::path& file);
/// The path of the dataset with the most values.
[[nodiscard]] std::string largest_dataset(const std::filesystem::path& file);
/// A sentence that lists a file's datasets.
[[nodiscard]] std::string describe_contents(const std::filesystem::path& file);

/// The files that a file's links and datasets lead to.
[[nodiscard]] std::vector<std::filesystem::path> linked_files(const std::filesystem::path& file);

/// The groups whose paths match a shell pattern, with numbers in numeric order.
[[nodiscard]] std::vector<std::string> matching_groups(const std::filesystem::path& file,
                                                       const std::string& pattern);

}  // namespace divfree
