// The Helmholtz split, its potentials, and the rebuilding of a field from a potential.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/check/reconstruction_meter.hpp"
#include "divfree/check/split_meter.hpp"
#include "divfree/enforce/helmholtz/make_potentials.hpp"
#include "divfree/operators/make_constraint.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/shapes.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;

/// Fluxes across a mask are estimated, with the weight 1e-9. Their misfit enters with its root.
constexpr double misfit_beside_mask = 1e-4;

/// A box of side 2π that does not start at 0, with y as its first axis.
Grid periodic_box() {
  Grid grid{Location::nodes,
            {Axis::uniform(1, 10, pi / 5, 0.3), Axis::uniform(0, 12, pi / 6, -1.1)}};
  for (Axis& axis : grid.axes) axis.sides.fill(Side::periodic);
  return grid;
}

Grid stretched(const std::vector<Index>& counts, Location location, Side side = Side::open) {
  return unit_box(counts, location, side, Spacing::smooth);
}

bool is_outside_hole(const Point& p) { return std::hypot(p[0] - 0.5, p[1] - 0.5) > 0.17; }

Field uniform_flow(const Geometry& geometry, const Point& velocity) {
  return vector_on(geometry, [&](int c, const Point& /*p*/) { return velocity.at(c); });
}

Field scaled(Field field, double factor) {
  for_each_value(field, [&](Index /*number*/, double& value) { value *= factor; });
  return field;
}

Field sum(const Field& first, const Field& second) {
  Field total = copy_of(first);
  for (std::size_t c = 0; c < total.size(); ++c) total[c].add(1, second[c]);
  return total;
}

double largest_value(const Field& field) { return std::ranges::max(largest_magnitudes(field)); }

/// The range of the difference between two scalars, where both have a value.
double variation_between(const Field& found, const Field& expected) {
  const std::vector<double> a = flatten(found);
  const std::vector<double> b = flatten(expected);
  std::vector<double> differences;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (!std::isnan(a[k])) differences.push_back(a[k] - b.at(k));
  }
  if (2 * differences.size() < a.size()) return INFINITY;
  return std::ranges::max(differences) - std::ranges::min(differences);
}

double figure(const NamedFigures& figures, const std::string& key) {
  const auto found = std::ranges::find(figures, key, &NamedFigures::value_type::first);
  return found == figures.end() ? NAN : std::get<double>(found->second);
}

SplitSummary summary_of_split(const Geometry& geometry, const Formula& formula) {
  HelmholtzSplit split(geometry);
  const SplitFigures figures = SplitMeter(split).measure(split(vector_on(geometry, formula)));
  return summarise({&figures, 1});
}

