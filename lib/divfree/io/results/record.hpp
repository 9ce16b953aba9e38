#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace divfree {

/// Rises whenever the meaning of the record changes.
inline constexpr int record_format = 2;

/// The settings that a result's /divfree records, in the terms of today's format; none if the file
/// is no result.
/// @throws Error if the file cannot be read, or has a later format.
[[nodiscard]] std::map<std::string, std::string> read_record(const std::filesystem::path& file);

}  // namespace divfree
