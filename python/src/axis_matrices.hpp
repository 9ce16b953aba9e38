#pragma once

// Matrices along the axes of a grid, which the layers apply to tensors themselves.

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "conversions.hpp"
#include "divfree/arrays/stencil.hpp"

namespace divfree::python {

/// The row, column and value of each entry.
using Entries = std::vector<std::tuple<Index, Index, double>>;
/// Square matrices, by the letter of their axis.
using AxisMatrices = std::map<std::string, Entries>;

inline Entries entries_of(const Stencil& matrix) {
  Entries entries;
  for (const auto& [row, column, value] : matrix.entries())
    entries.emplace_back(row, column, value);
  return entries;
}

}  // namespace divfree::python
