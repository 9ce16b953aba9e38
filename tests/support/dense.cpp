#include "support/dense.hpp"

#include <cmath>
#include <numbers>

#include <Eigen/QR>

namespace divfree::test {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

/// The matrices along one axis. Entry 0 of each array is for the component along the axis, and
/// entry 1 for the components across it.
struct Line {
  std::array<Matrix, 2> balance;
  std::array<Vector, 2> weights;
  std::array<Matrix, 2> zero;   ///< Each row is a combination of values that must vanish.
  std::array<Matrix, 2> fixed;  ///< Each row is a combination that must keep its value.
};

void append(Matrix& matrix, const Matrix& rows) {
  Matrix both(matrix.rows() + rows.rows(), rows.cols());
  if (matrix.rows() > 0) both.topRows(matrix.rows()) = matrix;
  both.bottomRows(rows.rows()) = rows;
  matrix = both;
}

Matrix unit_row(Index size, Index i) { return Vector::Unit(size, i).transpose(); }

Eigen::CompleteOrthogonalDecomposition<Matrix> decompose(const Matrix& matrix) {
  Eigen::CompleteOrthogonalDecomposition<Matrix> factors(matrix.rows(), matrix.cols());
  factors.setThreshold(1e-9);
  return factors.compute(matrix);
}

/// Returns orthonormal bases of the span of a matrix's rows and of its null space.
std::pair<Matrix, Matrix> split_space(const Matrix& rows, Index size) {
  if (rows.rows() == 0) return {Matrix(size, 0), Matrix::Identity(size, size)};
  const auto factors = decompose(rows.transpose());
  const Matrix q = factors.householderQ();
  return {q.leftCols(factors.rank()), q.rightCols(size - factors.rank())};
}

double interior_weight(Scheme scheme, Index offset) {
  const auto k = static_cast<double>(offset);
  if (scheme != Scheme::central4) return std::abs(offset) == 1 ? k / 2 : 0;
  return std::abs(offset) == 1 ? k * 2 / 3 : std::abs(offset) == 2 ? -k / 24 : 0;
}

/// Finds the end rows of the fourth-order derivative H⁻¹ Q, where H holds the weights and e
/// extrapolates to the side. Near the side, Q is a skew matrix minus eeᵀ/2, and Q xᵏ = k H xᵏ⁻¹ up
/// to k = 2.
void close_fourth_order(Matrix& q, Vector& weights, const Matrix& e, double first) {
  const Index n = q.rows();
  q.topLeftCorner(4, 4) = -e.leftCols(4).transpose() * e.leftCols(4) / 2;
  const std::array<std::array<Index, 2>, 6> pairs{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
  Matrix system = Matrix::Zero(12, 10);
  Vector right(12);
  const Vector x = Vector::LinSpaced(n, first, first + static_cast<double>(n - 1));
  for (Index k = 0; k < 3; ++k) {
    const Vector power = x.array().pow(static_cast<double>(k));
    right.segment(4 * k, 4) = -q.topRows(4) * power;
    for (Index p = 0; p < 6; ++p) {
      const auto [i, j] = pairs.at(p);
      system(4 * k + i, p) = power[j];
      system(4 * k + j, p) = -power[i];
    }
    for (Index i = 0; i < 4; ++i)
      system(4 * k + i, 6 + i) = k == 2 ? -2 * x[i] : -static_cast<double>(k);
  }
  const Vector solution = decompose(system).solve(right);
  for (Index p = 0; p < 6; ++p) {
    q(pairs.at(p)[0], pairs.at(p)[1]) += solution[p];
    q(pairs.at(p)[1], pairs.at(p)[0]) -= solution[p];
  }
  q.bottomRows(4) = -Matrix(q.topRows(4)).reverse();
  weights.head(4).array() *= solution.tail(4).array();
  weights.tail(4) = weights.head(4).reverse().eval();
}

Vector widths(const Axis& axis) {
  Vector w(axis.size());
  for (Index i = 0; i < axis.size(); ++i) w[i] = axis.edges()[i + 1] - axis.edges()[i];
  return w;
}

Line periodic_line(const Axis& axis, Scheme scheme) {
  const Index n = axis.size();
  const Index m = axis.repeated_end ? n - 1 : n;
  Vector w = widths(axis);
  if (axis.repeated_end) w[0] = w[m] = (w[0] + w[m]) / 2;
  Line line;
  line.balance.fill(Matrix::Zero(m, n));
  for (Index i = 0; i < m; ++i) {
    const Index before = (i + m - 1) % m;
    if (scheme == Scheme::box) {
      line.balance[0].row(i) = unit_row(n, i) - unit_row(n, before);
      line.balance[1].row(i) = w[i] * unit_row(n, i) / 2 + w[before] * unit_row(n, before) / 2;
      continue;
    }
    line.balance[1](i, i) = w[i];
    if (scheme == Scheme::spectral && axis.is_uniform()) {
      for (Index j = 0; j < m; ++j) {
        for (Index k = 1; 2 * k < m; ++k) {
          const double angle =
              2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(m);
          line.balance[0](i, j) -=
              2 * angle * std::sin(angle * static_cast<double>(i - j)) / static_cast<double>(m);
        }
      }
    } else {
      for (Index k = -2; k <= 2; ++k)
        line.balance[0](i, (i + k + 2 * m) % m) += interior_weight(scheme, k);
    }
  }
  if (axis.repeated_end) {
    w[0] = w[m] = w[0] / 2;
    line.zero.fill(unit_row(n, 0) - unit_row(n, m));
  }
  line.weights.fill(w);
  return line;
}

/// Returns the first rows of the derivative at a smooth end. A cubic through four points gives
/// ghost values, to which the interior stencil applies. `x` holds the four positions, in widths of
/// the end cell.
Matrix ghost_rows(const Vector& x, Scheme scheme, Index n) {
  Matrix powers(4, 4);
  for (Index k = 0; k < 4; ++k) powers.col(k) = x.array().pow(static_cast<double>(k));
  Matrix extended(n + 2, n);
  extended << Matrix::Zero(2, n), Matrix::Identity(n, n);
  for (Index depth = 1; depth <= 2; ++depth) {
    const double ghost = x[1] - static_cast<double>(depth + 1);
    const Eigen::RowVector4d at_ghost(1, ghost, ghost * ghost, ghost * ghost * ghost);
    extended.row(2 - depth).head(4) = at_ghost * decompose(powers).pseudoInverse();
  }
  Matrix rows = Matrix::Zero(4, n);
  for (Index i = 0; i < 4; ++i) {
    for (Index k = -2; k <= 2; ++k)
      rows.row(i) += interior_weight(scheme, k) * extended.row(i + k + 2);
  }
  return rows;
}

void use_smooth_end(const Axis& axis, Scheme scheme, bool on_nodes, int end, Matrix& q, Vector& w) {
  const Index n = axis.size();
  const auto at = [&](Index i) { return end == 0 ? i : n - 1 - i; };
  const Vector plain = widths(axis);
  Vector x(4);
  for (Index i = 0; i < 4; ++i)
    x[i] = std::abs(axis.points()[at(i)] - axis.points()[at(0)]) / plain[at(0)];
  const Matrix rows = ghost_rows(x, scheme, n);
  for (Index i = 0; i < 4; ++i) {
    const double share = on_nodes && i == 0 ? 0.5 : 1;
    w[at(i)] = share * plain[at(i)];
    q.row(at(i)) = share * (end == 0 ? Matrix(rows.row(i)) : Matrix(-rows.row(i).reverse()));
  }
}

Line central_line(const Axis& axis, Scheme scheme, bool on_nodes) {
  const Index n = axis.size();
  const bool fourth = scheme == Scheme::central4;
  Matrix e = unit_row(n, 0);
  if (!on_nodes)
    e.leftCols(3) << (fourth ? 1.875 : 1.5), (fourth ? -1.25 : -0.5), (fourth ? 0.375 : 0);
  Matrix q = Matrix::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) q(i, j) = interior_weight(scheme, j - i);
  }
  Vector w = widths(axis);
  if (fourth) {
    close_fourth_order(q, w, e, on_nodes ? 0 : 0.5);
  } else {
    q.row(0) = (unit_row(n, 0) + unit_row(n, 1)) / 2 - e;
    q.row(n - 1) = -Matrix(q.row(0)).reverse();
    if (on_nodes) w[0] /= 2, w[n - 1] /= 2;
  }
  for (const int end : {0, 1}) {
    if (axis.sides.at(end) == Side::open && axis.ends.at(end) == Ends::smooth && n >= 8)
      use_smooth_end(axis, scheme, on_nodes, end, q, w);
  }
  Line line{.balance = {q, Matrix(w.asDiagonal())}, .weights = {w, w}};
  for (const int end : {1, 0}) {
    const Side side = axis.sides.at(end);
    const Matrix value = end == 0 ? e : e.reverse().eval();
    const Matrix share = fourth ? value : unit_row(n, end * (n - 1));
    if (!on_nodes && is_wall(side))
      line.balance[0] += (end == 0 ? 1 : -1) * share.transpose() * value;
  }
  for (const int end : {1, 0}) {
    const Side side = axis.sides.at(end);
    const Matrix value = end == 0 ? e : e.reverse().eval();
    const bool whole = on_nodes && (side == Side::noslip || side == Side::fixed);
    for (int kind = 0; kind < (whole ? 2 : 1); ++kind) {
      if (side == Side::fixed) append(line.fixed.at(kind), value);
      if (on_nodes && is_wall(side)) append(line.zero.at(kind), value);
      if (!whole) continue;
      Matrix& rows = line.balance.at(kind);
      const Index last = rows.rows() - 1;
      rows.row(end == 0 ? 1 : last - 1) += rows.row(end * last);
      rows = rows.middleRows(1 - end, last).eval();
    }
  }
  return line;
}

