#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "divfree/metadata/air_variables.hpp"

namespace divfree {

/// The layers of a column of air. A layer between the pressures p and p + Δp holds the mass Δp / g
/// in each unit of area.
class AirLevels {
public:
  /// The interfaces are at p = a + b·pₛ, in Pa, and layer k lies between entries k and k + 1.
  /// Sigma levels have a = 0. Either end may come first.
  /// @throws Error unless the layers reach from the ground to above nearly all the water.
  [[nodiscard]] static AirLevels hybrid(std::vector<double> a, std::vector<double> b);
  /// Levels at fixed pressures in Pa. Unless their `interfaces` are given, those lie midway, and
  /// the highest is at 0. A column ends at pₛ, so the lowest layer above the ground reaches to
  /// that.
  [[nodiscard]] static AirLevels isobaric(std::vector<double> pressures,
                                          std::vector<double> interfaces = {});

  [[nodiscard]] std::size_t size() const { return a_.size() - 1; }
  [[nodiscard]] bool is_top_first() const { return is_top_first_; }
  /// The place of the layer that has so many others above it.
  [[nodiscard]] std::size_t from_top(std::size_t count) const {
    return is_top_first_ ? count : size() - 1 - count;
  }
  /// Such as "30 sigma layers, top first".
  [[nodiscard]] std::string description() const;

  /// Whether a pressure level is so near the ground, or under it, that a file may leave it out.
  [[nodiscard]] bool may_be_missing(std::size_t layer, double surface_pressure) const;
  /// The Δp for which each of a column's values stands. Where a value that may be missing is NaN,
  /// the one above stands for its layer too.
  void find_thicknesses(double surface_pressure, std::span<const double> values,
                        std::span<double> thicknesses) const;

private:
  AirLevels(std::vector<double> a, std::vector<double> b, std::vector<double> pressures);

  /// These start at the top. `pressures_` is empty unless the levels are isobaric.
  std::vector<double> a_, b_, pressures_;
  bool is_top_first_ = true;
};

/// The interfaces midway between levels, with 0 at the top and `bottom` at the other end.
[[nodiscard]] std::vector<double> interfaces_between(const std::vector<double>& levels,
                                                     double bottom);

/// What is known of the layers of a constituent.
struct LayerClues {
  std::size_t count = 0;
  /// The variable along its axis of levels; empty if there is none.
  std::string coordinate;
  /// As in ConstituentNames.
  std::vector<double> layer_numbers;
  /// The user's names of a and b, or of the pressures or sigmas.
  std::string given;
};

struct FoundLevels {
  AirLevels levels;
  /// The variables that they were read from.
  std::vector<std::string> sources;
};

/// Reads the levels by the conventions of CF and of the common models.
/// @throws Error, saying what is missing, if the variables do not give the layers' thicknesses.
[[nodiscard]] FoundLevels find_air_levels(const VariableSet& set, const LayerClues& clues);

}  // namespace divfree
