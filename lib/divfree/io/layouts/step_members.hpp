#pragma once

#include <string>
#include <vector>

#include "divfree/io/layouts/node.hpp"

namespace divfree::layouts {

/// The names of a group's members, without those that clearly belong to other steps of a series:
/// the names in a long family such as p_0, p_1, ... that lack this step's number. Without a step,
/// these are all names.
///
/// Every step of a series asks this of the same group, which is therefore listed only once.
[[nodiscard]] std::vector<std::string> names_at_step(const Node& group, const std::string& step);

}  // namespace divfree::layouts
