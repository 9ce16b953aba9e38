#pragma once

#include <map>

#include "divfree/base/comm.hpp"
#include "divfree/run/options.hpp"

namespace divfree {

using Record = std::map<std::string, std::string>;

/// How the input was read, under the names of the options.
[[nodiscard]] Record reading_record(const CommonOptions& options, const FieldSpec& spec);

/// What the first input's /divfree holds, if it is a result. Collective.
[[nodiscard]] Record recorded_settings(const Comm& world, const CommonOptions& options);

/// Fills in the options that were not given, as checkers do. Returns the names of those.
std::vector<std::string> use_recorded_settings(CommonOptions& options, const Record& record);

}  // namespace divfree
