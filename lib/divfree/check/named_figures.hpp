#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

using FigureValue = std::variant<double, Index, std::string, std::vector<double>>;

/// Figures under the keys by which users know them, in the programs' JSON and in Python's reports
/// alike. Dots in a key nest. A key that starts with "frames." has a value for each frame.
using NamedFigures = std::vector<std::pair<std::string, FigureValue>>;

}  // namespace divfree