Line box_line(const Axis& axis) {
  const Index n = axis.size();
  const Vector w = widths(axis);
  Line line{.weights = {w, w}};
  for (Index j = is_wall(axis.sides[0]) ? 0 : 1; j < n + (is_wall(axis.sides[1]) ? 1 : 0); ++j) {
    const Matrix low = j > 0 ? unit_row(n, j - 1) : Matrix::Zero(1, n);
    const Matrix high = j < n ? unit_row(n, j) : Matrix::Zero(1, n);
    append(line.balance[0], high - low);
    append(line.balance[1], (high + low) * w.asDiagonal() / 2);
  }
  for (const int end : {0, 1}) {
    if (axis.sides.at(end) == Side::fixed) append(line.fixed[0], unit_row(n, end * (n - 1)));
  }
  return line;
}

Line staggered_line(const Axis& axis) {
  const Index n = axis.size();
  const Index stored = axis.faces == Faces::both ? n + 1 : n;
  const auto face = [&](Index j) -> Matrix {
    Index k = axis.faces == Faces::high ? j - 1 : j;
    if (axis.is_periodic()) k = (k + stored) % stored;
    return k >= 0 && k < stored ? unit_row(stored, k) : Matrix::Zero(1, stored);
  };
  const Vector w = widths(axis);
  Line line{.weights = {Vector::Zero(stored), w}};
  for (Index i = 0; i < n; ++i) {
    line.weights[0] += (face(i) + face(i + 1)).transpose() * w[i] / 2;
    if (face(i).isZero() && axis.sides[0] == Side::open) continue;
    if (face(i + 1).isZero() && axis.sides[1] == Side::open) continue;
    append(line.balance[0], face(i + 1) - face(i));
    append(line.balance[1], w[i] * unit_row(n, i));
  }
  if (axis.is_periodic() && stored > n) {
    append(line.zero[0], face(0) - face(n));
    line.weights[0][0] = line.weights[0][n] = (w[0] + w[n - 1]) / 4;
  }
  for (const int end : {0, 1}) {
    if (is_wall(axis.sides.at(end))) append(line.zero[0], face(end * n));
    if (axis.sides.at(end) == Side::fixed) append(line.fixed[0], face(end * n));
  }
  return line;
}

