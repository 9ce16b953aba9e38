#pragma once

#include <string_view>

namespace divfree {

/// The comparison that picks the points of a mask or a solid from a scalar field. NaN passes none.
struct Threshold {
  enum class Relation { less, at_most, greater, at_least, equal, unequal };

  Relation relation = Relation::greater;
  double level = 0.5;

  [[nodiscard]] bool contains(double value) const;
  /// Whether it asks for the sign alone, so that values of both signs are a signed distance.
  [[nodiscard]] bool tests_sign() const {
    return level == 0 && relation != Relation::equal && relation != Relation::unequal;
  }
  bool operator==(const Threshold&) const = default;
};

/// The symbol of a relation, such as "<=".
[[nodiscard]] std::string_view name(Threshold::Relation relation);
[[nodiscard]] Threshold::Relation parse_relation(std::string_view symbol);

}  // namespace divfree
