#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "divfree/io/names.hpp"

namespace divfree {

/// The maps from stored to physical values that a result's record has for its datasets.
class RecordedScalings {
public:
  RecordedScalings() = default;
  explicit RecordedScalings(std::filesystem::path result) : result_(std::move(result)) {}

  /// Takes a scaling for each channel of a dataset, or NaN where none is known. A channel keeps the
  /// first that it is given.
  void add(const Place& dataset, std::span<const Scaling> channels);

  /// The scaling of each channel, or NaN where none is known. Empty for a dataset without any.
  [[nodiscard]] std::vector<Scaling> of(const Place& dataset) const;

private:
  struct Entry {
    Place dataset;
    std::vector<Scaling> channels;
  };

  std::filesystem::path result_;
  std::vector<Entry> entries_;
};

}  // namespace divfree
