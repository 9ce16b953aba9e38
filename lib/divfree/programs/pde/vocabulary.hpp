#pragma once

#include <map>

#include "divfree/check/residual.hpp"
#include "divfree/io/field_spec.hpp"

namespace divfree::pde {

/// What the names in an equation mean. Components are numbered as the user gave them.
struct Vocabulary {
  /// @throws Error if a parameter is malformed, or takes a name that means something else.
  Vocabulary(const FieldSpec& spec, const std::vector<std::string>& assignments);

  /// Reads names such as u and u_xxt.
  [[nodiscard]] std::optional<Unknown> unknown(const std::string& name) const;

  /// On a mesh that is one cell thick, the velocity's component across it, if it has three.
  std::optional<int> across;
  std::string letters;              ///< Those of x, y and z that the domain has.
  std::vector<std::string> labels;  ///< The name to show for each component.
  std::map<std::string, int> components;
  std::map<std::string, double> parameters;
};

/// Where a Field holds the component that the user gave in this place.
[[nodiscard]] int stored_component(const FieldSpec& spec, int component);

}  // namespace divfree::pde
