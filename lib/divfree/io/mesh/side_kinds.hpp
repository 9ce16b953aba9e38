#pragma once

#include <filesystem>

#include "divfree/geometry/geometry_spec.hpp"

namespace divfree {

/// The kinds that a mesh file gives to those of its sides which `given` does not settle. Only
/// VTKHDF can, by the attribute `kind` of a side's field array.
/// @throws Error if such a side is of an unknown kind.
[[nodiscard]] SideKinds read_side_kinds(const std::filesystem::path& mesh, const SideKinds& given);

}  // namespace divfree
