// Projects a shear flow plus a gradient on a periodic box, and gets the shear flow back.

#include <cmath>
#include <numbers>

#include <divfree/base/session.hpp>
#include <divfree/enforce/projection/projector.hpp>

int main() {
  using namespace divfree;
  const Session session;
  Grid grid{Location::nodes, {}};
  for (const int direction : {0, 1}) {
    Axis& axis = grid.axes.emplace_back(Axis::uniform(direction, 32, std::numbers::pi / 16));
    axis.sides = {Side::periodic, Side::periodic};
  }
  const Domain domain(Comm::world(), grid);
  const Field shear = domain.make_field([](int c, const Point& p) { return std::sin(p[1 - c]); });
  const Field u =
      domain.make_field([](int c, const Point& p) { return std::sin(p[1 - c]) + std::cos(p[c]); });

  Projector projector(domain, Scheme::spectral);
  Field v = domain.make_field();
  projector.project(u, v);
  return projector.constraint().distance(v, shear, 1) < 1e-12 ? 0 : 1;
}
