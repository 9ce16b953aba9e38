#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "divfree/check/pde/residual.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree::pde {

/// The constants of an equation, by name.
using Parameters = std::map<std::string, double>;

/// Reads text such as "alpha=0.1,k=2*pi".
/// @throws Error if an entry has no name or no finite value.
[[nodiscard]] Parameters parse_parameters(const std::string& text);

/// What the names in an equation mean. Components are numbered in the user's order.
///
/// Every component is u1, u2, ..., and the first four are also u, v, w and p. The third of three in
/// 2-D is p as well. A component's own name, such as that of its dataset, wins over all of these.
struct Vocabulary {
  /// `own_names` has an entry for each component, which is empty if it has no name of its own.
  /// @throws Error if a component is left without a name, or the name of a parameter or forcing is
  /// taken.
  Vocabulary(const ResolvedGeometry& geometry, const std::vector<std::string>& own_names,
             Parameters given_parameters, std::vector<std::string> forcing_names = {});

  /// Reads a name such as u or u_xxt. Returns nothing if it is no component or derivative.
  [[nodiscard]] std::optional<Unknown> unknown(const std::string& name) const;

  std::string letters;              ///< Those of x, y and z that the domain has.
  std::vector<std::string> labels;  ///< The name to show for each component.
  /// The names of the given fields that equations may use. They are numbered after the components.
  std::vector<std::string> forcings;
  std::map<std::string, int> components;  ///< Every name that a component or a forcing goes by.
  Parameters parameters;
  /// A velocity on a mesh that is one cell thick may have a third component, which points across
  /// the mesh, and an axisymmetric one may have swirl. This is its number.
  std::optional<int> across;
  char radius = 0;  ///< The letter of the radius, if the field is axisymmetric.
};

}  // namespace divfree::pde
