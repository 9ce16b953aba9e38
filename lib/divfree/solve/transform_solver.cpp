#include "divfree/solve/transform_solver.hpp"

#include "divfree/base/error.hpp"

namespace divfree {

int TransformSolver::line_axis(std::span<const AxisOperator> axes) {
  // Solving along the distributed axis saves two transposes, which outweighs a short dense basis.
  constexpr Index short_axis = 512;
  const auto dense_size = [](const AxisOperator& axis) { return axis.circulant ? 0 : axis.rows(); };
  const auto longest = std::ranges::max_element(axes, {}, dense_size);
  const int chosen =
      dense_size(*longest) > short_axis ? static_cast<int>(longest - axes.begin()) : 0;
  for (int a = 0; a < std::ssize(axes); ++a) {
    if (a != chosen && dense_size(axes[a]) > AxisModes::longest_dense_axis) {
      refuse(
          "the direct solver takes one axis of over {} points that is not periodic and uniform, "
          "and this grid has two. Solve iteratively with -- -pc_type hypre",
          AxisModes::longest_dense_axis);
    }
  }
  return chosen;
}

TransformSolver::TransformSolver(std::span<const AxisOperator> axes)
    : line_axis_(line_axis(axes)), modes_(axes.size()) {
  for (int a = 0; a < std::ssize(axes); ++a) {
    if (a == line_axis_ && !axes[a].circulant) {
      banded_.emplace(axes[a]);
      continue;
    }
    const AxisModes& modes = modes_[a].emplace(axes[a]);
    if (a == line_axis_) continue;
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

void TransformSolver::solve_lines(const Lines& lines) const {
  if (banded_) {
    banded_->solve(lines, p_, q_);
    return;
  }
  // A Fourier axis is solved along only if it is the first, where lines lie side by side.
  const AxisModes& modes = *modes_[line_axis_];
  const double* p = &p_[lines.first];
  const double* q = &q_[lines.first];
  modes.analyse(lines);
  for (Index k = 0; k < lines.length; ++k) {
    const double stiffness = modes.stiffness()[k];
    const double mass = modes.mass()[k];
    double* row = &lines(0, k);
#pragma omp simd
    for (Index line = 0; line < lines.count; ++line) {
      const double eigenvalue = p[line] * stiffness + q[line] * mass;
      const double is_null = eigenvalue == 0 ? 1 : 0;
      row[line] *= (1 - is_null) / (eigenvalue + is_null);
    }
  }
  modes.synthesise(lines);
}

void TransformSolver::solve(Slab& values) const {
  const auto along = [&](int axis, const auto& work) {
    sweep_.run(axis, values, values, false,
               [&](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) { work(lines); });
  };
  const int dimension = static_cast<int>(modes_.size());
  for (int a = dimension - 1; a >= 0; --a) {
    if (a != line_axis_) along(a, [&](const Lines& lines) { modes_[a]->analyse(lines); });
  }
  along(line_axis_, [&](const Lines& lines) { solve_lines(lines); });
  for (int a = 0; a < dimension; ++a) {
    if (a != line_axis_) along(a, [&](const Lines& lines) { modes_[a]->synthesise(lines); });
  }
}

}  // namespace divfree
