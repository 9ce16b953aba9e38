#include "divfree/geometry/wall_kinds.hpp"

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 2> names{"cut", "staircase"};

}  // namespace

std::string_view name(Surface surface) { return names.at(static_cast<int>(surface)); }
Surface parse_surface(std::string_view text) {
  return parse_name<Surface>(text, names, "kind of surface");
}

}  // namespace divfree
