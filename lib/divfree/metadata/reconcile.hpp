#pragma once

// Bringing coordinates, times and components to units that agree.

#include <optional>

#include "divfree/metadata/clock.hpp"

namespace divfree {

/// The arrays whose units must agree. Leave out those for which the user has given factors.
struct StatedUnits {
  std::vector<Variable> coordinates;
  std::optional<Variable> time;
  /// The components of the vector, which is the field or the flow beside it.
  std::vector<Variable> vector;
  /// Set if the vector is a momentum, and so a velocity times this.
  std::optional<Variable> density;
  /// Whether a velocity may have other quantities among its components, such as a pressure.
  bool allows_other_quantities = false;
  /// How the user of this front end gives factors. It ends the messages.
  std::string remedy;
  /// On the sphere, `coordinates` is empty. Lengths are then in metres, and the vector goes to SI.
  bool is_on_sphere = false;
};

/// What to multiply each array by.
struct UnitFactors {
  std::vector<double> coordinates, vector;
  double time = 1;
  /// The units of the coordinates and the times after that, if they are stated.
  Unit length;
  Clock clock;
  /// If it is not empty, this says why ∂ρ/∂t cannot be compared with ∇·(ρu). Work that compares
  /// them must refuse with it, and other work is not affected.
  std::string rate_fault;
};

/// Converts to the units of the vector's first component: for cm/s, lengths to cm and times to s.
/// Among other quantities, a speed in any place stands for that component.
/// Without a vector whose units have a length and a time, lengths go to the unit of the first
/// coordinate, and times stay. What states no units is taken to agree with the rest.
/// @throws Error if the coordinates cannot be compared with each other, or the components.
[[nodiscard]] UnitFactors reconcile(const StatedUnits& stated);

/// The factor that takes the values of an array to the units of another; 1 unless both state them.
/// @throws Error, which ends in `remedy`, if there is none.
[[nodiscard]] double factor_between(const Variable& from, const Variable& to,
                                    const std::string& remedy);
/// The same for a unit that follows from those of the field and its coordinates.
[[nodiscard]] double factor_for(const Variable& from, const Unit& wanted);

}  // namespace divfree
