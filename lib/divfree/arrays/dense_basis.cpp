#include "divfree/arrays/dense_basis.hpp"

#include <numeric>

#include "divfree/arrays/lookahead.hpp"

namespace divfree {
namespace {

/// A matrix is stored in panels of this many rows, each of them by columns.
constexpr Index panel_rows = 8;
/// This many sets of lanes take their turn with a panel while it is in the cache.
constexpr Index sets_at_once = 2;

/// Stores the size × size matrix in panels. The last is padded with zeros.
std::vector<double> in_panels(Index size, const auto& entry) {
  std::vector<double> panels(ceil_div(size, panel_rows) * panel_rows * size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j)
      panels[(i / panel_rows * size + j) * panel_rows + i % panel_rows] = entry(i, j);
  }
  return panels;
}

/// Sets panel_rows rows of `product` to the panel times the `size` rows of `factor`. It works in
/// tiles whose sums fill half of the vector registers, of which there are 32 only at width 8.
template <int width>
void multiply_panel(const double* panel, const Lanes* factor, Index size, Lanes* product) {
  constexpr Index tile_rows = width == 8 ? 8 : 4;
  for (Index top = 0; top < panel_rows; top += tile_rows) {
    for (Index lane = 0; lane < Lanes::count; lane += Index{2} * width) {
      Pack<width> left[tile_rows] = {};
      Pack<width> right[tile_rows] = {};
      for (Index j = 0; j < size; ++j) {
#pragma GCC unroll 8
        for (Index i = 0; i < tile_rows; ++i) {
          left[i] += panel[j * panel_rows + top + i] * factor[j].pack<width>(lane);
          right[i] += panel[j * panel_rows + top + i] * factor[j].pack<width>(lane + width);
        }
      }
#pragma GCC unroll 8
      for (Index i = 0; i < tile_rows; ++i) {
        product[top + i].pack<width>(lane) = left[i];
        product[top + i].pack<width>(lane + width) = right[i];
      }
    }
  }
}

/// Multiplies `sets` sets of `size` rows, which start `stride` rows apart. The padding of the last
/// panel overwrites the rows that follow each product.
void multiply_sets(const double* panels, Index size, const Lanes* factors, Lanes* products,
                   Index sets, Index stride) {
  vectorised([=, &lookahead = Lookahead::shared()](auto width) {
    for (Index top = 0; top < size; top += panel_rows) {
      for (Index set = 0; set < sets; ++set) {
        lookahead.fetch(2 * panel_rows);
        multiply_panel<width>(panels + top * size, factors + set * stride, size,
                              products + set * stride + top);
      }
    }
  });
}

}  // namespace

DenseBasis::Block::Block(Range rows, std::span<const double> columns) : rows(rows) {
  const Index size = rows.size();
  analysis = in_panels(size, [&](Index i, Index j) { return columns[i * size + j]; });
  synthesis = in_panels(size, [&](Index i, Index j) { return columns[j * size + i]; });
}

DenseBasis::DenseBasis(Index n, std::span<const double> columns) : mode_rows_(n) {
  blocks_.emplace_back(Range{0, n}, columns);
  std::iota(mode_rows_.begin(), mode_rows_.end(), 0);
  point_rows_ = mode_rows_;
}

DenseBasis::DenseBasis(Index n, std::span<const double> even_columns,
                       std::span<const double> odd_columns)
    : mode_rows_(n) {
  const Index evens = ceil_div(n, 2);
  blocks_.emplace_back(Range{0, evens}, even_columns);
  blocks_.emplace_back(Range{evens, n}, odd_columns);
  std::iota(mode_rows_.begin(), mode_rows_.end(), 0);
  for (Index j = 0; j < n; ++j) point_rows_.push_back(j < evens ? j : evens + n - 1 - j);
}

void DenseBasis::fold(Lanes* rows) const {
  if (blocks_.size() == 1) return;
  vectorised([rows, odd = blocks_[1].rows](auto width) {
    for (Index j = 0; j < odd.size(); ++j) {
      for (Index lane = 0; lane < Lanes::count; lane += width) {
        const Pack<width> low = rows[j].pack<width>(lane);
        const Pack<width> high = rows[odd.begin + j].pack<width>(lane);
        rows[j].pack<width>(lane) = low + high;
        rows[odd.begin + j].pack<width>(lane) = low - high;
      }
    }
  });
}

void DenseBasis::multiply(const ConstLines& from, const Lines& to, bool is_analysis) const {
  const Index stride = from.length + panel_rows;
  Lanes* factors = work_rows(2 * sets_at_once * stride);
  Lanes* products = factors + sets_at_once * stride;
  for (Index first = 0; first < from.count; first += sets_at_once * Lanes::count) {
    const Index sets = std::min(sets_at_once, ceil_div(from.count - first, Lanes::count));
    for (Index set = 0; set < sets; ++set) {
      Lanes* rows = factors + set * stride;
      to_lanes(from, first + set * Lanes::count, rows,
               (is_analysis ? point_rows_ : mode_rows_).data());
      if (is_analysis) fold(rows);
    }
    for (const Block& block : blocks_) {
      multiply_sets((is_analysis ? block.analysis : block.synthesis).data(), block.rows.size(),
                    factors + block.rows.begin, products + block.rows.begin, sets, stride);
    }
    for (Index set = 0; set < sets; ++set) {
      Lanes* rows = products + set * stride;
      if (!is_analysis) fold(rows);
      from_lanes(rows, (is_analysis ? mode_rows_ : point_rows_).data(), to,
                 first + set * Lanes::count, false);
    }
  }
}

void DenseBasis::analyse(const ConstLines& from, const Lines& to) const {
  multiply(from, to, true);
}

void DenseBasis::synthesise(const Lines& lines) const { multiply(lines, lines, false); }

}  // namespace divfree
