#include "divfree/check/survey.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// A survey normally ends after this many frames or points, whichever comes first.
constexpr Index enough_frames = 8;
constexpr double enough_points = 1 << 20;
/// While the field has not yet varied near an undecided end, as when a run starts at rest, the
/// survey goes on to about this many frames or points.
constexpr Index most_frames = 32;
constexpr double most_points = 16 * enough_points;

/// The last frame, the first, the middle one, the quarters, and so on.
std::vector<Index> spread_over(Index count) {
  if (count == 0) return {};
  std::vector<Index> frames{count - 1};
  for (Index parts = 1; parts <= most_frames; parts *= 2) {
    for (Index k = 0; k < parts; ++k) {
      const Index frame = count * k / parts;
      if (std::ranges::count(frames, frame) == 0) frames.push_back(frame);
    }
  }
  return frames;
}

Index expected_frames(const ResolvedGeometry& geometry, Index frame_count) {
  const auto points = static_cast<double>(count(geometry.scalar_shape()));
  const auto until_enough_points = static_cast<Index>(std::ceil(enough_points / points));
  return std::min({frame_count, enough_frames, until_enough_points});
}

bool judges_sides(FieldRole role) { return role == FieldRole::vector || role == FieldRole::flow; }

/// The field with `filler` wherever an obstacle hides it or it is not finite. A component with a
/// value on every face has more values than there are cells, and is not matched with the obstacles.
Field fluid_part(const Geometry& geometry, const Field& u, double filler) {
  Field fluid = copy_of(u);
  for (Slab& component : fluid) {
    const bool matches_cells = component.shape() == geometry.states()->shape();
    const std::span<double> values = component.values();
    for (Index p = 0; p < component.size(); ++p) {
      if ((matches_cells && !geometry.is_active(p)) || !std::isfinite(values[p]))
        values[p] = filler;
    }
  }
  return fluid;
}

/// A flow times the length of the circle through each point. If the flow is divergence-free, so is
/// this in the plane of r and z, or on Mercator's map of the sphere.
Field times_girth(const Geometry& geometry, const Field& u) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const int axis = resolved.grid.curved_axis();
  Field fluxes = copy_of(u);
  for (int c = 0; c < std::ssize(u); ++c) {
    const std::vector<double> places =
        resolved.mesh ? std::vector<double>() : resolved.grid.positions(c, axis);
    for (Index p = 0; p < u[c].size(); ++p) {
      fluxes[c].values()[p] *= resolved.metric().volume(
          resolved.mesh
              ? resolved.in_space(geometry.position(p)).at(resolved.metric().curved_direction)
              : places[u[c].index_of(p).at(axis)]);
    }
  }
  return fluxes;
}

}  // namespace

FieldRole role_of(FieldKind kind, bool is_vector) {
  if (!is_vector) return FieldRole::scalars;
  if (kind == FieldKind::potential) return FieldRole::vector_potential;
  return kind == FieldKind::vector ? FieldRole::flow : FieldRole::vector;
}

Survey::Survey(const ResolvedGeometry& geometry, FieldRole role, double precision,
               Index frame_count)
    : role_(role),
      undecided_ends_(geometry.undecided_ends),
      frame_order_(spread_over(has_questions(geometry, role) ? frame_count : 0)),
      sides_(geometry.dimension, precision),
      halo_(precision),
      terms_(geometry.dimension, expected_frames(geometry, frame_count)),
      patches_(geometry.dimension) {
  if (geometry.mesh && std::ssize(frame_order_) > PatchSurvey::most_frames)
    frame_order_.resize(PatchSurvey::most_frames);
}

bool Survey::has_questions(const ResolvedGeometry& geometry, FieldRole role) {
  if (geometry.mesh) return role == FieldRole::flow;
  return judges_sides(role) || geometry.has_side(Side::periodic);
}

bool Survey::can_share(const ResolvedGeometry& a, const ResolvedGeometry& b) {
  if (a.mesh && b.mesh)
    return a.dimension == b.dimension && a.mesh->directions == b.mesh->directions;
  return std::ranges::equal(a.grid.axes, b.grid.axes, {}, &Axis::direction, &Axis::direction);
}

