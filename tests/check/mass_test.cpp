// The check of mass against closed forms: exact solutions must pass, and planted leaks must not.

#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <optional>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/check/mass/judgement.hpp"
#include "divfree/check/mass/targets.hpp"
#include "divfree/check/mass/time_integral.hpp"
#include "divfree/check/place_rounding.hpp"
#include "divfree/check/time_derivative.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

namespace tt = boost::test_tools;
using std::numbers::pi;
using ScalarFormula = std::function<double(const Point&)>;

Geometry square(Index count, Location location, Side side, Spacing spacing = Spacing::uniform) {
  return {Comm::world(), ResolvedGeometry(unit_box({count, count - 3}, location, side, spacing))};
}

Geometry jittered_triangles(Index count, Location location) {
  const Mesh mesh = box_mesh(CellType::triangle, count, 0.2, 1);
  return {Comm::world(),
          ResolvedGeometry(std::make_shared<const MeshDomain>(mesh_domain(mesh, location, {})))};
}

/// A periodic line of 64 cells.
Geometry ring() {
  return {Comm::world(),
          ResolvedGeometry(unit_box({64}, Location::centres, Side::periodic), Scheme::central2)};
}

/// Runs checks on the unit square with open sides, in every kind of discretisation.
void for_each_open_square(const std::function<void(const Geometry&)>& checks) {
  for (const Location location : {Location::nodes, Location::centres, Location::faces}) {
    BOOST_TEST_CONTEXT("a stretched grid of " << name(location)) {
      checks(square(24, location, Side::open, Spacing::smooth));
    }
  }
  for (const Location location : {Location::nodes, Location::centres}) {
    BOOST_TEST_CONTEXT("a mesh of " << name(location)) { checks(jittered_triangles(20, location)); }
  }
}

Slab scalar(const Geometry& geometry, const ScalarFormula& formula) {
  Slab values(geometry.comm(), geometry.resolved().scalar_shape());
  for (Index p = 0; p < values.size(); ++p) values.values()[p] = formula(geometry.position(p));
  return values;
}

Field vector_field(const Geometry& geometry, const Formula& formula) {
  return geometry.domain() != nullptr ? geometry.domain()->make_field(formula)
                                      : sample(geometry.comm(), *geometry.mesh(), formula);
}

/// The volume that has balances. It is 1 on the unit square, except that values on a mesh's cells
/// give no balance to a strip along open sides.
double balanced_volume(const Geometry& geometry) {
  const FluxMeter meter(geometry);
  const Slab ones = scalar(geometry, [](const Point& /*x*/) { return 1; });
  return std::pow(meter.norm(meter.constraint().divergence().integrate(ones)), 2);
}

struct Solution {
  std::function<double(double t, const Point&)> density;
  std::function<double(double t, int component, const Point&)> flow;
  FlowKind kind = FlowKind::velocity;
};

/// A gas that expands from the origin, and loses a share of its mass in unit time.
Solution expansion(double leak) {
  return {[=](double t, const Point& x) {
            const double s = 1 + t;
            return (1 - leak * t) * (1 + std::sin(3 * x[0] / s) * std::cos(2 * x[1] / s) / 2) /
                   (s * s);
          },
          [](double t, int c, const Point& x) { return x.at(c) / (1 + t); }};
}

/// A sine that moves at unit speed, beside a flow of any speed.
Solution travelling_wave(double speed) {
  return {[](double t, const Point& x) { return 2 + std::sin(2 * pi * (x[0] - t)); },
          [=](double /*t*/, int /*c*/, const Point& /*x*/) { return speed; }};
}

/// Times from 0 to `end`, with steps that grow.
std::vector<double> uneven_times(int count, double end) {
  std::vector<double> times;
  for (int k = 0; k < count; ++k) times.push_back(end * std::pow(k / (count - 1.0), 1.2));
  return times;
}

