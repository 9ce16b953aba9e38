#include "divfree/enforce/values/symmetry_group.hpp"

#include <utility>

#include "divfree/base/error.hpp"

namespace divfree {

Point Symmetry::image(const Point& point, const Point& middle) const {
  Point result = point;
  for (int d = 0; d < 3; ++d) {
    if (from[d] != d || flip[d] < 0)
      result[d] = middle[d] + flip[d] * (point[from[d]] - middle[from[d]]);
  }
  return result;
}

Symmetry::Partner Symmetry::partner(int c, const std::vector<int>& directions) const {
  if (directions.empty()) return {c, 1.0 * sign};
  const int d = image(directions[c]);
  return {static_cast<int>(std::ranges::find(directions, d) - directions.begin()),
          1.0 * sign * flip[d]};
}

Symmetry Symmetry::in_axes(const std::array<int, 3>& directions) const {
  Symmetry result{.sign = sign};
  for (int a = 0; a < 3; ++a) {
    const auto source = std::ranges::find(directions, from.at(directions.at(a)));
    result.from.at(a) = static_cast<int>(source - directions.begin());
    result.flip.at(a) = flip.at(directions.at(a));
  }
  return result;
}

Symmetry parse_symmetry(const std::string& letters, const std::string& parity,
                        const std::string& axes) {
  const bool is_exchange = letters.size() == 2 && letters[0] != letters[1];
  if ((letters.size() != 1 && !is_exchange) || letters.find_first_not_of(axes) != letters.npos) {
    refuse(
        "{} names '{}', which is no mirror or exchange here. Give one or two of the axes '{}', as "
        "in x, x=odd or xy",
        Option{"symmetry"}, letters, axes);
  }
  if (parity != "even" && parity != "odd") {
    refuse("{} makes {} '{}', which is no parity. Use even or odd", Option{"symmetry"}, letters,
           parity);
  }
  Symmetry symmetry{.sign = parity == "even" ? 1 : -1};
  if (is_exchange) {
    std::swap(symmetry.from.at(letters[0] - 'x'), symmetry.from.at(letters[1] - 'x'));
  } else {
    symmetry.flip.at(letters[0] - 'x') = -1;
  }
  return symmetry;
}

std::vector<Symmetry> generate_group(const std::vector<Symmetry>& generators) {
  std::vector<Symmetry> group(1);
  for (std::size_t k = 0; k < group.size(); ++k) {
    for (const Symmetry& next : generators) {
      Symmetry product{.sign = next.sign * group[k].sign};
      for (int d = 0; d < 3; ++d) {
        product.from[d] = group[k].from[next.from[d]];
        product.flip[d] = next.flip[d] * group[k].flip[next.from[d]];
      }
      if (std::ranges::count(group, product) == 0) group.push_back(product);
    }
  }
  if (std::ranges::count(group, Symmetry{.sign = -1}) > 0) {
    refuse(
        "the entries of {} contradict each other: only the zero field has them all. Name each "
        "once, and give exchanged axes the same parity",
        Option{"symmetry"});
  }
  return group;
}

}  // namespace divfree