std::optional<Index> Survey::next_frame() const {
  const bool has_enough = frames_seen_ >= enough_frames || points_seen_ >= enough_points;
  const bool ends_are_told =
      std::ranges::all_of(undecided_ends_, [&](int axis) { return sides_.varies(axis); });
  const bool gives_up = frames_seen_ >= enough_frames && points_seen_ >= most_points;
  if (frames_seen_ == std::ssize(frame_order_) || (has_enough && ends_are_told) || gives_up)
    return std::nullopt;
  return frame_order_[frames_seen_];
}

void Survey::add(const Geometry& geometry, const Field& u) {
  const Grid& grid = geometry.resolved().grid;
  const bool is_vector = role_ != FieldRole::scalars;
  ++frames_seen_;
  points_seen_ += static_cast<double>(count(u[0].shape()));
  const bool diagnoses = role_ == FieldRole::flow;
  const Field fluxes = diagnoses && grid.metric.is_curved() ? times_girth(geometry, u) : Field();
  const Field& planar = fluxes.empty() ? u : fluxes;
  if (diagnoses) patches_.add(geometry, planar);
  if (geometry.resolved().mesh) return;
  if (geometry.states() == nullptr) {
    sides_.add(grid, u, is_vector);
    halo_.add(grid, u);
    if (diagnoses) terms_.add(grid, planar);
    return;
  }
  const Field fluid = fluid_part(geometry, u, 0);
  sides_.add(grid, fluid, is_vector);
  halo_.add(grid, fluid);
  if (diagnoses) terms_.add(grid, fluid_part(geometry, planar, std::nan("")));
}

Endpoints Survey::decide_ends(ResolvedGeometry& geometry) const {
  if (geometry.mesh) return {};
  halo_.require_no_halo(geometry);
  Endpoints decisions;
  for (const int a : geometry.undecided_ends) {
    Axis& axis = geometry.grid.axes[a];
    // Of two points, one cannot be a copy of the other, since no axis would be left.
    const bool ends_agree = sides_.ends_repeat(a) && axis.size() > 2;
    if (ends_agree && !geometry.location_known) {
      refuse(
          "the two ends of periodic axis {} hold nearly the same values: either the last point "
          "repeats the first, or the field is symmetric. Pass {} or {}",
          axis.letter(), Option{"endpoint", "repeated"}, Option{"endpoint", "distinct"});
    }
    // On centres the two ends are distinct places, so their agreement is only a symmetry.
    axis.repeated_end = ends_agree && geometry.grid.location == Location::nodes;
    decisions[{axis.letter()}] = axis.repeated_end ? Endpoint::repeated : Endpoint::distinct;
  }
  return decisions;
}