Line make_line(const GridCase& grid_case, const Axis& axis) {
  if (grid_case.scheme == Scheme::staggered) return staggered_line(axis);
  if (axis.is_periodic()) return periodic_line(axis, grid_case.scheme);
  if (grid_case.scheme == Scheme::box) return box_line(axis);
  return central_line(axis, grid_case.scheme, grid_case.grid.location == Location::nodes);
}

Vector as_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

/// On centres, central2 gives the flux through a side that is not smooth by a line in r².
void extrapolate_in_squares(const Axis& axis, Line& line) {
  const Index n = axis.size();
  line.fixed[0] = Matrix(0, n);
  for (const int end : {0, 1}) {
    const Side side = axis.sides.at(end);
    if (is_wall(side) || (side == Side::open && axis.ends.at(end) == Ends::smooth && n >= 8))
      continue;
    const Index outer = end * (n - 1);
    const Index inner = end == 0 ? 1 : n - 2;
    const double a = std::pow(axis.points()[outer], 2);
    const double b = std::pow(axis.points()[inner], 2);
    const double s = std::pow(axis.edges()[end * n], 2);
    const Matrix value = ((s - b) * unit_row(n, outer) + (a - s) * unit_row(n, inner)) / (a - b);
    line.balance[0].row(outer) =
        (end == 0 ? -1 : 1) * (value - (unit_row(n, outer) + unit_row(n, inner)) / 2);
    if (side == Side::fixed) append(line.fixed[0], value);
  }
}

