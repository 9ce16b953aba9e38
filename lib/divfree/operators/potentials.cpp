#include "divfree/operators/potentials.hpp"

#include "divfree/arrays/flat_layout.hpp"

namespace divfree {

Field FieldMap::operator()(const Field& from) const {
  Field to = FlatLayout(from[0].comm(), to_shapes).make_field();
  for (const Term& term : terms) term.forward(from[term.from], to[term.to]);
  return to;
}

Field FieldMap::transposed(const Field& to) const {
  Field from = FlatLayout(to[0].comm(), from_shapes).make_field();
  for (const Term& term : terms) term.transposed(to[term.to], from[term.from]);
  return from;
}

std::vector<CurlTerm> curl_terms(const std::vector<int>& directions) {
  if (directions.size() == 2) {
    const double sign = directions[0] < directions[1] ? 1 : -1;
    return {{0, 0, 1, sign}, {0, 1, 0, -sign}};
  }
  std::vector<CurlTerm> terms;
  for (int to = 0; to < 3; ++to) {
    for (const int axis : {(to + 1) % 3, (to + 2) % 3}) {
      terms.push_back(
          {3 - to - axis, to, axis, directions[axis] == (directions[to] + 1) % 3 ? 1.0 : -1.0});
    }
  }
  return terms;
}

void multiply(Field& values, const Field& factors) {
  for (std::size_t c = 0; c < values.size(); ++c) {
    std::ranges::transform(values[c].values(), factors[c].values(), values[c].values().begin(),
                           std::multiplies());
  }
}

}  // namespace divfree