std::vector<SideAdvice> Survey::advise_on_sides(const ResolvedGeometry& geometry) const {
  std::vector<SideAdvice> advice;
  if (geometry.mesh) return advice;
  if (const auto warning = halo_.warn_of_empty_halo(geometry)) advice.push_back({*warning, true});
  if (!judges_sides(role_)) return advice;
  const Grid& grid = geometry.grid;
  // Obstacles make a field vanish on sides that are neither walls nor periodic. On a sphere, the
  // coordinates say what is periodic.
  const bool may_suggest = !geometry.has_obstacles() && !grid.metric.is_sphere();
  std::vector<std::string> periodic;
  std::vector<std::string> walls;
  std::vector<std::string> repeated;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    if (may_suggest && axis.sides == std::array{Side::open, Side::open} &&
        !grid.is_curved_along(a) && sides_.looks_periodic(a)) {
      periodic.push_back(fmt::format("{}=periodic", axis.letter()));
      if (sides_.ends_repeat(a)) repeated.push_back(fmt::format("{}=repeated", axis.letter()));
    }
    if (axis.is_periodic() && sides_.jumps_between_ends(a)) {
      advice.push_back(
          {fmt::format("the field jumps between the two ends of axis {}. Check that it is periodic",
                       axis.letter()),
           true});
    }
    if (std::ranges::count(undecided_ends_, a) > 0 && !axis.repeated_end &&
        grid.location == Location::nodes && sides_.ends_may_repeat(a)) {
      advice.push_back({fmt::format(
          "noise hides whether the last point of periodic axis {} repeats the first. It is taken "
          "as distinct; if it repeats, pass {}",
          axis.letter(),
          Option{"endpoint", std::ranges::count_if(grid.axes, &Axis::is_periodic) == 1
                                 ? "repeated"
                                 : fmt::format("{}=repeated", axis.letter())})});
    }
    if (axis.is_periodic() && !axis.is_uniform() && !axis.repeated_end &&
        grid.location == Location::nodes) {
      advice.push_back({fmt::format(
          "the step that closes stretched periodic axis {} is taken as the mean of its first and "
          "last",
          axis.letter())});
    }
    for (const int end : {0, 1}) {
      const Side side = axis.sides.at(end);
      if (may_suggest && side == Side::open && sides_.looks_like_wall(a, end))
        walls.push_back(axis.side_name(end) + "=wall");
      if (is_wall(side) && !axis.collapsed.at(end) && sides_.is_crossed(a, end)) {
        advice.push_back(
            {fmt::format("the input flows through side {} at {:.{}f}% of its typical speed. Check "
                         "that it is a wall",
                         axis.side_name(end), 100 * sides_.leak(a, end),
                         sides_.leak(a, end) < 0.02 ? 1 : 0),
             true});
      }
    }
  }
  // Walls and ends that agree both have a meaning only once the values' places are known.
  if (!periodic.empty()) {
    const Option endpoint{"endpoint", fmt::format("{}", fmt::join(repeated, ","))};
    advice.push_back({fmt::format(
        "the data looks periodic. If it is, add {} to {}{}", fmt::join(periodic, ","), Option{"bc"},
        geometry.location_known || repeated.empty()
            ? ""
            : fmt::format(", and pass {}, as the last point seems to repeat the first",
                          endpoint))});
  }
  if (!walls.empty()) {
    const std::string location =
        fmt::format(", and pass {} if the outermost values lie on them, or else {}",
                    Option{"location", "nodes"}, Option{"location", "centres"});
    advice.push_back({fmt::format(
        "almost nothing crosses some open sides. If they are walls, add {} to {}{}",
        fmt::join(walls, ","), Option{"bc"}, geometry.location_known ? "" : location)});
  }
  return advice;
}

bool vanishes_outside(const Geometry& geometry, const Field& u) {
  std::array<double, 4> sums{};
  auto& [squares_inside, count_inside, squares_outside, count_outside] = sums;
  for (const Slab& component : u) {
    if (component.shape() != geometry.resolved().scalar_shape()) continue;
    for (Index p = 0; p < component.size(); ++p) {
      const double value = component.values()[p];
      const bool is_inside = geometry.is_active(p);
      (is_inside ? squares_inside : squares_outside) += std::isfinite(value) ? value * value : 0;
      ++(is_inside ? count_inside : count_outside);
    }
  }
  geometry.comm().sum_each(sums);
  return squares_outside * count_inside <= 0.01 * squares_inside * count_outside;
}

ThirdComponent inspect_third_component(const Slab& values, const Field& others, double precision) {
  double speed = 0;
  for (const Slab& component : others) {
    for (const double value : component.values())
      speed = std::isfinite(value) ? std::max(speed, std::abs(value)) : speed;
  }
  // A solver in float64 leaves thousands of roundings, and a coarse type must not hide a real flow.
  const double noise = std::clamp(8 * precision, 1e-12, 1e-6) * values.comm().max(speed);
  const auto has = [&](const auto& test) {
    return values.comm().any(std::ranges::any_of(values.values(), test));
  };
  if (has([&](double value) { return std::abs(value) > noise; })) return ThirdComponent::nonzero;
  return has([](double value) { return std::isfinite(value); }) ? ThirdComponent::zero
                                                                : ThirdComponent::unwritten;
}

void refuse_third_component(const std::string& place, const std::string& example) {
  refuse(
      "the field has 3 components in 2-D, and the third is not zero in {}. If it adds no "
      "divergence, name the other two{}; or check {}",
      place, example.empty() ? "" : ", as in " + example, Option{"axes"});
}

}  // namespace divfree