/// Along a radius, a scheme differences r u, and a row's area is the scheme's difference of r² / 2.
Line radial_line(const GridCase& grid_case, int a) {
  const Axis& axis = grid_case.grid.axes[a];
  const Location location = grid_case.grid.location;
  const Index n = axis.size();
  Line line = make_line(grid_case, axis);
  Vector radii = as_vector(grid_case.grid.positions(a, a));
  const Vector discs = as_vector(axis.edges()).array().square() / 2;
  Vector areas = discs.tail(n) - discs.head(n);
  if (grid_case.scheme != Scheme::box && grid_case.scheme != Scheme::staggered) {
    Axis open = axis;
    for (const int end : {0, 1}) {
      if (axis.sides.at(end) != Side::open) open.ends.at(end) = Ends::numpy;
      open.sides.at(end) = Side::open;
    }
    Line whole = make_line(grid_case, open);
    if (location == Location::centres && grid_case.scheme != Scheme::central4) {
      extrapolate_in_squares(axis, line);
      extrapolate_in_squares(open, whole);
    }
    areas = whole.balance[0] * radii.cwiseAbs2() / 2;
  }
  line.balance[1] *= areas.cwiseQuotient(line.weights[1]).asDiagonal();
  for (Index row = 0; grid_case.scheme == Scheme::box && row < line.balance[1].rows(); ++row) {
    const Index edge = row + (is_wall(axis.sides[0]) ? 0 : 1);
    for (Index i = std::max<Index>(edge - 1, 0); i <= std::min(edge, n - 1); ++i)
      line.balance[1](row, i) = std::abs(radii[i] * radii[i] / 2 - discs[edge]);
  }
  line.balance[0] *= radii.asDiagonal();
  if (line.fixed[0].rows() > 0) line.fixed[0] *= radii.asDiagonal();
  // A value on the axis is 0, so any weight serves for it.
  line.weights = {line.weights[0].cwiseProduct((radii.array() > 0).select(radii, 1).matrix()),
                  areas};
  return line;
}