MeasuredSample measure(const Geometry& geometry, const Solution& solution,
                       const std::vector<double>& times) {
  std::vector<Slab> densities;
  std::vector<Field> flows;
  for (const double t : times) {
    densities.push_back(scalar(geometry, [&](const Point& x) { return solution.density(t, x); }));
    flows.push_back(
        vector_field(geometry, [&](int c, const Point& x) { return solution.flow(t, c, x); }));
  }
  const MassMeter meter(geometry, solution.kind);
  MeasuredSample frames;
  for (Index k = 0; k < std::ssize(times); ++k) {
    const auto weights = time_derivative(k, std::ssize(times), [&](Index j) { return times[j]; });
    const auto frame_at = [&](Index j) { return FlowFrame{&densities[j], &flows[j]}; };
    const FlowMeasurement found = meter.measure_continuity(k, weights, frame_at, {});
    frames.push_back({.time = times[k],
                      .density = meter.measure_density(densities[k], nullptr, {}),
                      .flow = found.figures,
                      .slow = found.slow});
  }
  return frames;
}

MassJudgement judge_with_flow(const MeasuredSample& frames) {
  return judge_mass({&frames, 1}, {.has_flow = true});
}

MassJudgement judge_flow_alone(const Geometry& geometry, const Formula& formula) {
  const MassMeter meter(geometry, FlowKind::velocity);
  const MeasuredSample frames{
      {.flow = meter.measure_divergence(vector_field(geometry, formula), {}).figures}};
  return judge_mass({&frames, 1}, {.has_density = false, .has_flow = true});
}