void check_split_of_noise(const std::string& label, const Geometry& geometry) {
  BOOST_TEST_INFO_SCOPE(label);
  HelmholtzSplit split(geometry);
  const Constraint& constraint = split.constraint();
  const Field u = sum(noise(uniform_flow(geometry, {}), 1), uniform_flow(geometry, {1, 0.5, 0}));
  const HelmholtzParts parts = split(u);
  BOOST_TEST(largest_difference(sum(sum(parts.solenoidal, parts.irrotational), parts.harmonic),
                                split.on_points_of_parts(u)) < 1e-13);

  const auto inner = [&](const Field& a, const Field& b) {
    Field weighted = copy_of(b);
    constraint.norm().multiply_by_weights(weighted);
    for_each_value(weighted, [&](Index number, double& value) {
      value = constraint.norm().is_active(number) ? value : 0;
    });
    return dot(a, weighted) / std::pow(constraint.norm().of(parts.whole, 1), 2);
  };
  BOOST_TEST(std::abs(inner(parts.solenoidal, parts.irrotational)) < 1e-9);
  BOOST_TEST(std::abs(inner(parts.solenoidal, parts.harmonic)) < 1e-9);
  BOOST_TEST(std::abs(inner(parts.irrotational, parts.harmonic)) < 1e-9);
  // Parts of zero would be orthogonal too.
  BOOST_TEST(inner(parts.solenoidal, parts.solenoidal) > 1e-3);
  BOOST_TEST(inner(parts.irrotational, parts.irrotational) > 1e-3);

  Slab balance = constraint.make_balance();
  for (const Field* part : {&parts.solenoidal, &parts.harmonic}) {
    constraint.divergence().apply(*part, balance);
    BOOST_TEST(constraint.divergence().relative_divergence(balance, std::vector(3, 1.0)).value <
               1e-9);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(helmholtz)

BOOST_AUTO_TEST_CASE(a_periodic_box_gives_the_known_parts_and_potentials) {
  const Geometry box = whole_grid(periodic_box(), Scheme::spectral);
  const auto psi = [](const Point& p) { return std::sin(p[0]) * std::sin(2 * p[1]); };
  const Field curl = vector_on(box, [](int c, const Point& p) {
    return c == 0 ? 2 * std::sin(p[0]) * std::cos(2 * p[1]) : -std::cos(p[0]) * std::sin(2 * p[1]);
  });
  const Field gradient = vector_on(
      box, [](int c, const Point& p) { return (c == 0 ? 3 : 1) * std::sin(3 * p[0] + p[1]); });
  const Field mean = uniform_flow(box, {1, -2, 0});

  HelmholtzSplit split(box);
  const HelmholtzParts parts = split(sum(sum(curl, gradient), mean));

  BOOST_TEST(largest_difference(parts.solenoidal, curl) < 1e-12);
  BOOST_TEST(largest_difference(parts.irrotational, gradient) < 1e-12);
  BOOST_TEST(largest_difference(parts.harmonic, mean) < 1e-12);
  BOOST_TEST(largest_difference(parts.potential, scalar_on(box, psi)) < 1e-12);
  const Field phi = scalar_on(box, [](const Point& p) { return std::cos(3 * p[0] + p[1]); });
  BOOST_TEST(largest_difference(parts.phi, phi) < 1e-12);
  const Field with_ramp = scalar_on(box, [&](const Point& p) { return psi(p) + p[1] + 2 * p[0]; });
  BOOST_TEST(variation_between(parts.stream_function, with_ramp) < 1e-12);

  const SplitFigures figures = SplitMeter(split).measure(parts);
  const SplitSummary summary = summarise({&figures, 1});
  const double area = 4 * pi * pi;
  BOOST_TEST(std::abs(figure(summary.figures, "energy.solenoidal") - 5 * area / 8) < 1e-10);
  BOOST_TEST(std::abs(figure(summary.figures, "energy.irrotational") - 10 * area / 4) < 1e-10);
  BOOST_TEST(std::abs(figure(summary.figures, "share.harmonic") - 4.0 / 9) < 1e-12);
  BOOST_TEST(summary.notes.empty());
}

BOOST_AUTO_TEST_CASE(parts_of_noise_are_orthogonal_and_sum_to_it) {
  check_split_of_noise(
      "walled nodes", whole_grid(stretched({9, 8}, Location::nodes, Side::wall), Scheme::central2));
  check_split_of_noise("box", whole_grid(stretched({7, 8}, Location::centres), Scheme::box));
  check_split_of_noise("3-D faces",
                       whole_grid(stretched({4, 5, 4}, Location::faces), Scheme::staggered));
  check_split_of_noise("open mask", masked_grid(stretched({14, 13}, Location::centres),
                                                Scheme::central2, is_outside_hole));
  check_split_of_noise("walled mask", masked_grid(stretched({9, 10}, Location::faces),
                                                  Scheme::staggered, is_outside_hole, Side::wall));
  check_split_of_noise(
      "triangles", jittered_mesh(CellType::triangle, 5, Location::centres, {{"y-", Side::wall}}));
  check_split_of_noise("nodes", jittered_mesh(CellType::quadrilateral, 6, Location::nodes));
  check_split_of_noise("tetrahedra", jittered_mesh(CellType::tetrahedron, 3, Location::centres));
}

BOOST_AUTO_TEST_CASE(circulation_round_a_hole_is_harmonic_and_a_source_has_no_stream_function) {
  const Geometry ring = masked_grid(unit_box({24, 24}, Location::faces, Side::open),
                                    Scheme::staggered, is_outside_hole);
  const auto radial = [](int c, const Point& p) {
    return (p.at(c) - 0.5) / (std::pow(p[0] - 0.5, 2) + std::pow(p[1] - 0.5, 2));
  };
  const SplitSummary vortex = summary_of_split(
      ring, [&](int c, const Point& p) { return c == 0 ? -radial(1, p) : radial(0, p); });
  BOOST_TEST(figure(vortex.figures, "share.harmonic") > 0.9999);
  BOOST_TEST(figure(vortex.figures, "streamfunction.misfit") < misfit_beside_mask);
  BOOST_TEST(vortex.notes.empty());

  const SplitSummary source = summary_of_split(ring, radial);
  BOOST_TEST(figure(source.figures, "streamfunction.misfit") > 0.9);
  BOOST_TEST(source.notes.size() == 1);
}

BOOST_AUTO_TEST_CASE(values_on_the_nodes_of_a_mesh_are_averaged_to_its_cells) {
  const Geometry nodes = jittered_mesh(CellType::triangle, 4, Location::nodes);
  const Formula linear = [](int c, const Point& p) { return c + p[0] - 3 * c * p[1]; };
  HelmholtzSplit split(nodes);
  const Geometry cells = jittered_mesh(CellType::triangle, 4, Location::centres);
  BOOST_TEST(largest_difference(split(vector_on(nodes, linear)).whole, vector_on(cells, linear)) <
             1e-14);
  BOOST_TEST(advice_on_split(nodes.resolved()).size() == 1);
  BOOST_TEST(advice_on_split(cells.resolved()).empty());
}

BOOST_AUTO_TEST_CASE(a_split_refuses_held_values_and_edges_without_an_exact_curl) {
  const Geometry held =
      jittered_mesh(CellType::triangle, 3, Location::centres, {{"x-", Side::fixed}});
  BOOST_TEST(mentions(refusal([&] { const HelmholtzSplit split(held); }), "cannot be fixed"));
  ResolvedGeometry cut(stretched({9, 9}, Location::nodes), Scheme::central2);
  cut.solid.emplace();
  const Geometry geometry(Comm::world(), cut);
  BOOST_TEST(mentions(refusal([&] { const HelmholtzSplit split(geometry); }), "staircase"));
  GeometrySpec spec;
  spec.solid = Threshold();
  spec.ends = Ends::smooth;
  BOOST_TEST(mentions(refusal([&] { use_exact_curl(spec); }), "exact curl"));
  spec.ends.source = "a file";
  use_exact_curl(spec);
  BOOST_TEST(spec.ends.is(Ends::numpy));
}

// A gradient is orthogonal to every curl, so the fit must see through it, in any units.
BOOST_AUTO_TEST_CASE(the_curl_fit_finds_a_potential_that_is_zero_on_the_boundary) {
  const Geometry cells = jittered_mesh(CellType::triangle, 6, Location::centres);
  const Geometry nodes = jittered_mesh(CellType::triangle, 6, Location::nodes);
  const Potentials potentials = make_potentials(cells);
  const std::shared_ptr<Constraint> constraint = make_constraint(cells, by_volumes);
  const Field psi = scalar_on(
      nodes, [](const Point& p) { return std::sin(pi * p[0]) * std::sin(2 * pi * p[1]); });
  const Field u = sum(potentials.curl(psi), potentials.negative_gradient(noise(copy_of(psi), 2)));
  const CurlFit fit(potentials, *constraint);
  for (const double unit : {1.0, 1e-170, 1e170}) {
    BOOST_TEST(largest_difference(scaled(fit.nearest(scaled(copy_of(u), unit)), 1 / unit), psi) <
               1e-10);
  }
}

BOOST_AUTO_TEST_CASE(the_stream_function_of_a_flow_through_open_sides_is_exact) {
  const auto psi = [](const Point& p) { return 2 * p[1] + p[0]; };
  const auto check = [&](const Geometry& flow, const Geometry& corners) {
    const std::shared_ptr<Constraint> constraint = make_constraint(flow, by_volumes);
    Field found = scalar_on(corners, psi);
    const Field level = scalar_on(corners, [](const Point& /*p*/) { return 7; });
    const double misfit = make_stream_function(flow, *constraint)
                              ->find(uniform_flow(flow, {2, -1, 0}), level[0], found[0]);
    BOOST_TEST(misfit < (flow.states() != nullptr ? misfit_beside_mask : 1e-12));
    BOOST_TEST(variation_between(found, scalar_on(corners, psi)) < 1e-8);
    double excess = 0;
    for (const double value : flatten(found)) excess += std::isnan(value) ? 0 : value - 7;
    BOOST_TEST(std::abs(excess) < 1e-9);
  };
  const Geometry corners = whole_grid(stretched({10, 9}, Location::nodes), Scheme::central2);
  check(whole_grid(stretched({9, 8}, Location::faces), Scheme::staggered), corners);
  check(masked_grid(stretched({10, 9}, Location::nodes), Scheme::central2, is_outside_hole),
        corners);
  check(jittered_mesh(CellType::triangle, 4, Location::centres),
        jittered_mesh(CellType::triangle, 4, Location::nodes));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(reconstruction)

// Every scheme differentiates xy exactly, wherever its values sit.
BOOST_AUTO_TEST_CASE(the_field_of_a_potential_on_corners_sits_between_them) {
  const Geometry corners = whole_grid(stretched({7, 6}, Location::nodes), Scheme::central2);
  for (const Scheme scheme : {Scheme::central2, Scheme::staggered, Scheme::box}) {
    BOOST_TEST_INFO_SCOPE(name(scheme));
    const PotentialKind kind = PotentialKind::curl;
    GeometrySpec asked;
    asked.scheme = scheme;
    Reconstruction curl(corners, kind, rebuilt_geometry(corners.resolved(), kind, asked));
    const Geometry expected =
        scheme == Scheme::central2
            ? whole_grid(corners.resolved().grid, scheme)
            : whole_grid(
                  stretched({6, 5}, scheme == Scheme::box ? Location::centres : Location::faces),
                  scheme);
    const Field psi = scalar_on(corners, [](const Point& p) { return p[0] * p[1]; });
    const Field u = curl(copy_of(psi));
    if (scheme == Scheme::staggered) {
      const auto sides = ReconstructionMeter(curl).measure(psi, copy_of(u)).outflows;
      BOOST_TEST(std::abs(std::map(sides.begin(), sides.end()).at("x+") - 1) < 1e-13);
    }
    BOOST_TEST(largest_difference(u, vector_on(expected, [](int c, const Point& p) {
                                    return c == 0 ? p[0] : -p[1];
                                  })) < 1e-13);
  }
}

BOOST_AUTO_TEST_CASE(on_a_mesh_the_field_is_on_the_cells_and_has_an_exact_transpose) {
  const Geometry nodes = jittered_mesh(CellType::hexahedron, 3, Location::nodes);
  const Geometry cells = jittered_mesh(CellType::hexahedron, 3, Location::centres);
  const PotentialKind kind = PotentialKind::gradient;
  const Reconstruction slope(nodes, kind, rebuilt_geometry(nodes.resolved(), kind, {}));
  const Field phi = scalar_on(nodes, [](const Point& p) { return p[0] + 2 * p[1] - 3 * p[2]; });
  BOOST_TEST(largest_difference(slope(copy_of(phi)), uniform_flow(cells, {-1, -2, 3})) < 1e-13);

  const Field x = noise(copy_of(phi), 1);
  const Field y = noise(uniform_flow(cells, {}), 2);
  BOOST_TEST(std::abs(dot(slope(copy_of(x)), y) - dot(x, slope.transposed(y))) < 1e-12);
  BOOST_TEST(mentions(refusal([&] { (void)rebuilt_geometry(cells.resolved(), kind, {}); }),
                      "a value for each node"));
}

BOOST_AUTO_TEST_CASE(a_potential_is_continued_past_the_edge_of_a_mask) {
  const Grid grid = stretched({14, 13}, Location::nodes);
  const Geometry ring = masked_grid(grid, Scheme::central2, is_outside_hole);
  Reconstruction curl(ring, PotentialKind::curl, ring.resolved());
  const auto psi = [](const Point& p) { return is_outside_hole(p) ? 2 * p[1] + p[0] : 1e9; };
  Field u = curl(scalar_on(ring, psi));
  require_field_in_each_region(curl, u);
  for_each_value(u,
                 [](Index /*number*/, double& value) { value = std::isnan(value) ? 99 : value; });
  BOOST_TEST(largest_difference(u, vector_on(ring, [](int c, const Point& p) {
                                  return is_outside_hole(p) ? 2 - 3 * c : 99;
                                })) < 1e-12);

  const Geometry line = masked_grid(grid, Scheme::central2,
                                    [](const Point& p) { return std::abs(p[1] - 0.5) < 0.01; });
  Reconstruction thin(line, PotentialKind::curl, line.resolved());
  BOOST_TEST(
      mentions(refusal([&] { require_field_in_each_region(thin, thin(scalar_on(line, psi))); }),
               "region of 14 points"));
}

BOOST_AUTO_TEST_CASE(a_periodic_vorticity_gives_its_flow_and_loses_its_mean) {
  const Geometry box = whole_grid(periodic_box(), Scheme::spectral);
  const PotentialKind kind = PotentialKind::vorticity;
  Reconstruction flow(box, kind, rebuilt_geometry(box.resolved(), kind, {}));
  const Field vorticity =
      scalar_on(box, [](const Point& p) { return 5 * std::sin(p[0]) * std::sin(2 * p[1]) + 6; });
  Field u = flow(copy_of(vorticity));
  BOOST_TEST(largest_difference(u, vector_on(box, [](int c, const Point& p) {
                                  return c == 0 ? 2 * std::sin(p[0]) * std::cos(2 * p[1])
                                                : -std::cos(p[0]) * std::sin(2 * p[1]);
                                })) < 1e-12);
  const ReconstructionFigures figures = ReconstructionMeter(flow).measure(vorticity, std::move(u));
  BOOST_TEST(std::abs(figures.mean_vorticity - 1) < 1e-12);  // It is positive everywhere.
  BOOST_TEST(mentions(summarise({&figures, 1}, kind).notes.at(0), "mean vorticity"));

  const ResolvedGeometry open(stretched({8, 8}, Location::nodes));
  BOOST_TEST(mentions(refusal([&] { (void)rebuilt_geometry(open, kind, {}); }), "or a wall"));
}

BOOST_AUTO_TEST_CASE(a_curl_obeys_a_wall_only_if_its_potential_is_constant_there) {
  const Geometry channel = jittered_mesh(CellType::triangle, 4, Location::nodes,
                                         {{"y-", Side::wall}, {"y+", Side::wall}});
  const PotentialKind kind = PotentialKind::curl;
  Reconstruction curl(channel, kind, rebuilt_geometry(channel.resolved(), kind, {}));
  const ReconstructionMeter meter(curl);
  const auto summary_of = [&](const ScalarFormula& formula) {
    const Field psi = scalar_on(channel, formula);
    const Field u = curl(copy_of(psi));
    BOOST_TEST(largest_value(u) > 1);
    const ReconstructionFigures figures = meter.measure(psi, copy_of(u));
    return summarise({&figures, 1}, kind);
  };
  const ReconstructionSummary along = summary_of([](const Point& p) { return 3 * p[1] * p[1]; });
  BOOST_TEST(along.largest.divergence < 1e-14);
  BOOST_TEST(along.notes.empty());

  const ReconstructionSummary across = summary_of([](const Point& p) { return 3 * p[0]; });
  BOOST_TEST(across.largest.divergence < 1e-14);
  BOOST_TEST(figure(across.figures, "divergence.with_walls") > 0.1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree::test
