#include <cmath>

#include "divfree/base/option_text.hpp"
#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/enforce/helmholtz/stream_function.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/geometry/node_columns.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/programs/potentials.hpp"
#include "divfree/programs/potentials/results.hpp"
#include "divfree/programs/reach_report.hpp"

namespace divfree {
namespace {

constexpr std::array<const char*, 3> part_names{"solenoidal", "irrotational", "harmonic"};

SparseMatrix corner_means(const Comm& comm, const MeshDomain& cells, Index local_nodes) {
  SparseRows rows;
  const Range own = FlatLayout(comm, {cells.shape}).own();
  for (Index cell = own.begin; cell < own.end; ++cell) {
    const std::size_t corners = shape_of(shape_of(cells.mesh.types[cell]).linear).nodes.size();
    for (const Index node : cells.mesh.cell(cell).first(corners))
      rows.add(node, 1.0 / static_cast<double>(corners));
    rows.end_row();
  }
  return {comm, rows, local_nodes};
}

struct Figures {
  /// The energies of the three parts, and then that of the whole field.
  std::array<double, part_names.size() + 1> energies{};
  Reach reach;
  double misfit = 0;
};
using Rows = std::vector<FrameRow<Figures>>;

/// An input's results are the three parts, the potential of the first, that of the second, and in
/// 2-D the stream function.
class Decompose : public FrameProcessor<Figures> {
public:
  explicit Decompose(const std::vector<std::optional<Scheme>>& schemes) : schemes_(schemes) {}

  void prepare(const FrameContext& context) override {
    stream_.reset();
    fit_.reset();
    projector_.reset();
    sparse_.reset();
    to_cells_.reset();
    const FieldSpec& spec = context.input.spec;
    const Domain* domain = context.geometry.domain();
    std::optional<Field> blocked;
    if (domain == nullptr) {
      const MeshDomain cells = potentials::cell_domain(context);
      const Shape nodes = spec.geometry.mesh->columns ? spec.geometry.mesh->columns->shape()
                                                      : spec.geometry.mesh->node_shape;
      potentials_ = make_potentials(context.comm, cells, nodes);
      constraint_ = sparse_ =
          std::make_shared<SparseConstraint>(discretise(context.comm, cells, by_volumes));
      reach_ = find_reach(
          Geometry(context.comm, ResolvedGeometry(std::make_shared<const MeshDomain>(cells))),
          *constraint_);
      if (spec.geometry.dimension == 2) stream_ = make_stream_function(context.comm, cells, nodes);
      if (spec.geometry.grid.location == Location::nodes)
        to_cells_ = corner_means(context.comm, cells, context.geometry.volumes().size());
    } else {
      const Scheme scheme = *schemes_[context.input_index];
      potentials_ = make_potentials(*domain, scheme);
      if (context.geometry.states() == nullptr) {
        constraint_ = std::make_shared<GridConstraint>(*domain, scheme, by_volumes);
      } else {
        constraint_ = sparse_ = std::make_shared<SparseConstraint>(
            discretise(*domain, scheme, context.geometry.obstacles(), by_volumes));
        blocked = blocked_values(domain->grid(), *sparse_);
      }
      reach_ = find_reach(context.geometry, *constraint_);
      if (spec.geometry.dimension == 2)
        stream_ = make_stream_function(*domain, scheme, context.geometry.states(), *constraint_);
    }
    if (!reach_.is_enough()) return;
    projector_.emplace(constraint_, ProjectorOptions{.tolerance = sparse_ ? 1e-11 : 1e-12,
                                                     .keep_multiplier = true});
    fit_.emplace(potentials_, *constraint_, blocked ? &*blocked : nullptr);
  }

