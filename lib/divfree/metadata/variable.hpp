#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// What an array says of itself, whether it is a dataset in a file or an xarray object. The
/// functions of this folder give that its meaning, mostly by the CF conventions.
struct Variable {
  std::string name;
  /// What messages call it.
  std::string label;
  std::vector<Index> shape;
  /// These read an attribute. They return nothing if it is absent, or of the other type.
  std::function<std::string(const std::string&)> text;
  std::function<std::vector<double>(const std::string&)> numbers;

  [[nodiscard]] double size() const {
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  }
};

}  // namespace divfree
