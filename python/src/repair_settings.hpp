#pragma once

#include "divfree/enforce/mass/enforce_mass.hpp"

namespace divfree::python {

/// What is to be done to every frame of a density.
struct RepairSettings {
  MassGoal goal;  ///< Its total is not set here, since each frame has its own.
  bool is_float32;
};

}  // namespace divfree::python
