#include "divfree/check/mismatch_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/operators/grid/grid_values.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"

namespace divfree {

using namespace vector3;

/// This rank's lines, as rows over the positions in one component's array.
struct MismatchSurvey::Lines {
  /// `depths` are the distances of the inner points from the side. The line's value on the side
  /// must have been added to `side_values`.
  void end_line(const LineEnd& end, const std::vector<Index>& inner,
                const std::vector<double>& depths) {
    ends.push_back(end);
    side_values.end_row();
    for (std::size_t order = 0; order < orders; ++order) {
      const std::vector<double> weights =
          difference_weights(std::span(depths).first(std::min(order + 1, depths.size())), 0);
      for (std::size_t k = 0; k < weights.size(); ++k)
        extrapolations.at(order).add(inner[k], weights[k]);
      extrapolations.at(order).end_row();
    }
  }

  std::vector<LineEnd> ends;
  SparseRows side_values;
  std::array<SparseRows, orders> extrapolations;
};

namespace {

/// A frame is clear if one of its sums of squares is ten times the other. No frame counts for more
/// than four clear ones, so that one which happens to be exact cannot outvote the rest by far.
constexpr double clear_vote = 1;
constexpr double strongest_vote = 4;

/// The neighbour of a node that lies most nearly in a direction, if one is within 60° of it.
std::optional<Index> next_along(const MeshDomain& domain, std::span<const Index> simplices,
                                Index node, const Point& direction) {
  std::optional<Index> best;
  double best_cosine = 0.5;
  for (const Index s : simplices) {
    for (const Index other : domain.corners(domain.simplices[s])) {
      const Point step = domain.mesh.offset(node, other);
      const double cosine = inner(step, direction) / length(step);
      if (cosine > best_cosine) std::tie(best, best_cosine) = std::pair(other, cosine);
    }
  }
  return best;
}

/// A grid's field with NaN where it is not in the fluid. Face i of an axis goes with cell i.
Field fluid_values(const Field& u, const Slab& states) {
  Field fluid = copy_of(u);
  Slab marks(states.comm(), states.shape());
  std::ranges::transform(states.values(), marks.values().begin(), [](double state) {
    return state == static_cast<double>(CellState::fluid) ? 0 : NAN;
  });
  for (Slab& component : fluid) {
    std::vector<Stencil> factors;
    for (int a = 0; a < 3; ++a) {
      std::vector<Index> cells(component.shape().at(a));
      for (Index i = 0; i < std::ssize(cells); ++i)
        cells[i] = std::min(i, states.shape().at(a) - 1);
      factors.push_back(Stencil::selection(cells, states.shape().at(a)));
    }
    TensorProduct(states.comm(), factors).apply(marks, component, Store::add);
  }
  return fluid;
}

}  // namespace

void MismatchSurvey::add_component(const Shape& shape, const Lines& lines) {
  const Comm& comm = geometry_.comm();
  const Index columns = FlatLayout(comm, {shape}).own().size();
  components_.push_back({lines.ends, {comm, lines.side_values, columns}, {}});
  for (const SparseRows& rows : lines.extrapolations)
    components_.back().extrapolations.emplace_back(comm, rows, columns);
}

MismatchSurvey::MismatchSurvey(const Geometry& geometry, const CorrectionOptions& options)
    : geometry_(geometry) {
  if (const Domain* domain = geometry.domain()) {
    add_grid_lines(domain->grid(), options);
  } else {
    add_mesh_lines(*geometry.mesh(), options);
  }
}

void MismatchSurvey::add_grid_lines(const Grid& grid, const CorrectionOptions& options) {
  const Comm& comm = geometry_.comm();
  for (int c = 0; c < grid.dimension(); ++c) {
    const Shape shape = grid.component_shape(c);
    std::vector<std::vector<double>> positions;
    for (int a = 0; a < grid.dimension(); ++a) positions.push_back(grid.positions(c, a));
    Lines lines;
    const auto add_side = [&](int a, int end) {
      const auto at = [&](Index k) { return end == 0 ? k : shape.at(a) - 1 - k; };
      const auto depth = [&](Index k) {
        return std::abs(positions[a][at(k)] - grid.side_position(a, end));
      };
      // The value on the side is the first one, if that lies there. Otherwise it comes from the
      // line through the first two, and only the normal component at a fixed side is then held.
      const Index first_inner = depth(0) == 0 ? 1 : 2;
      const Side kind = grid.axes[a].sides.at(end);
      const bool is_held =
          first_inner == 1 ? a == c || kind != Side::wall : a == c && kind == Side::fixed;
      if (!is_held || shape.at(a) <= first_inner + 1) return;
      const Shape side_shape = with(shape, a, 1);
      const Range share = even_share(count(side_shape), comm.size(), comm.rank());
      for (Index line = share.begin; line < share.end; ++line) {
        const Shape index = unflat(line, side_shape);
        const auto position = [&](Index k) { return flat(with(index, a, at(k)), shape); };
        const double beyond = depth(0) / (depth(1) - depth(0));
        lines.side_values.add(position(0), 1 + beyond);
        lines.side_values.add(position(1), -beyond);
        std::vector<Index> inner;
        std::vector<double> depths;
        for (Index k = first_inner; k < std::min(first_inner + orders, shape.at(a) - 1); ++k) {
          inner.push_back(position(k));
          depths.push_back(depth(k));
        }
        Point place{};
        for (int b = 0; b < grid.dimension(); ++b)
          place.at(grid.axes[b].direction()) =
              b == a ? grid.side_position(a, end) : positions[b][index.at(b)];
        lines.end_line({kind, place}, inner, depths);
      }
    };
    for (int a = 0; a < grid.dimension(); ++a) {
      for (const int end : {0, 1}) {
        if (options.spreads_from(grid.axes[a], end)) add_side(a, end);
      }
    }
    add_component(shape, lines);
  }
}

/// A line starts at a node of a side, and follows the edges that run most nearly along its normal.
void MismatchSurvey::add_mesh_lines(const MeshDomain& domain, const CorrectionOptions& options) {
  if (!domain.on_nodes()) return;  // No cell lies on a side.
  static_assert(orders <= overlap);
  const HeldItems& nodes = domain.held_nodes();
  const std::vector<Side> kinds = node_sides(domain, {Side::wall, Side::fixed, Side::noslip});
  const std::vector<Point>& points = domain.mesh.points;
  const Lists simplices = simplices_by_node(domain);
  std::vector<Point> inward(points.size());
  for (const BoundaryFace& face : domain.boundary) {
    if (!options.spreads_from(domain.sides[face.side].kind)) continue;
    for (const Index node : domain.corners(face)) inward[node] = inward[node] - face.area;
  }
  Lines lines;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (!nodes.owns(node) || length(inward[node]) == 0) continue;
    const Point normal = 1 / length(inward[node]) * inward[node];
    std::vector<Index> chain;
    std::vector<double> depths;
    for (Index last = node; chain.size() < orders; last = chain.back()) {
      const std::optional<Index> next = next_along(domain, simplices[last], last, normal);
      if (!next || kinds[*next] != Side::open) break;
      chain.push_back(*next);
      depths.push_back(inner(domain.mesh.offset(node, *next), normal));
    }
    if (chain.size() < 2) continue;
    for (Index& link : chain) link = nodes.number(link);
    lines.side_values.add(nodes.number(node), 1);
    lines.end_line({kinds[node], points[node], kinds[node] == Side::wall ? normal : Point{}}, chain,
                   depths);
  }
  add_component(domain.shape, lines);
  components_.resize(domain.mesh.dimension, Component(components_[0]));
}

