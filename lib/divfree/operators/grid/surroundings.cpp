#include "divfree/operators/grid/surroundings.hpp"

namespace divfree {

Range Surroundings::near_cells(int axis, Index row) const {
  // The first row is the only one whose cells may wrap round the axis, and it is on a side. But
  // under scheme box the second row has the first cell, which a repeated end stores twice.
  const AxisOperator& op = values_.axes[axis];
  const auto cells = op.area.row(row);
  const Index last =
      op.tangential_repeats && cells.size() > 2 ? cells[1].column : cells.back().column;
  return {cells.front().column - 1, last + 2};
}

void Surroundings::survey_line() {
  const int last = values_.dimension() - 1;
  Shape low{};
  Shape high{};
  for (int a = 0; a < last; ++a) {
    low.at(a) = near_cells(a, line_.at(a)).begin;
    high.at(a) = near_cells(a, line_.at(a)).end - 1;
  }
  kinds_.assign(values_.grid.axes[last].size(), 0);
  for_each_index(low, high, [&](const Shape& first) {
    const CellState* states = values_.window.states_from(first);
    const std::span kinds(kinds_);
    for (std::size_t k = 0; k < kinds.size(); ++k)
      kinds[k] |= states[k] == CellState::fluid ? all_fluid : no_fluid;
  });
}

Surroundings::Kind Surroundings::of(const Shape& row) {
  if (!values_.has_obstacles) return all_fluid;
  const int last = values_.dimension() - 1;
  if (row[0] != line_[0] || (last == 2 && row[1] != line_[1])) {
    line_ = with(row, last, 0);
    survey_line();
  }
  const Range cells = near_cells(last, row.at(last));
  int kind = 0;
  for (Index k = cells.begin; k < cells.end; ++k) kind |= kinds_[values_.window.wrapped(last, k)];
  return static_cast<Kind>(kind);
}

}  // namespace divfree
