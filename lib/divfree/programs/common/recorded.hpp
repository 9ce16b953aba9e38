#pragma once

#include <map>

#include "divfree/base/comm.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

using Record = std::map<std::string, std::string>;

/// How the input was read, under the names of the options.
[[nodiscard]] Record reading_record(const CommonOptions& options, const FieldSpec& spec);

/// What the first input's /divfree holds, if it is a result. Collective.
[[nodiscard]] Record recorded_settings(const Comm& world, const CommonOptions& options);

/// Records new vectors, and the settings by which they are read otherwise than the input.
void record_written(Record& record, const std::vector<std::string>& names, const Record& settings);
/// Their NAMEs.
[[nodiscard]] std::vector<std::string> written_vectors(const Record& record);

/// Fills in the options that were not given, as checkers do. Returns the names of those.
/// @throws Error if a recorded scale belongs to only some of the field's datasets.
std::vector<std::string> use_recorded_settings(CommonOptions& options, const Record& record);

}  // namespace divfree
