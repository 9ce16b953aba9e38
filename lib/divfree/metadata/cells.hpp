#pragma once

// What a field's attributes say of its cells, and of the map that they lie on.

#include <optional>

#include "divfree/metadata/units.hpp"
#include "divfree/metadata/variable.hpp"

namespace divfree {

struct MeasureName {
  std::string name;
  bool is_volume = false;
};

/// The variable that the attribute cell_measures names. A volume is preferred to an area.
[[nodiscard]] std::optional<MeasureName> named_measure(const Variable& field);
[[noreturn]] void refuse_absent_measure(const Variable& field, const std::string& name);
[[noreturn]] void refuse_changing_measure(const Variable& measure);

/// The factor that takes a measure to the square or the cube of the coordinates' unit. It is 1
/// unless both state their units.
/// @throws Error if they cannot be compared.
[[nodiscard]] double measure_factor(const Variable& measure, bool is_volume, const Unit& length);

/// @throws Error if the attribute cell_methods says that the values are sums over their cells, and
/// not densities or speeds.
void require_intensive(const Variable& field);

/// MITgcm's variable with the share of each cell that holds water.
inline constexpr const char* wet_shares_name = "hFacC";
/// @throws Error if a cell is partly filled, or if one is dry and no mask or solid is given.
void require_whole_cells(const std::vector<double>& wet_shares, bool has_obstacles);

/// The variable that the attribute grid_mapping names; empty if there is none.
[[nodiscard]] std::string named_mapping(const Variable& field);

/// A field on a map of the Earth.
struct MappedField {
  Variable field;
  /// The attribute grid_mapping_name of its mapping; empty if that is not known.
  std::string projection;
  /// The longer horizontal side of the grid, in metres; 0 if that is not known.
  double span = 0;
  std::vector<Variable> vector;
  bool needs_only_totals = false;
};

/// @throws Error unless the map can be taken for a plane, with components along its axes.
void require_flat_map(const MappedField& map);

}  // namespace divfree
