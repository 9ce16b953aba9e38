#include "divfree/operators/norm.hpp"

#include <array>

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 2> names{"points", "volume"};

}  // namespace

std::string_view name(Norm norm) { return names.at(static_cast<int>(norm)); }
Norm parse_norm(std::string_view text) { return parse_name<Norm>(text, names, "norm"); }

}  // namespace divfree
