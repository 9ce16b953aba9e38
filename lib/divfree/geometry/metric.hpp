#pragma once

#include <numbers>
#include <string_view>

namespace divfree {

enum class CoordinateSystem {
  cartesian,
  axisymmetric,  ///< One coordinate is the radius, and the other runs along the axis.
  sphere,        ///< x is the longitude and y the latitude, in degrees. u points east, and v north.
};
[[nodiscard]] std::string_view name(CoordinateSystem system);
[[nodiscard]] CoordinateSystem parse_coordinate_system(std::string_view text);

/// The coordinate that is the radius of an axisymmetric field.
enum class Radial { x, y, z };
[[nodiscard]] std::string_view name(Radial radial);
[[nodiscard]] Radial parse_radial(std::string_view text);

inline constexpr double degree = std::numbers::pi / 180;
/// The mean radius of the Earth in metres.
inline constexpr double earth_radius = 6.371e6;

/// How true lengths, areas and volumes follow from the coordinates. They depend on one coordinate
/// alone, the radius or the latitude. It is called the curved one, and s below is its value.
struct Metric {
  CoordinateSystem system = CoordinateSystem::cartesian;
  /// Which of x, y and z is the curved coordinate; −1 if none is.
  int curved_direction = -1;
  double planet_radius = 0;

  static Metric axisymmetric(int radial) { return {CoordinateSystem::axisymmetric, radial}; }
  static Metric sphere(double radius) { return {CoordinateSystem::sphere, 1, radius}; }

  [[nodiscard]] bool is_curved() const { return system != CoordinateSystem::cartesian; }
  [[nodiscard]] bool is_axisymmetric() const { return system == CoordinateSystem::axisymmetric; }
  [[nodiscard]] bool is_sphere() const { return system == CoordinateSystem::sphere; }

  /// The true length of a unit of the coordinate along a direction. It is 1 except on the sphere.
  [[nodiscard]] double length(int direction, double s) const;
  /// The true size of a unit square of the coordinates: the volume 2πr of its ring, or its area on
  /// the sphere. It is exactly 0 on the axis and on a pole, and 1 if nothing is curved.
  [[nodiscard]] double volume(double s) const;
  /// The integral of `volume` over s. Whatever lies beyond the axis or a pole counts for nothing.
  [[nodiscard]] double volume_between(double low, double high) const;
  /// The true size of a unit of a face that is normal to a direction.
  [[nodiscard]] double area(int direction, double s) const;

  bool operator==(const Metric&) const = default;
};

}  // namespace divfree