Matrix kronecker(const std::vector<Matrix>& factors) {
  Matrix product = Matrix::Ones(1, 1);
  for (const Matrix& factor : factors) {
    Matrix larger(product.rows() * factor.rows(), product.cols() * factor.cols());
    for (Index i = 0; i < product.rows(); ++i) {
      for (Index j = 0; j < product.cols(); ++j) {
        larger.block(i * factor.rows(), j * factor.cols(), factor.rows(), factor.cols()) =
            product(i, j) * factor;
      }
    }
    product = larger;
  }
  return product;
}

}  // namespace

std::vector<double> dense_projection(const GridCase& grid_case, const std::vector<double>& u,
                                     const std::vector<double>& weight_factors) {
  std::vector<Line> lines;
  lines.reserve(grid_case.grid.axes.size());
  for (int a = 0; a < grid_case.grid.dimension(); ++a) {
    lines.push_back(grid_case.grid.is_curved_along(a)
                        ? radial_line(grid_case, a)
                        : make_line(grid_case, grid_case.grid.axes[a]));
  }
  const Index size = std::ssize(u);
  Matrix divergence;
  Matrix zero(0, size);
  Matrix fixed(0, size);
  Vector weights(size);
  Index start = 0;
  for (std::size_t c = 0; c < lines.size(); ++c) {
    const auto product = [&](const auto& factor) {
      std::vector<Matrix> factors(lines.size());
      for (std::size_t a = 0; a < lines.size(); ++a) factors[a] = factor(a, a == c ? 0 : 1);
      const Matrix block = kronecker(factors);
      Matrix rows = Matrix::Zero(block.rows(), size);
      rows.middleCols(start, block.cols()) = block;
      return rows;
    };
    const Matrix term = product([&](std::size_t a, int kind) { return lines[a].balance.at(kind); });
    divergence = c == 0 ? term : (divergence + term).eval();
    for (std::size_t along = 0; along < lines.size(); ++along) {
      for (const auto& [rows, all] :
           {std::pair(&Line::zero, &zero), std::pair(&Line::fixed, &fixed)}) {
        if ((lines[along].*rows).at(along == c ? 0 : 1).rows() == 0) continue;
        append(*all, product([&, rows = rows](std::size_t a, int kind) -> Matrix {
          const Index n = lines[a].weights.at(kind).size();
          return a == along ? (lines[a].*rows).at(kind) : Matrix::Identity(n, n);
        }));
      }
    }
    const Index length = count(grid_case.grid.component_shape(static_cast<int>(c)));
    const Matrix w = product(
        [&](std::size_t a, int kind) -> Matrix { return lines[a].weights.at(kind).transpose(); });
    weights.segment(start, length) = w.row(0).segment(start, length);
    start += length;
  }

  // In the variables x = √W v, the norm is Euclidean. Among the admissible x, the result is nearest
  // in the fixed values first, and then in the others.
  for (Index i = 0; i < std::ssize(weight_factors); ++i) weights[i] *= weight_factors[i];
  const Vector root = weights.cwiseSqrt();
  const Vector x = root.cwiseProduct(Eigen::Map<const Vector>(u.data(), size));
  append(zero, divergence);
  const Matrix admissible = split_space(zero * root.cwiseInverse().asDiagonal(), size).second;
  Vector y = admissible.transpose() * x;
  const Matrix held = split_space(fixed * root.cwiseInverse().asDiagonal(), size).first.transpose();
  const Matrix reach = held * admissible;
  if (reach.size() > 0 && reach.norm() > 1e-9) y += decompose(reach).solve(held * x - reach * y);
  const Vector v = (admissible * y).cwiseQuotient(root);
  return {v.begin(), v.end()};
}

}  // namespace divfree::test
