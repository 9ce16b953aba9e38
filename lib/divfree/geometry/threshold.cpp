#include "divfree/geometry/threshold.hpp"

#include <array>

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 6> symbols{"<", "<=", ">", ">=", "==", "!="};

}  // namespace

bool Threshold::contains(double value) const {
  switch (relation) {
    case Relation::less:
      return value < level;
    case Relation::at_most:
      return value <= level;
    case Relation::greater:
      return value > level;
    case Relation::at_least:
      return value >= level;
    case Relation::equal:
      return value == level;
    case Relation::unequal:
      return value < level || value > level;
  }
  return false;
}

std::string_view name(Threshold::Relation relation) {
  return symbols.at(static_cast<int>(relation));
}

Threshold::Relation parse_relation(std::string_view symbol) {
  return parse_name<Threshold::Relation>(symbol, symbols, "test");
}

}  // namespace divfree
