#pragma once

// Internal: the velocity near a wall, from the fluid values round it.

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// The flux between two neighbouring control volumes, through openings of any shape. It integrates
/// a weighted least-squares polynomial of the values near the middle between the two. Only fluid
/// that is connected to them there takes part, so nothing is borrowed across a thin plate.
///
/// Places are indices of the half-grid of a WallSurface. Either order of the two gives one result,
/// so fluxes cancel in pairs.
class LocalFit {
public:
  /// A `degree` of 2 suits a wall whose place is known, and 1 a guessed one.
  LocalFit(const GridValues& values, const Shape& first, const Shape& second, int degree);
  /// The flux through a fixed side may depend on held values alone. So this fit runs along one end
  /// of an axis, round a fluid cell there.
  [[nodiscard]] static LocalFit along_side(const GridValues& values, const Shape& cell, int axis,
                                           int end, int degree);

  /// Counts an opening with its signed area, normal to axis c, whose centre is at these positions
  /// along the axes.
  void add_opening(int c, const Point& centre, double area);
  /// Adds the flux through all of them to a row.
  void add_flux(SparseRows& rows) const;

private:
  static constexpr int most_terms = 10;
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
  int side_axis_ = -1, side_end_ = 0;  ///< For a fit along a side.
  Shape middle_{};
  Point origin_{}, units_{};
  std::array<std::optional<Terms>, 3> moments_;  ///< Σ area · terms, for each component.
};

}  // namespace divfree
