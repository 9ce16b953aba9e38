#pragma once

// The layers of air over a field of surface pressure, as a file holds them.

#include <vector>

#include "divfree/geometry/air_levels.hpp"
#include "divfree/io/field_spec.hpp"

namespace divfree {

/// The datasets of a group, and any NAME. A NAME with a factor counts as converted to Pa.
[[nodiscard]] VariableSet variables_in(const Scope& scope);

/// Whether a NAME stands for a share of the air on levels. See `is_air_tracer`.
[[nodiscard]] bool names_air_tracer(const Scope& scope, const std::string& density,
                                    const std::string& surface_pressure);

struct StoredAir {
  /// Each has a component for each layer.
  std::vector<StoredField> constituents;
  AirLevels levels;
};

/// Finds the constituents and their levels, and adds them to the facts of the surface pressure.
/// `levels` are the user's NAMEs for those, if any.
[[nodiscard]] StoredAir describe_air(FieldSpec& pressure, const AirNames& names,
                                     const std::string& levels);

}  // namespace divfree