void MismatchSurvey::add(const Field& u, const FixedValues& fixed) {
  const Slab* states = geometry_.states();
  const Field masked = states != nullptr ? fluid_values(u, *states) : Field();
  const Field& values = states != nullptr ? masked : u;
  Misses at_walls;
  Misses at_fixed_sides;
  std::vector<std::vector<double>> inputs;
  for (std::size_t c = 0; c < components_.size(); ++c)
    inputs.push_back(components_[c].side_values * values[c].values());
  for (int c = 0; c < std::ssize(components_); ++c) {
    const Component& lines = components_[c];
    const std::vector<double> given =
        fixed.field != nullptr ? lines.side_values * (*fixed.field)[c].values() : inputs[c];
    const auto held_value = [&](std::size_t line) {
      const auto& [kind, place, normal] = lines.ends[line];
      if (kind == Side::fixed) return fixed.formula ? fixed.formula(c, place) : given[line];
      if (normal == Point{}) return 0.0;
      double leak = 0;
      for (std::size_t a = 0; a < inputs.size(); ++a) leak += normal.at(a) * inputs[a][line];
      return inputs[c][line] - leak * normal.at(c);
    };
    std::vector<std::vector<double>> guesses;
    for (const SparseMatrix& extrapolation : lines.extrapolations)
      guesses.push_back(extrapolation * values[c].values());
    for (std::size_t line = 0; line < lines.ends.size(); ++line) {
      const double input = inputs[c][line];
      const double held = held_value(line);
      if (held == input || !std::isfinite(held + input + guesses.back()[line])) continue;
      Misses& misses = lines.ends[line].kind == Side::fixed ? at_fixed_sides : at_walls;
      for (int order = 0; order < orders; ++order) {
        misses.input.at(order) += std::pow(guesses[order][line] - input, 2);
        misses.held.at(order) += std::pow(guesses[order][line] - held, 2);
      }
    }
  }
  add_vote(at_walls, wall_votes_);
  add_vote(at_fixed_sides, fixed_side_votes_);
}

void MismatchSurvey::add_vote(Misses misses, std::vector<double>& votes) const {
  geometry_.comm().sum_each(misses.input);
  geometry_.comm().sum_each(misses.held);
  const double input = std::ranges::min(misses.input);
  const double held = std::ranges::min(misses.held);
  // Frames count by how clear they are, up to a limit, and not by the size of their errors.
  if (input != held)
    votes.push_back(std::clamp(std::log10(held / input), -strongest_vote, strongest_vote));
}

SpreadSides MismatchSurvey::sides_to_spread() const {
  return {.walls = std::reduce(wall_votes_.begin(), wall_votes_.end()) >= 0,
          .fixed = std::reduce(fixed_side_votes_.begin(), fixed_side_votes_.end()) >= 0};
}

bool MismatchSurvey::frames_disagree() const {
  const auto are_split = [](const std::vector<double>& votes) {
    return !votes.empty() && std::ranges::min(votes) < -clear_vote &&
           std::ranges::max(votes) > clear_vote;
  };
  return are_split(wall_votes_) || are_split(fixed_side_votes_);
}

}  // namespace divfree