  Figures process(const FrameContext& context, Frame frame) override {
    reach_.require_enough();
    const Stopwatch clock;
    const Field& stored = context.field[frame];
    const auto counts = [&](Index number) { return !sparse_ || sparse_->norm().is_active(number); };
    potentials::require_finite(context, frame, [&](Index number) {
      return to_cells_ ? context.geometry.is_active(number % stored[0].size()) : counts(number);
    });
    Field& solenoidal = context.writers[0][frame];
    Field& irrotational = context.writers[1][frame];
    Field& harmonic = context.writers[2][frame];
    if (!to_cells_) assign(harmonic, stored);
    for (std::size_t c = 0; to_cells_ && c < stored.size(); ++c)
      to_cells_->multiply(stored[c].values(), harmonic[c].values());
    Field u = copy_of(harmonic);
    for_each_value(u, [&](Index number, double& value) { value = counts(number) ? value : 0; });

    Field rest = constraint_->make_field();
    const double scale = std::ranges::max(projector_->project(u, rest).component_scales);
    const Field potential = fit_->nearest(rest);
    assign(solenoidal, potentials_.curl(potential));
    assign(irrotational, u);
    for (std::size_t c = 0; c < u.size(); ++c) {
      irrotational[c].add(-1, rest[c]);
      harmonic[c].add(-1, irrotational[c]);
      harmonic[c].add(-1, solenoidal[c]);
    }
    assign(context.writers[3][frame], potential);
    const std::shared_ptr<const PointView> view = constraint_->point_view();
    Slab& phi = context.writers[4][frame][0];
    view->multiplier(projector_->multiplier(), phi);
    const double undescribed =
        stream_ ? stream_->find(rest, potential[0], context.writers[5][frame][0]) : 0;
    context.seconds.solve += clock.seconds();

    std::vector<ExportArray> arrays;
    Figures figures{.reach = reach_, .misfit = undescribed};
    for (const Field* part : {&solenoidal, &irrotational, &harmonic, &u}) {
      const char* name = part == &u ? "velocity" : part_names.at(arrays.size());
      arrays.push_back(
          {name, true, [&, part](int c, Slab& values) { view->component(*part, c, values); }});
      figures.energies.at(arrays.size() - 1) = std::pow(constraint_->norm().of(*part, scale), 2) /
                                               2 * context.input.spec.geometry.thickness();
    }
    arrays.push_back({"phi", false, [&](int /*c*/, Slab& values) { values.assign(phi); }});
    context.export_frame(frame, arrays);
    return figures;
  }

private:
  const std::vector<std::optional<Scheme>>& schemes_;
  Potentials potentials_;
  std::shared_ptr<Constraint> constraint_;
  std::shared_ptr<SparseConstraint> sparse_;
  std::optional<SparseMatrix> to_cells_;
  std::optional<Projector> projector_;
  std::optional<CurlFit> fit_;
  std::unique_ptr<StreamFunction> stream_;
  Reach reach_;
};

void report_energies(Job& job, const Rows& rows) {
  Report& report = job.report();
  job.report_frames(rows);
  std::array<double, 4> means{};
  for (std::size_t k = 0; k < means.size(); ++k) {
    std::vector<double> values;
    for (const auto& row : rows)
      means.at(k) +=
          values.emplace_back(row.figures.energies.at(k)) / static_cast<double>(rows.size());
    const std::string name = k < part_names.size() ? part_names.at(k) : "total";
    report.set("frames.energy." + name, values);
    report.set("energy." + name, means.at(k));
  }
  report.line("Energy",
              rows.size() == 1 ? "{energy.total}" : "{energy.total}, as a mean over the frames");
  for (std::size_t k = 0; k < part_names.size(); ++k) {
    report.set(fmt::format("share.{}", part_names.at(k)),
               means.back() > 0 ? means.at(k) / means.back() : 0);
    report.line("", fmt::format("{0} {{energy.{0}}} ({{share.{0}:%}})", part_names.at(k)));
  }
}

void report_stream_function(Report& report, const Rows& rows) {
  double worst = 0;
  for (const auto& row : rows) worst = std::max(worst, row.figures.misfit);
  report.set("streamfunction.misfit", worst);
  report.line("Stream", "function: misses {streamfunction.misfit:%} of the divergence-free part");
  if (worst <= 0.1) return;
  report.note(
      "a flow has no stream function if it comes out of a hole or varies on the scale of the grid, "
      "so /streamfunction is that of the nearest flow that has one. If the hole is an obstacle, "
      "make its edge a wall");
}

}  // namespace

ExitCode decompose_files(const Comm& world, const DecomposeOptions& options, std::ostream& out) {
  CommonOptions common = options.common;
  for (const auto& [key, kind] : *common.read.geometry.bc) {
    if (kind == Side::fixed || kind == Side::noslip)
      refuse("a decomposition holds no values, so a side cannot be {}. Make it a wall or open",
             name(kind));
  }
  // Such sides may still come from the record of a projection.
  common.read.adapt_geometry = [](GeometrySpec& spec) {
    SideKinds kinds = *spec.bc;
    for (auto& [key, kind] : kinds)
      kind = kind == Side::noslip ? Side::wall : kind == Side::fixed ? Side::open : kind;
    spec.bc = kinds;
  };
  Job job(world, common, {.name = "decompose_field"}, out);
  std::vector<std::optional<Scheme>> schemes;
  OutputPlan plan{.vtk_arrays = {"velocity", part_names[0], part_names[1], part_names[2], "phi"}};
  job.describe([&](InputField& input) {
    FieldSpec& spec = input.spec;
    potentials::use_plain_edges(spec);
    const std::optional<Scheme> scheme = schemes.emplace_back(choose_scheme(spec));
    const Shape points =
        spec.geometry.mesh ? spec.geometry.mesh->cell_shape : spec.geometry.grid.shape();
    const Shape corners = spec.geometry.mesh ? spec.geometry.mesh->node_shape
                                             : potential_shape(spec.geometry.grid, *scheme);
    std::vector<ResultField>& fields = plan.fields.emplace_back();
    const auto add = [&](const char* name, const std::vector<Shape>& shapes,
                         bool is_on_mesh_nodes = false) {
      fields.push_back(potentials::new_field(input, std::filesystem::path(options.name) / name,
                                             shapes, is_on_mesh_nodes));
    };
    for (const char* name : part_names)
      add(name, spec.geometry.mesh ? std::vector(spec.geometry.dimension, points)
                                   : spec.geometry.grid.component_shapes());
    add(spec.geometry.dimension == 2 ? "psi" : "A",
        std::vector(spec.geometry.dimension == 2 ? 1 : 3, corners), spec.geometry.mesh.has_value());
    add("phi", {points});
    if (spec.geometry.dimension == 2)
      add("streamfunction", {corners}, spec.geometry.mesh.has_value());
    if (plan.fields.size() == 1) {
      potentials::record_vectors(plan, spec, spec.geometry.grid, options.common.read,
                                 std::span(fields).first(part_names.size()));
    }
    if (spec.geometry.mesh && spec.geometry.grid.location == Location::nodes)
      spec.advice.emplace_back(
          "on a mesh the parts are cell values, so the field was first averaged to the cells");
  });
  plan.record["scheme"] = scheme_name(schemes[0]);
  job.report().set("scheme", scheme_name(schemes[0]));
  const auto needs = [&](std::size_t k) {
    const FieldSpec& spec = job.inputs()[k].spec;
    // In 2-D the stream function may need a sparse factor.
    const bool is_sparse = spec.geometry.mesh || spec.mask || spec.solid;
    const bool may_factorise = spec.geometry.dimension == 2 &&
                               (is_sparse || !has_direct_stream_function(spec.geometry.grid));
    return MemoryNeeds{.values_per_frame = 13,
                       .working_values = (is_sparse ? 200.0 : 40.0) + (may_factorise ? 150 : 0),
                       .builds_axis_operators = true};
  };
  if (!job.start(plan, needs)) return ExitCode::done;
  Decompose pass(schemes);
  const Rows rows = job.run(pass);
  report_energies(job, rows);
  if (job.inputs()[0].spec.geometry.dimension == 2) report_stream_function(job.report(), rows);
  std::vector<Reach> reaches;
  for (const auto& row : rows) reaches.push_back(row.figures.reach);
  report_reach(job.report(), reaches);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
