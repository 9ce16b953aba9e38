#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Brings a constraint's quantities to the nodes or cell centres, where they can be displayed.
/// Values may sit on faces, and control volumes on corners. Every function is collective.
class PointView {
public:
  PointView() = default;
  PointView(const PointView&) = delete;
  PointView& operator=(const PointView&) = delete;
  virtual ~PointView() = default;

  /// Writes component c of a vector field to `values`.
  virtual void component(const Field& u, int c, Slab& values) const = 0;
  /// Writes a balance per unit volume to `values`.
  virtual void divergence(const Slab& balance, Slab& values) const = 0;
  /// Writes λ, or any other scalar that has one value for each control volume, to `values`.
  virtual void multiplier(const Slab& multiplier, Slab& values) const = 0;
};

}  // namespace divfree
