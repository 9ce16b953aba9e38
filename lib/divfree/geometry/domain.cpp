#include "divfree/geometry/domain.hpp"

namespace divfree {

Field Domain::make_field() const {
  Field field;
  for (const Shape& shape : grid_.component_shapes()) field.emplace_back(comm_, shape);
  return field;
}

Field Domain::make_field(const Formula& formula) const {
  Field field = make_field();
  for (int c = 0; c < grid_.dimension(); ++c) {
    std::vector<std::vector<double>> positions(grid_.dimension());
    for (int a = 0; a < grid_.dimension(); ++a) positions[a] = grid_.positions(c, a);
    evaluate(formula, c, grid_, positions, field[c]);
  }
  return field;
}

void evaluate(const Formula& formula, int component, const Grid& grid,
              const std::vector<std::vector<double>>& positions, Slab& values) {
  values.comm().fail_together([&] {
    for (Index position = 0; position < values.size(); ++position) {
      const Shape index = values.index_of(position);
      Point point{};
      for (int a = 0; a < grid.dimension(); ++a) {
        point.at(grid.axes[a].direction()) = positions[a][index.at(a)];
      }
      values.values()[position] = formula(component, point);
    }
  });
}

}  // namespace divfree
