#include "divfree/solve/transform_solver.hpp"

#include <algorithm>
#include <utility>

#include "divfree/arrays/lookahead.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// The length of each axis that would need a costly dense basis, and 0 for the others.
std::vector<Index> dense_sizes(std::span<const AxisOperator> axes,
                               const std::vector<AxisBasis>& bases) {
  std::vector<Index> sizes;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const bool is_costly = bases[a].is_dense() && axes[a].rows() > TransformSolver::short_axis;
    sizes.push_back(is_costly ? axes[a].rows() : 0);
  }
  return sizes;
}

/// The line axis needs no basis, so it is the one whose basis would cost the most. If none is
/// costly, it is the first. On a sphere it is always the latitude.
int choose_line_axis(std::span<const AxisOperator> axes, const std::vector<AxisBasis>& bases) {
  const std::vector<Index> sizes = dense_sizes(axes, bases);
  int chosen = static_cast<int>(std::ranges::max_element(sizes) - sizes.begin());
  for (int a = 0; a < std::ssize(axes); ++a) chosen = axes[a].volume ? a : chosen;
  for (int a = 0; a < std::ssize(axes); ++a) {
    if (a != chosen && sizes[a] > AxisModes::longest_dense_axis) {
      refuse(
          "the direct solver takes one axis of over {} points that needs a dense basis, as a "
          "stretched or open one does, and this grid has two. Solve iteratively with {}, or gamg",
          AxisModes::longest_dense_axis, Option{Option::petsc, "-pc_type hypre"});
    }
  }
  return chosen;
}

}  // namespace

double TransformSolver::dense_basis_bytes(std::span<const AxisOperator> axes) {
  std::vector<Index> sizes = dense_sizes(axes, std::vector<AxisBasis>(axes.begin(), axes.end()));
  sizes.erase(std::ranges::max_element(sizes));  // That is the line axis.
  if (sizes.empty()) return 0;
  // LAPACK needs two matrices, and as much again for its work, to diagonalise the longest other.
  const auto n =
      static_cast<double>(std::min(std::ranges::max(sizes), AxisModes::longest_dense_axis));
  return 4 * sizeof(double) * n * n;
}

TransformSolver::TransformSolver(std::span<const AxisOperator> axes) : modes_(axes.size()) {
  const std::vector<AxisBasis> bases(axes.begin(), axes.end());
  line_axis_ = choose_line_axis(axes, bases);
  // A longer FFT leaves the cache at each of its stages, whereas an elimination does so only once.
  constexpr Index longest_cached_fft = 16384;
  for (int a = 0; a < std::ssize(axes); ++a) {
    const bool suits_fft =
        axes[a].spectral || (axes[a].circulant && axes[a].rows() <= longest_cached_fft);
    if (a == line_axis_ && !suits_fft) {
      for (const AxisOperator& wave : axes[a].waves) banded_.emplace_back(wave);
      if (banded_.empty()) banded_.emplace_back(axes[a]);
      continue;
    }
    if (a == line_axis_) {
      circulant_.emplace(AxisModes(axes[a], bases[a]));
      continue;
    }
    const AxisModes& modes = modes_[a].emplace(axes[a], bases[a]);
    // In this axis's modes, p is a product of masses, and q is a sum of such products in each of
    // which one mass is replaced by its stiffness.
    std::vector<double> p;
    std::vector<double> q;
    for (std::size_t line = 0; line < p_.size(); ++line) {
      for (Index k = 0; k < axes[a].rows(); ++k) {
        p.push_back(p_[line] * modes.mass()[k]);
        q.push_back(q_[line] * modes.mass()[k] + p_[line] * modes.stiffness()[k]);
      }
    }
    p_ = std::move(p);
    q_ = std::move(q);
  }
}

void TransformSolver::solve_banded(const Lines& lines) const {
  const Index modes = std::ssize(p_);
  const auto wave_of = [&](Index line) {
    const Index k = lines.first + line;
    return 2 * k == modes ? 0 : std::min({k, modes - k, std::ssize(banded_) - 1});
  };
  for (Index begin = 0, end = 0; begin < lines.count; begin = end) {
    while (end < lines.count && wave_of(end) == wave_of(begin)) ++end;
    banded_[wave_of(begin)].solve({&lines(begin, 0), lines.length, end - begin, lines.point_stride,
                                   lines.line_stride, lines.first + begin},
                                  p_, q_);
  }
}

void TransformSolver::solve(std::span<const double> b, Slab& values) const {
  const auto analysis = [this](int axis) -> LineSweep::Work {
    return [=, this](const ConstLines& from, const Lines& to, bool /*add*/) {
      modes_[axis]->analyse(from, to);
    };
  };
  const auto synthesis = [this](int axis) -> LineSweep::Work {
    return [=, this](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) {
      modes_[axis]->synthesise(lines);
    };
  };
  const auto solve_lines = [this](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) {
    circulant_ ? circulant_->solve(lines, p_, q_) : solve_banded(lines);
  };
  const double* own = values.values().data();
  const int last = static_cast<int>(modes_.size()) - 1;
  // The first transform reads b, which saves copying it.
  const auto analyse_b = [&](const ConstLines& /*from*/, const Lines& to, bool /*add*/) {
    ConstLines from = to;
    from.data = &b[to.data - own];
    modes_[last]->analyse(from, to);
  };
  if (line_axis_ == last && b.data() != own) std::ranges::copy(b, values.values().begin());

  // The axes within a plane are transformed together, one block of planes at a time.
  for_each_cached_block({&values}, [&](Range block) {
    // The next block of b is fetched too.
    const std::span<const double> part = values.values(block);
    const std::span<const double> rest = b.subspan(part.data() + part.size() - own);
    if (b.data() != own) Lookahead::shared().expect(rest.first(std::min(part.size(), rest.size())));
    for (int a = last; a > 0; --a) {
      if (a != line_axis_)
        LineSweep::run(block, a, values, values, false, a == last ? analyse_b : analysis(a));
    }
  });
  if (line_axis_ != 0) sweep_.run(0, values, values, false, analysis(0));
  sweep_.run(line_axis_, values, values, false, solve_lines);
  if (line_axis_ != 0) sweep_.run(0, values, values, false, synthesis(0));
  for_each_cached_block({&values}, [&](Range block) {
    for (int a = last; a > 0; --a) {
      if (a != line_axis_) LineSweep::run(block, a, values, values, false, synthesis(a));
    }
  });
}

}  // namespace divfree
