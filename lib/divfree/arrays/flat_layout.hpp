#pragma once

#include <utility>
#include <vector>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Numbers the values of a field as one vector: rank by rank, and within a rank by component.
class FlatLayout {
public:
  FlatLayout(Comm comm, std::vector<Shape> shapes);

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }
  [[nodiscard]] int components() const { return static_cast<int>(shapes_.size()); }
  /// The numbers of this rank's values.
  [[nodiscard]] Range own() const { return {start(comm_.rank(), 0), start(comm_.rank() + 1, 0)}; }
  /// Returns the row-major positions, in a component's whole array, of the values that this rank
  /// holds.
  [[nodiscard]] Range positions(int component) const;
  [[nodiscard]] Index number(int component, Index position) const;
  /// Returns the component and the position of the value with this number.
  [[nodiscard]] std::pair<int, Index> locate(Index number) const;

  /// Makes a field of zeros with these shapes. Collective.
  [[nodiscard]] Field make_field() const;

private:
  [[nodiscard]] Index start(int rank, int component) const {
    return starts_[rank * shapes_.size() + component];
  }

  Comm comm_;
  std::vector<Shape> shapes_;
  std::vector<Index> starts_;
  /// For each rank and component, a value's number minus its position.
  std::vector<Index> shifts_;
};

/// Calls visit(local number, value) for each of this rank's values.
template <class AnyField, class Visit>
void for_each_value(AnyField& field, const Visit& visit) {
  Index number = 0;
  for (auto& component : field) {
    for (auto& value : component.values()) visit(number++, value);
  }
}

}  // namespace divfree
