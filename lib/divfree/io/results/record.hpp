#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "divfree/io/input_field.hpp"

// A result's record is the attributes of its group /divfree. They say what the latest run did, and
// how to read each field that any run has read or written. docs/files.md describes them.

namespace divfree {

/// Rises whenever the meaning of the record changes.
inline constexpr int record_format = 3;

/// The text of each attribute.
using Record = std::map<std::string, std::string>;

/// A file's record in the terms of today's format, with the paths of any other files valid from the
/// working folder. It is empty if the file is no result.
/// @throws Error if the file cannot be read, or has a later format.
[[nodiscard]] Record read_record(const std::filesystem::path& file);

/// One field of a record.
struct RecordedField {
  ReadOptions read;
  std::string each;     ///< The pattern of the groups that its NAMEs are relative to, if any.
  bool is_new = false;  ///< Whether the latest run made it, rather than read it.
};

/// The fields of a record, the latest first.
/// @throws Error if a setting does not parse.
[[nodiscard]] std::vector<RecordedField> recorded_fields(const Record& record);

/// Adds the NAMEs of new vectors, and the settings by which they are read otherwise than the input.
void record_written(Record& record, const std::vector<std::string>& names, const Record& settings);

/// Adds a new potential. It is read as the new vectors are, but for `settings`.
void record_potential(Record& record, const std::string& names, Quantity quantity, Record settings);

/// What a result's record depends on, besides the run's own entries.
struct ResultContents {
  std::filesystem::path file;
  /// An excerpt holds only selected frames. It is no copy of its input, and so has no layout.
  bool is_excerpt = false;
  /// The paths of the datasets that the run makes. Any earlier values there are gone.
  std::set<std::string> new_datasets;
};

/// Completes a run's own entries with how it read its field, and with the input's earlier fields.
[[nodiscard]] Record extend_record(Record run, const InputField& input,
                                   const ResultContents& result);

}  // namespace divfree
