#include "divfree/geometry/cell_type.hpp"

namespace divfree {
namespace {

using Nodes = std::vector<std::vector<int>>;

std::vector<CellShape> make_shapes() {
  using enum CellType;
  std::vector<CellShape> shapes;
  // Within a family such as the hexahedra, each type has the nodes of the type before it, and some
  // more.
  const auto family = [&](int dimension, CellType linear, int corners,
                          const std::vector<std::pair<CellType, Nodes>>& richer) {
    Nodes nodes;
    for (int corner = 0; corner < corners; ++corner) nodes.push_back({corner});
    shapes.push_back({linear, dimension, linear, nodes});
    for (const auto& [type, more] : richer) {
      nodes.insert(nodes.end(), more.begin(), more.end());
      shapes.push_back({type, dimension, linear, nodes});
    }
  };
  family(2, triangle, 3, {{triangle6, {{0, 1}, {1, 2}, {2, 0}}}});
  family(2, quadrilateral, 4,
         {{quadrilateral8, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}}, {quadrilateral9, {{0, 1, 2, 3}}}});
  family(3, tetrahedron, 4, {{tetrahedron10, {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}}});
  const Nodes hexahedron_edges{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6},
                               {6, 7}, {7, 4}, {0, 4}, {1, 5}, {2, 6}, {3, 7}};
  const Nodes hexahedron_centres{{0, 3, 7, 4},
                                 {1, 2, 6, 5},
                                 {0, 1, 5, 4},
                                 {3, 2, 6, 7},
                                 {0, 1, 2, 3},
                                 {4, 5, 6, 7},
                                 {0, 1, 2, 3, 4, 5, 6, 7}};
  family(3, hexahedron, 8, {{hexahedron20, hexahedron_edges}, {hexahedron27, hexahedron_centres}});
  const Nodes prism_edges{{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}, {0, 3}, {1, 4}, {2, 5}};
  family(3, prism, 6,
         {{prism15, prism_edges}, {prism18, {{0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}}}});
  const Nodes pyramid_edges{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 4}, {1, 4}, {2, 4}, {3, 4}};
  family(3, pyramid, 5, {{pyramid13, pyramid_edges}, {pyramid14, {{0, 1, 2, 3}}}});
  return shapes;
}

}  // namespace

const std::vector<CellShape>& cell_shapes() {
  static const std::vector<CellShape> shapes = make_shapes();
  return shapes;
}

const CellShape& shape_of(CellType type) {
  return *std::ranges::find(cell_shapes(), type, &CellShape::type);
}

std::optional<CellType> cell_type(int dimension, Index nodes) {
  for (const CellShape& shape : cell_shapes()) {
    if (shape.dimension == dimension && std::ssize(shape.nodes) == nodes) return shape.type;
  }
  return std::nullopt;
}

}  // namespace divfree
