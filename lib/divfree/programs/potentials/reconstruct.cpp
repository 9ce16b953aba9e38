#include <cmath>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/arrays/totals.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/programs/potentials.hpp"
#include "divfree/programs/potentials/results.hpp"

namespace divfree {
namespace {

/// Where an input's field will sit.
struct Target {
  Grid grid;
  std::optional<Scheme> scheme;
};

/// The cells between a grid's nodes.
Grid cells_between(const Grid& corners, Location location, Faces lone_face) {
  Grid cells{location, {}};
  for (const Axis& nodes : corners.axes) {
    std::vector<double> edges = nodes.points();
    const bool closes = nodes.is_periodic() && !nodes.repeated_end;
    if (closes) edges.push_back(edges.back() + (nodes.gap(0) + nodes.gap(nodes.size() - 2)) / 2);
    Axis axis = Axis::from_edges(nodes.direction(), edges, nodes.is_uniform() ? nodes.gap(0) : 0);
    axis.sides = nodes.sides;
    axis.ends = nodes.ends;
    if (closes && location == Location::faces) axis.faces = lone_face;
    if (nodes.repeated_end && location == Location::centres) {
      refuse(
          "scheme box takes a periodic potential without its repeated end. Drop the last point "
          "along {}",
          nodes.letter());
    }
    cells.axes.push_back(axis);
  }
  return cells;
}

void zero_nan(Field& field) {
  for_each_value(field,
                 [](Index /*number*/, double& value) { value = std::isnan(value) ? 0 : value; });
}

/// Continues a potential linearly by one layer into a mask or solid, where it is NaN. The curl of
/// any continuation is solenoidal, and this one gives one-sided differences at a straight edge.
void continue_past_edge(Slab& potential, const Grid& grid) {
  Slab sums(potential.comm(), potential.shape());
  Slab counts(potential.comm(), potential.shape());
  Slab guess(potential.comm(), potential.shape());
  for (int a = 0; a < grid.dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    const Index n = axis.size() - (axis.repeated_end ? 1 : 0);
    for (const Index sense : {-1, 1}) {
      const auto extend = [&](const ConstLines& from, Index line, Index i) -> double {
        const Index near = i + sense;
        const Index far = i + 2 * sense;
        const bool wraps = far < 0 || far >= n;
        if (wraps && !axis.is_periodic()) return NAN;
        const std::vector<double>& x = axis.points();
        const double ratio = wraps ? 1 : (x[i] - x[near]) / (x[near] - x[far]);
        return (1 + ratio) * from(line, (near + n) % n) - ratio * from(line, (far + 2 * n) % n);
      };
      LineSweep().run(a, potential, guess, false,
                      [&](const ConstLines& from, const Lines& to, bool) {
                        std::vector<double> values(to.length);
                        for (Index line = 0; line < from.count; ++line) {
                          for (Index i = 0; i < to.length; ++i)
                            values[i] = extend(from, line, i % n);
                          for (Index i = 0; i < to.length; ++i) to(line, i) = values[i];
                        }
                      });
      for (Index p = 0; p < guess.size(); ++p) {
        if (std::isnan(guess.values()[p])) continue;
        sums.values()[p] += guess.values()[p];
        ++counts.values()[p];
      }
    }
  }
  for (Index p = 0; p < potential.size(); ++p) {
    if (std::isnan(potential.values()[p]) && counts.values()[p] > 0)
      potential.values()[p] = sums.values()[p] / counts.values()[p];
  }
}

/// @throws Error if a whole region of a mask has no point with all its components.
void require_each_region(const FrameContext& context, const PointView& view, const Field& u) {
  Slab sum(context.comm, context.input.spec.geometry.scalar_shape());
  Slab component(context.comm, sum.shape());
  for (int c = 0; c < std::ssize(u); ++c) {
    view.component(u, c, component);
    sum.add(1, component);
  }
  const Peak region = find_blank_region(context.geometry, sum);
  if (region.value == 0) return;
  refuse(
      "{} is one point thick, and so has no derivative across it. Leave it out, or resolve it "
      "better",
      name_region(region));
}

struct Figures {
  double divergence = 0;
  double leak = 0;
  double mean_vorticity = 0;
  std::vector<std::pair<std::string, double>> outflows;

  friend auto members_of(Figures& f) {
    return std::tie(f.divergence, f.leak, f.mean_vorticity, f.outflows);
  }
};
using Rows = std::vector<FrameRow<Figures>>;

class Reconstruct : public FrameProcessor<Figures> {
public:
  Reconstruct(const ReconstructOptions& options, const std::vector<Target>& targets)
      : options_(options), targets_(targets) {}

