#pragma once

#include <optional>
#include <string>
#include <vector>

#include "divfree/check/pde/statement.hpp"
#include "divfree/enforce/values/neumann.hpp"

namespace divfree::pde {

/// What the user asks of a field.
struct ProblemSpec {
  /// Comma-separated equations or presets.
  std::string equation;
  /// One expression for each component, or one for all. Empty if there is no such condition.
  std::string initial, boundary;
  /// The same for the derivative along the outward normal.
  std::string neumann;
  Parameters parameters;
  /// The names of further fields at the nodes or cells, which the equations may use.
  std::vector<std::string> forcings;
  /// Whether there is data to compare the field with.
  bool has_reference = false;
  /// The largest relative error that passes. Without it, the floors decide.
  std::optional<double> tolerance;
};

/// What must be known of a field, besides its geometry, before any values are read.
struct FieldOutline {
  /// An entry for each component, in the user's order. It is empty unless the component has a name
  /// of its own.
  std::vector<std::string> component_names;
  /// The number of frames in a sample.
  Index time_count = 1;
  bool times_known = false;
};

/// The equations and conditions that a field is checked against, parsed.
struct Problem {
  /// Presets take their steady form if the field has one time.
  /// @throws Error if an expression does not parse, or does not fit the components.
  Problem(const ProblemSpec& spec, const ResolvedGeometry& geometry, const FieldOutline& field);

  /// Whether another field has the axes and components that the problem was parsed for.
  [[nodiscard]] bool fits(const ResolvedGeometry& geometry, const FieldOutline& field) const;
  /// @throws Error if a field that fits lacks the points, frames, times or sides for the check.
  void require_checkable(const ResolvedGeometry& geometry, const FieldOutline& field) const;
  /// @throws Error if there are initial values, and the check starts at a later frame than 0.
  void require_start(Index first_time) const;

  /// Whether any equation or condition uses the name.
  [[nodiscard]] bool uses(const std::string& name) const;
  [[nodiscard]] int components() const { return static_cast<int>(words.labels.size()); }
  /// What the user should know about how the problem was understood.
  [[nodiscard]] std::vector<std::string> notes() const;

  Vocabulary words;
  std::vector<Statement> equations;
  /// Each has a statement for every component, or none.
  std::vector<Statement> initial, boundary;
  std::optional<NeumannValues> neumann;
  bool has_reference;
  std::optional<double> tolerance;
  /// The components and derivatives that the equations use, each listed once.
  std::vector<Unknown> unknowns;
  /// The highest order of a derivative in time.
  int time_order = 0;
  bool is_steady_preset = false;
};

/// @throws Error if the geometry, or a sample of so many frames, cannot give the derivative.
void require_derivative(const Unknown& unknown, const ResolvedGeometry& geometry, Index time_count);

}  // namespace divfree::pde
