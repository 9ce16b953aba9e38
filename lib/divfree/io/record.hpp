#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace divfree {

/// The settings that a result's /divfree records; none if the file is no result.
/// @throws Error if the file cannot be read.
[[nodiscard]] std::map<std::string, std::string> read_record(const std::filesystem::path& file);

}  // namespace divfree