  void prepare(const FrameContext& context) override {
    fit_.reset();
    has_new_obstacles_ = context.geometry.states() != nullptr;
    const Target& target = targets_[context.input_index];
    if (context.input.spec.geometry.mesh) {
      MeshDomain cells = potentials::cell_domain(context);
      potentials_ =
          make_potentials(context.comm, cells, context.input.spec.geometry.scalar_shape());
      given_ = std::make_unique<SparseConstraint>(discretise(context.comm, cells, by_volumes));
      for (NamedSide& side : cells.sides) side.kind = Side::open;
      open_ = std::make_unique<SparseConstraint>(discretise(context.comm, cells, by_volumes));
    } else {
      Grid grid = target.grid;
      given_ =
          std::make_unique<GridConstraint>(Domain(context.comm, grid), *target.scheme, by_volumes);
      for (Axis& axis : grid.axes) axis = axis.opened();
      const Domain domain(context.comm, grid);
      potentials_ = make_potentials(domain, *target.scheme);
      open_ = std::make_unique<GridConstraint>(domain, *target.scheme, by_volumes);
      if (context.exporter)
        context.exporter = make_export(domain, options_.common.vtk_stride, false);
    }
    if (options_.vorticity) fit_.emplace(potentials_, *open_);
  }

  Figures process(const FrameContext& context, Frame frame) override {
    Stopwatch clock;
    Field potential = copy_of(context.field[frame]);
    const Index points = potential[0].size();
    potentials::require_finite(
        context, frame, [&](Index number) { return context.geometry.is_active(number % points); });
    if (context.geometry.states() != nullptr) {
      for_each_value(potential, [&](Index number, double& value) {
        value = context.geometry.is_active(number % points) ? value : NAN;
      });
      for (Slab& component : potential)
        continue_past_edge(component, context.input.spec.geometry.grid);
    }
    Figures figures;
    if (fit_) {
      const Totals totals = integrate(potential[0], potentials_.volumes[0]);
      const bool is_periodic =
          !context.input.spec.geometry.mesh &&
          std::ranges::all_of(context.input.spec.geometry.grid.axes, &Axis::is_periodic);
      if (is_periodic && totals.magnitude > 0)
        figures.mean_vorticity = std::abs(totals.sum) / totals.magnitude;
      if (context.input.spec.geometry.mesh) zero_nan(potential);
      potential = fit_->from_vorticity(potential);
    }
    Field u =
        options_.gradient ? potentials_.negative_gradient(potential) : potentials_.curl(potential);
    if (context.geometry.states() != nullptr &&
        context.input.spec.geometry.grid.location != Location::faces) {
      for_each_value(u, [&](Index number, double& value) {
        value = context.geometry.is_active(number % points) ? value : NAN;
      });
    }
    assign(context.writers[0][frame], u);
    context.seconds.solve += clock.lap();
    const std::shared_ptr<const PointView> view = open_->point_view();
    if (std::exchange(has_new_obstacles_, false)) require_each_region(context, *view, u);
    context.export_frame(
        frame, {{"velocity", true, [&](int c, Slab& values) { view->component(u, c, values); }}});

    clock.lap();
    Slab balance = open_->make_balance();
    open_->divergence().apply(u, balance);
    for (double& value : balance.values()) value = std::isnan(value) ? 0 : value;
    zero_nan(u);
    const std::vector<double> component_scales = open_->divergence().component_scales(u);
    figures.divergence = open_->divergence().relative_divergence(balance, component_scales).value;
    for (const SideFlux& side : open_->divergence().side_fluxes(u))
      figures.outflows.emplace_back(side.side,
                                    side.outflow * context.input.spec.geometry.thickness());
    if (!options_.gradient && context.geometry.states() == nullptr) {
      given_->held_values().impose(u, {.balance = true}, nullptr);
      Slab walled = given_->make_balance();
      given_->divergence().apply(u, walled);
      figures.leak = given_->divergence().relative_divergence(walled, component_scales).value;
    }
    context.seconds.check += clock.lap();
    return figures;
  }

private:
  const ReconstructOptions& options_;
  const std::vector<Target>& targets_;
  Potentials potentials_;
  std::unique_ptr<Constraint> given_, open_;
  std::optional<CurlFit> fit_;
  bool has_new_obstacles_ = false;
};

void require_vorticity_case(const FieldSpec& spec, const ReadOptions& read) {
  bool is_determined = spec.geometry.dimension == 2 && !spec.mask && !spec.solid;
  for (const Axis& axis : spec.geometry.grid.axes)
    is_determined =
        is_determined && (axis.is_periodic() || std::ranges::all_of(axis.sides, is_wall));
  if (spec.geometry.mesh)
    is_determined = is_determined && read.geometry.bc->size() == 1 &&
                    read.geometry.bc->contains("") && is_wall(read.geometry.bc->at(""));
  if (is_determined) return;
  refuse(
      "vorticity determines a flow only in 2-D, with every side periodic or a wall and no mask. "
      "Pass --bc periodic or --bc wall");
}

void report_fields(Job& job, const Rows& rows, bool is_curl) {
  Report& report = job.report();
  job.report_frames(rows);
  const auto largest = [&](double Figures::*figure) {
    return std::ranges::max(rows, {}, [&](const auto& row) { return row.figures.*figure; })
               .figures.*
           figure;
  };
  report.set("divergence.after", largest(&Figures::divergence));
  report.line("Divergence", "{divergence.after}");
  for (std::size_t s = 0; s < rows[0].figures.outflows.size(); ++s) {
    const auto& [side, outflow] = rows[0].figures.outflows[s];
    const std::string key = "flux." + Report::level(side);
    report.set(key, outflow);
    report.line(s == 0 ? "Outflow" : "",
                fmt::format("{}: {{{}}}{}", Report::level(side), key,
                            s == 0 && rows.size() > 1 ? " in the first frame" : ""));
  }
  if (is_curl && largest(&Figures::divergence) > 1e-9) {
    report.note(
        "the curl is exact only on cells that are simplices or quadrilaterals. project_divfree "
        "removes what is left");
  } else if (largest(&Figures::leak) > 1e-9) {
    report.set("divergence.with_walls", largest(&Figures::leak));
    report.line("Note",
                "the field does not obey the walls, where its divergence is "
                "{divergence.with_walls}. A potential must be constant along a wall");
  }
  report.set("mean_vorticity", largest(&Figures::mean_vorticity));
  if (largest(&Figures::mean_vorticity) > 1e-6) {
    report.line("Note",
                "no periodic flow has a mean vorticity, so that was left out: {mean_vorticity:%} "
                "of its mean magnitude");
  }
}

}  // namespace

ExitCode reconstruct_files(const Comm& world, ReconstructOptions options, std::ostream& out) {
  if (options.gradient && options.vorticity)
    refuse("--gradient and --vorticity each say what the field is. Drop one");
  ReadOptions& read = options.common.read;
  read.kind = options.gradient || options.vorticity ? FieldKind::scalar : FieldKind::potential;
  read.quantity = options.gradient    ? Quantity::potential
                  : options.vorticity ? Quantity::vorticity
                                      : Quantity::stream_function;
  read.allows_line = options.gradient;
  // For these schemes the input is on the corners of the cells, which are read as nodes.
  const auto staggers = [](const GeometrySpec& asked) {
    return asked.scheme.is(Scheme::staggered) || asked.location.is(Location::faces);
  };
  const auto uses_corners = [staggers, gradient = options.gradient](const GeometrySpec& asked) {
    return asked.scheme.is(Scheme::box) || (staggers(asked) && !gradient);
  };
  read.adapt_geometry = [uses_corners](GeometrySpec& asked) {
    if (!uses_corners(asked)) return;
    if (asked.mask || asked.solid)
      refuse(
          "--mask and --solid go with potentials at the field's own points. Drop them, or use "
          "--scheme central2");
    asked.location = Location::nodes;
    asked.faces.reset();
  };
  Job job(world, options.common, {.name = "reconstruct_curl"}, out);
  std::vector<Target> targets;
  OutputPlan plan{.vtk_arrays = {"velocity"}};
  job.describe([&](InputField& input) {
    FieldSpec& spec = input.spec;
    if (spec.geometry.mesh && spec.geometry.grid.location != Location::nodes)
      refuse("on a mesh, a potential needs a value for each node, and this has one for each cell");
    if (options.vorticity) require_vorticity_case(spec, spec.read);
    potentials::use_plain_edges(spec);
    FieldSpec result = spec;
    const ReadOptions& asked = spec.read;
    const bool is_staggered = staggers(asked.geometry);
    const bool on_corners = uses_corners(asked.geometry);
    const Faces lone_face = asked.geometry.faces.value_or(Faces::low);
    if (on_corners)
      result.geometry.grid = cells_between(
          spec.geometry.grid, is_staggered ? Location::faces : Location::centres, lone_face);
    for (Axis& axis : result.geometry.grid.axes) {
      if (is_staggered && !on_corners && axis.is_periodic()) axis.faces = lone_face;
    }
    const Target& target =
        targets.emplace_back(Target{result.geometry.grid, choose_scheme(result)});
    if (target.scheme) static_cast<void>(potential_shape(target.grid, *target.scheme));
    spec.facts = result.facts;
    const std::vector<Shape> shapes =
        spec.geometry.mesh ? std::vector(spec.geometry.dimension, spec.geometry.mesh->cell_shape)
                           : target.grid.component_shapes();
    plan.fields.push_back({potentials::new_field(input, options.name, shapes)});
    if (plan.fields.size() == 1)
      potentials::record_vectors(plan, spec, target.grid, asked, plan.fields[0]);
    spec.facts.push_back(
        {"Writes",
         fmt::format("{}, on {}", options.name,
                     name(spec.geometry.mesh ? Location::centres : target.grid.location)),
         options.gradient    ? "-grad"
         : options.vorticity ? "from vorticity"
                             : "curl"});
  });
  job.report().set("scheme", scheme_name(targets[0].scheme));
  if (!job.start(plan, [&](std::size_t k) {
        return MemoryNeeds{.values_per_frame = 3,
                           .working_values = job.inputs()[k].spec.geometry.mesh ? 200.0 : 16.0,
                           .builds_axis_operators = true};
      }))
    return ExitCode::done;
  Reconstruct pass(options, targets);
  const Rows rows = job.run(pass);
  if (world.is_root()) report_fields(job, rows, !options.gradient);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
