#pragma once

#include <array>
#include <optional>
#include <vector>

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// The flux between two neighbouring control volumes near a wall, through openings of any shape.
///
/// A polynomial is fitted by weighted least squares to the values round the midpoint of the two,
/// and integrated over the openings. Only fluid that is connected to them nearby takes part, so no
/// value is borrowed from across a thin plate. Places are indices on the half-grid of a
/// WallSurface.
class LocalFit {
public:
  /// `first` and `second` are the anchors of the control volumes. Either order gives the same fit,
  /// so fluxes cancel in pairs. A `degree` of 2 suits a wall whose place is known, and 1 a guessed
  /// one.
  LocalFit(const GridValues& values, const Shape& first, const Shape& second, int degree);
  /// The flux through a fixed side must depend on held values alone. This fit therefore uses only
  /// the values along one side of an axis, round a fluid cell there.
  [[nodiscard]] static LocalFit along_side(const GridValues& values, const Shape& cell, int axis,
                                           int end, int degree);

  /// Adds an opening that is normal to axis c. `area` is negative if it faces down that axis, and
  /// `centre` is in the positions of WallSurface.
  void add_opening(int c, const Point& centre, double area);
  /// Adds the flux through all the openings to the current row.
  void add_flux(SparseRows& rows) const;

private:
  static constexpr int most_terms = 10;  ///< A quadratic in three variables has this many.
  using Terms = std::array<double, most_terms>;
  struct Sample {
    Shape index;
    Terms terms;
    double weight;
  };

  [[nodiscard]] Terms terms_at(const Point& position) const;
  [[nodiscard]] std::vector<Shape> connected_cells() const;
  [[nodiscard]] std::vector<Sample> samples(int c, const std::vector<Shape>& cells) const;

  const GridValues& values_;
  std::array<Shape, 2> anchors_;
  int degree_;
  int side_axis_ = -1, side_end_ = 0;  ///< The axis is −1 unless the fit is along a side.
  Shape middle_{};
  Point origin_{}, units_{};  ///< The polynomial's variables are (position − origin) / units.
  /// For each component, the sum over its openings of the area times the terms at the centre.
  std::array<std::optional<Terms>, 3> moments_;
};

}  // namespace divfree