/// Frames of a positive density on a unit volume.
MeasuredSample with_totals(const std::vector<double>& totals) {
  MeasuredSample frames;
  for (const double total : totals)
    frames.push_back({.density = {.totals = {total, total}, .volume = 1}});
  return frames;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(verdicts)

BOOST_AUTO_TEST_CASE(a_value_is_placed_between_the_tolerance_and_its_floor) {
  const auto verdict = [](double value, double floor, std::optional<double> tolerance = {}) {
    return name(judge({value, floor}, tolerance, 1e-16));
  };
  BOOST_TEST(verdict(9e-11, 0) == "pass");
  BOOST_TEST(verdict(2e-10, 0) == "violation");
  BOOST_TEST(verdict(0.5, 0, 0.5) == "pass");
  BOOST_TEST(verdict(NAN, INFINITY, 1) == "violation");
  // Under its floor, a value passes only if it is small and the user has asked for no less.
  BOOST_TEST(verdict(0.009, 0.01) == "pass");
  BOOST_TEST(verdict(0.009, 0.01, 0.005) == "cannot judge");
  BOOST_TEST(verdict(0.019, 0.02) == "cannot judge");
  BOOST_TEST(verdict(0.024, 0.08) == "pass");
  BOOST_TEST(verdict(0.026, 0.08) == "cannot judge");
  BOOST_TEST(verdict(0.024, 0.16) == "cannot judge");
  BOOST_TEST(verdict(0.001, 0.16) == "pass");
  BOOST_TEST(name(judge({1e-4, 1e-3}, {}, 1e-16, 1000)) == "cannot judge");
  BOOST_TEST(verdict(0.081, 0.08) == "violation");
}

BOOST_AUTO_TEST_CASE(the_default_tolerance_follows_the_stored_type) {
  BOOST_TEST(default_tolerance(0x1p-52) == 1e-10);
  BOOST_TEST(default_tolerance(0x1p-23) == 1.1921e-5, tt::tolerance(1e-4));
  BOOST_TEST(default_tolerance(0x1p-10) == 4e-3);
  BOOST_TEST(with_higher_terms(0.09) == 0.09);
  BOOST_TEST(with_higher_terms(0.3) == 0.6, tt::tolerance(1e-12));
  BOOST_TEST(static_cast<int>(exit_code(std::max(Verdict::cannot_judge, Verdict::pass))) == 4);
  BOOST_TEST(static_cast<int>(exit_code(std::max(Verdict::cannot_judge, Verdict::violation))) == 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(rates_in_time)

BOOST_AUTO_TEST_CASE(the_derivative_of_a_parabola_is_exact_at_uneven_times_far_from_zero) {
  const std::vector<double> steps{0, 0.1, 0.5, 0.6, 2};
  const auto time_of = [&](Index k) { return 1e6 + steps.at(k); };
  for (Index k = 0; k < 5; ++k) {
    double slope = 0;
    for (const auto& [frame, weight, lapse] : time_derivative(k, 5, time_of)) {
      slope += weight * std::pow(steps[frame] + 1, 2);
      BOOST_TEST(std::abs(frame - k) <= (k % 4 == 0 ? time_derivative_reach : 1));
    }
    BOOST_TEST(slope == 2 * (steps[k] + 1), tt::tolerance(1e-8));
  }
  const std::vector<TimeWeight> line = time_derivative(1, 2, time_of);
  BOOST_TEST(line.at(0).weight == -10, tt::tolerance(1e-8));
  BOOST_TEST(line.at(0).lapse == -0.1, tt::tolerance(1e-8));
  BOOST_TEST(time_derivative(0, 1, time_of).empty());
}

BOOST_AUTO_TEST_CASE(the_density_rate_uses_only_frames_in_which_a_point_is_fluid) {
  ResolvedGeometry line(unit_box({4}, Location::centres, Side::open));
  line.solid.emplace();
  const std::vector<double> times{0, 1, 3};
  // The second point is solid in the first frame, the third in the last, and the fourth in both.
  const std::vector<std::vector<double>> is_solid{{0, 1, 0, 1}, {0, 0, 0, 0}, {0, 0, 1, 1}};
  std::vector<Slab> densities;
  std::vector<Slab> solids;
  for (std::size_t k = 0; k < times.size(); ++k) {
    Slab& density = densities.emplace_back(Comm::world(), line.scalar_shape());
    Slab& solid = solids.emplace_back(Comm::world(), line.scalar_shape());
    for (Index p = 0; p < solid.size(); ++p) {
      solid.values()[p] = is_solid[k][solid.index_of(p)[0]];
      density.values()[p] = solid.values()[p] > 0 ? NAN : times[k] * times[k];
    }
  }
  Slab divergence(Comm::world(), line.scalar_shape());
  divergence.fill(10);
  const double uncertainty = subtract_density_rate(
      line, time_derivative(1, 3, [&](Index k) { return times[k]; }),
      [&](Index k) { return DensityFrame{.density = &densities[k], .solid = &solids[k]}; }, 1e-6,
      divergence);
  BOOST_TEST(largest_difference(flatten(divergence), {10 - 2, 10 - 4, 10 - 1, 10}) < 1e-14);
  // The weights are −2/3, 1/2 and 1/6, and the densities are 0, 1 and 9.
  BOOST_TEST(uncertainty == 1e-6, tt::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(rounded_times_are_told_from_round_ones) {
  const auto rounding = [](const std::function<double(double k)>& time) {
    std::vector<double> times(30);
    for (std::size_t k = 0; k < times.size(); ++k) times[k] = time(static_cast<double>(k));
    return time_rounding(times);
  };
  BOOST_TEST(rounding([](double k) { return std::round(k / 60 * 1e3) / 1e3; }) == 5e-4,
             tt::tolerance(1e-6));
  BOOST_TEST(rounding([](double k) { return static_cast<float>(1000 + k / 100); }) == 0x1p-15);
  BOOST_TEST(rounding([](double k) { return k * 0.025; }) < 1e-15);
  // A frame is missing.
  BOOST_TEST(rounding([](double k) { return (k < 9 ? k : k + 1) * 0.025; }) < 1e-15);
  BOOST_TEST(rounding([](double k) { return std::sqrt(k); }) < 1e-14);
}

BOOST_AUTO_TEST_CASE(the_error_of_the_time_integral_is_bounded_but_not_by_far) {
  const std::vector<double> times = uneven_times(12, 2);
  std::vector<double> f;
  for (const double t : times) f.push_back(std::exp(t));
  const RunningIntegral integral = integrate_in_time(times, f);
  for (std::size_t k = 1; k < times.size(); ++k) {
    const double error = std::abs(integral.values.at(k) - std::expm1(times[k]));
    BOOST_TEST(error < integral.errors.at(k));
    BOOST_TEST(error > integral.errors.at(k) / 3);
  }
  // With two times, f may jump to its second value at once.
  BOOST_TEST(integrate_in_time(std::vector{1.0, 3.0}, std::vector{2.0, 5.0}).errors.at(1) == 3);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(flux_meter)

BOOST_AUTO_TEST_CASE(the_outflow_obeys_the_divergence_theorem_within_its_estimate) {
  for_each_open_square([](const Geometry& geometry) {
    const FluxMeter meter(geometry);
    BOOST_TEST(meter.is_open());
    const Field linear = vector_field(
        geometry, [](int c, const Point& x) { return c == 0 ? 1 + 2 * x[0] + x[1] : x[1]; });
    const double volume = balanced_volume(geometry);
    BOOST_TEST(meter.outflow(linear) == 3 * volume, tt::tolerance(1e-3));
    if (volume < 1 - 1e-9) return;

    const Field curved = vector_field(
        geometry, [](int c, const Point& x) { return c == 0 ? std::exp(2 * x[0]) : 0; });
    const double error_estimate = meter.terms(curved).outflow_error;
    BOOST_TEST(std::abs(meter.outflow(curved) - std::expm1(2)) < error_estimate / 2);
    BOOST_TEST(error_estimate < 0.03 * std::expm1(2));
  });
}

BOOST_AUTO_TEST_CASE(walls_pass_nothing_whatever_is_stored_on_them) {
  const Geometry geometry = square(12, Location::nodes, Side::wall);
  const FluxMeter meter(geometry);
  BOOST_TEST(!meter.is_open());
  BOOST_TEST(meter.outflow(vector_field(geometry, [](int c, const Point& x) { return x.at(c); })) ==
             0);
}

BOOST_AUTO_TEST_CASE(the_estimates_for_a_sine_are_those_of_its_wavenumber) {
  const Geometry geometry = ring();
  const FluxMeter meter(geometry);
  const double k = 4 * pi;
  const double h = 1.0 / 64;
  const double discrete_k = std::sin(k * h) / h;
  const Slab density = scalar(geometry, [&](const Point& x) { return 3 + std::sin(k * x[0]); });
  const Field speed = vector_field(geometry, [](int /*c*/, const Point& /*x*/) { return 0.7; });
  const Field flux = meter.mass_flux(speed, density);
  BOOST_TEST(largest_difference(meter.velocity(flux, density), speed) < 1e-15);

  const FluxTerms terms = meter.terms(flux);
  BOOST_TEST(terms.size == 0.7 * discrete_k / std::sqrt(2), tt::tolerance(1e-12));
  const double true_error = 0.7 * (k - discrete_k) / std::sqrt(2);
  BOOST_TEST(terms.truncation == 2 * true_error, tt::tolerance(0.03));
  BOOST_TEST(terms.closure + terms.gross_outflow + terms.outflow_error == 0);
  BOOST_TEST(meter.transport_rate(density, speed, meter.balance(flux)) == 0.7 * discrete_k,
             tt::tolerance(1e-12));
  BOOST_TEST(meter.steepness(density) == discrete_k * h / 2, tt::tolerance(1e-12));
  BOOST_TEST(
      meter.steepness(scalar(geometry, [](const Point& x) { return x[0] < 0.4 ? 5 : 1; })) == 0.5,
      tt::tolerance(1e-12));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(mass_check)

BOOST_AUTO_TEST_CASE(negative_values_are_counted_and_located_in_either_type) {
  const Geometry geometry{Comm::world(),
                          ResolvedGeometry(unit_box({8, 4}, Location::centres, Side::open))};
  // Only the last rank holds the negative values, which are in the last two rows.
  const Slab density = scalar(geometry, [](const Point& x) { return (0.75 - x[0]) * x[1]; });
  const std::vector<float> singles(density.values().begin(), density.values().end());
  const MassMeter meter(geometry, FlowKind::none);
  const MassPrecisions precisions{.density = 1e-6, .density_offset = -2};
  for (const DensityFigures& figures : {meter.measure_density(density, nullptr, precisions),
                                        meter.measure_density(singles, nullptr, precisions)}) {
    BOOST_TEST(figures.totals.sum == 0.125);
    BOOST_TEST(figures.negative_count == 8);
    BOOST_TEST(figures.most_negative.value == 0.1875 * 0.875);
    BOOST_TEST(figures.most_negative.place == (Point{0.9375, 0.875, 0}), tt::per_element());
    BOOST_TEST(figures.rounding == 0.5e-6 * (0.15625 + 2), tt::tolerance(1e-12));
  }
}

BOOST_AUTO_TEST_CASE(an_exact_expansion_passes_and_a_leak_is_a_violation) {
  for_each_open_square([](const Geometry& geometry) {
    const std::vector<double> times = uneven_times(9, 0.2);
    const MassJudgement exact = judge_with_flow(measure(geometry, expansion(0), times));
    BOOST_TEST(name(exact.verdict) == "pass");
    BOOST_TEST(exact.drift.worst.value > 0.2);
    BOOST_TEST(!exact.drift.decides());
    BOOST_TEST(exact.budget.worst.value < exact.budget.worst.floor);

    const MassJudgement leaky = judge_with_flow(measure(geometry, expansion(0.5), times));
    BOOST_TEST(name(leaky.budget.verdict) == "violation");
    BOOST_TEST(name(leaky.residual.verdict) == "violation");
    // Half of the mass goes in unit time, of a total that the expansion lowers to 0.85 on average.
    BOOST_TEST(leaky.budget.worst.value == 0.5 * 0.2 * 0.85, tt::tolerance(0.1));
    BOOST_TEST(leaky.budget.worst_frame.value().frame == 8);
  });
}

BOOST_AUTO_TEST_CASE(a_wrong_speed_keeps_the_total_but_breaks_continuity) {
  const Geometry geometry = ring();
  const std::vector<double> times = uneven_times(12, 0.2);
  Solution momentum = travelling_wave(1.2);
  momentum.flow = [rho = momentum.density](double t, int /*c*/, const Point& x) {
    return 1.2 * rho(t, x);
  };
  momentum.kind = FlowKind::momentum;
  for (const Solution& solution : {travelling_wave(1.2), momentum}) {
    const MassJudgement found = judge_with_flow(measure(geometry, solution, times));
    BOOST_TEST(name(found.budget.verdict) == "pass");
    BOOST_TEST(name(found.verdict) == "violation");
    BOOST_TEST(found.residual.worst.value == 0.2 / 2.2, tt::tolerance(0.03));
  }
  BOOST_TEST(name(judge_with_flow(measure(geometry, travelling_wave(1), times)).verdict) == "pass");
}

BOOST_AUTO_TEST_CASE(frames_that_are_too_far_apart_cannot_be_judged) {
  const MassJudgement found = judge_with_flow(measure(ring(), travelling_wave(1), {0, 0.25, 0.5}));
  BOOST_TEST(name(found.verdict) == "cannot judge");
  BOOST_TEST(found.excess_travel.value() == pi / 2, tt::tolerance(0.01));
  BOOST_TEST(mentions(found.notes.at(0).text, "Save frames more often"));
}

BOOST_AUTO_TEST_CASE(a_flow_alone_is_judged_by_its_divergence) {
  const auto flow = [](double source) {
    return [=](int c, const Point& x) {
      return c == 0 ? std::sin(x[0]) * std::cos(x[1]) + source * x[0]
                    : -std::cos(x[0]) * std::sin(x[1]);
    };
  };
  for_each_open_square([&](const Geometry& geometry) {
    BOOST_TEST(name(judge_flow_alone(geometry, flow(0)).verdict) == "pass");
    const MassJudgement leaky = judge_flow_alone(geometry, flow(0.4));
    BOOST_TEST(name(leaky.verdict) == "violation");
    BOOST_TEST(leaky.net_flux == 0.4 * balanced_volume(geometry), tt::tolerance(0.01));
    BOOST_TEST(name(judge_flow_alone(geometry, flow(NAN)).verdict) == "violation");
  });
}

BOOST_AUTO_TEST_CASE(drift_is_measured_from_the_target_and_the_worst_frame_is_named) {
  std::vector samples{with_totals({2, 2.02, 2}), with_totals({4, 4, 3.8})};
  MassJudgement found = judge_mass(samples, {});
  BOOST_TEST(name(found.verdict) == "violation");
  BOOST_TEST(found.drift.worst.value == 0.05, tt::tolerance(1e-12));
  BOOST_TEST(found.drift.worst_frame.value().sample == 1);
  BOOST_TEST(found.drift.frames[0][1].value == 0.01, tt::tolerance(1e-12));
  BOOST_TEST(name(judge_mass(samples, {.tolerance = 0.06}).verdict) == "pass");

  for (MeasuredSample& frames : samples) {
    for (MeasuredFrame& frame : frames) {
      frame.given_total = 8;
      frame.density.reference = frame.density.totals;
    }
  }
  BOOST_TEST(judge_mass(samples, {.target = MassTarget::given}).drift.worst.value == 0.75);
  BOOST_TEST(name(judge_mass(samples, {.target = MassTarget::reference}).verdict) == "pass");

  samples[1][1].density.totals.sum = NAN;
  found = judge_mass(samples, {.tolerance = 1});
  BOOST_TEST(name(found.verdict) == "violation");
  BOOST_TEST(found.first_nan.value().frame == 1);
}

BOOST_AUTO_TEST_CASE(a_field_of_both_signs_is_measured_by_its_magnitude) {
  MeasuredSample frames = with_totals({1e-17, 0.01});
  for (MeasuredFrame& frame : frames) frame.density.totals.magnitude = 5;
  BOOST_TEST(judge_mass({&frames, 1}, {}).drift.worst.value == 0.002, tt::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(nothing_passes_that_was_not_checked) {
  const auto note_of = [](const MeasuredSample& frames, const MassCriteria& criteria = {}) {
    const MassJudgement found = judge_mass({&frames, 1}, criteria);
    BOOST_TEST(name(found.verdict) == "cannot judge");
    return found.notes.at(0).text;
  };
  BOOST_TEST(mentions(note_of(with_totals({3})), "nothing to be compared with"));
  BOOST_TEST(mentions(note_of(MeasuredSample(2)), "no value counts"));
  MeasuredSample frames = measure(ring(), travelling_wave(1.2), uneven_times(4, 0.05));
  frames[2].flow.obstacle_checksum = 1;
  BOOST_TEST(mentions(note_of(frames, {.has_flow = true}), "moves"));
}

BOOST_AUTO_TEST_CASE(the_budget_gives_the_totals_of_an_exact_solution) {
  const Geometry geometry = square(40, Location::nodes, Side::open, Spacing::smooth);
  const MassMeter meter(geometry, FlowKind::velocity);
  const Field flow = vector_field(geometry, [](int c, const Point& /*x*/) { return 1 - c; });
  const std::vector<double> times = uneven_times(21, 1);
  std::vector<BudgetEntry> entries;
  for (const double t : times) {
    const Slab density = scalar(geometry, [&](const Point& x) { return std::exp(x[0] - t); });
    entries.push_back(meter.measure_budget(density, &flow));
  }
  const std::vector<double> targets = budget_targets(times, entries);
  for (std::size_t k = 0; k < times.size(); ++k)
    BOOST_TEST(targets.at(k) == std::expm1(1) * std::exp(-times[k]), tt::tolerance(2e-3));
}

BOOST_AUTO_TEST_CASE(a_mask_that_moves_has_no_budget) {
  ResolvedGeometry resolved(unit_box({12}, Location::centres, Side::open), Scheme::central2);
  resolved.mask.emplace();
  Geometry geometry(Comm::world(), resolved);
  const Slab density = scalar(geometry, [](const Point& /*x*/) { return 1; });
  const Field flow = vector_field(geometry, [](int /*c*/, const Point& /*x*/) { return 1; });
  std::vector<BudgetEntry> entries;
  for (const double centre : {0.5, 0.5, 0.6}) {
    const Slab mask =
        scalar(geometry, [&](const Point& x) { return std::abs(x[0] - centre) < 0.25 ? 1 : 0; });
    geometry.use_obstacles(&mask, nullptr);
    entries.push_back(MassMeter(geometry, FlowKind::velocity).measure_budget(density, &flow));
  }
  const std::vector<double> times{0, 1, 2};
  BOOST_TEST(budget_targets(std::span(times).first(2), std::span(entries).first(2)).at(1) == 0.5,
             tt::tolerance(1e-12));
  BOOST_TEST(entries[2].total == 0.5, tt::tolerance(1e-12));
  BOOST_TEST(
      mentions(refusal([&] { static_cast<void>(budget_targets(times, entries)); }), "moves"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree::test
