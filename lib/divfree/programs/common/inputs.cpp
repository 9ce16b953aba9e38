#include "divfree/programs/common/inputs.hpp"

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/input_files.hpp"
#include "divfree/programs/common/memory.hpp"
#include "divfree/solve/poisson_solver.hpp"

namespace divfree {
namespace {

/// Comes before anything is allocated for the grid, since a tiny file can declare any size.
void require_feasible(const StoredField& field, const MemoryLimit& memory, int ranks) {
  PoissonSolver::require_index_range(field.points());
  memory.require(field.points() / ranks * sizeof(double) *
                 static_cast<double>(2 * field.components.size()));
}

void require_countable(const StoredField& field) {
  constexpr double most_frames = 1e8;
  constexpr Index longest_axis = Index{1} << 27;
  if (std::ranges::max(field.shape(0)) > longest_axis && field.space != "p")
    refuse("{} has more than {} points along an axis. Check --axes", field.arrays[0].label(),
           longest_axis);
  if (static_cast<double>(field.samples()) * static_cast<double>(field.times()) > most_frames) {
    refuse("{} has more than {:g} frames. Check --axes, or split the file", field.arrays[0].label(),
           most_frames);
  }
}

/// A later file of a series is like the one before in whatever it does not say.
void inherit(ReadOptions& read, const ReadOptions& earlier) {
  using O = ReadOptions;
  for (const auto member : {&O::axes, &O::location, &O::faces, &O::bc, &O::endpoint, &O::scheme}) {
    if ((read.*member).empty()) read.*member = earlier.*member;
  }
  if (!read.has_geometry() || (read.spacing == earlier.spacing && read.origin.empty()))
    std::tie(read.spacing, read.origin) = std::tie(earlier.spacing, earlier.origin);
}

Scope first_scope(const CommonOptions& options) {
  return arrange_inputs(options.inputs, options.read.field).at(0);
}

}  // namespace

ReadOptions name_field(const Comm& world, CommonOptions& options, Quantity quantity) {
  ReadOptions read = options.read;
  read.quantity = quantity;
  world.fail_together([&] {
    Scope scope = first_scope(options);
    if (options.each.empty()) options.each = infer_groups(scope, read);
    if (!options.each.empty()) scope.group = matching_groups(scope.file, options.each)[0];
    read = infer_field(scope, read);
  });
  return read;
}

std::vector<InputField> find_inputs(const Comm& world, CommonOptions& options) {
  const MemoryLimit memory(world);
  const auto meshes = std::make_shared<MeshCache>();
  options.read.frames_selected = !options.frames.empty();
  const auto describe = [&](const Scope& scope, ReadOptions read, const FieldSpec* earlier) {
    try {
      read = infer_reading(scope, read);
      if (earlier != nullptr) inherit(read, earlier->read);
      FieldSpec spec =
          describe_field(scope, read, earlier != nullptr ? earlier->frames().times.end : 0);
      if (options.planned_ranks == 0) require_feasible(spec.field, memory, world.size());
      require_countable(spec.field);
      describe_geometry(spec, read, meshes);
      std::ranges::copy(read.inferred.advice, std::back_inserter(spec.advice));
      return spec;
    } catch (const Error& error) {
      const std::string inferred = inferred_text(read);
      throw Error(
          error.code(),
          fmt::format("{}{}{}", options.each.empty() ? "" : scope.group + ": ", error.what(),
                      inferred.empty() ? ""
                                       : fmt::format(". From the file ({}) came: {}",
                                                     read.inferred.layout, inferred)));
    }
  };
  std::vector<InputField> inputs;
  world.fail_together([&] {
    if (options.each.empty()) options.each = infer_groups(first_scope(options), options.read);
    inputs = walk_inputs(
        options, {[&](const Scope& scope) { return infer_field(scope, options.read); }, describe});
  });
  return inputs;
}

void report_reading(Report& report, const std::vector<InputField>& inputs,
                    const CommonOptions& options) {
  Index frames = 0;
  for (const InputField& input : inputs) frames += input.selected.size();
  report.set("input.file", inputs[0].spec.scope.file.string());
  report.set("input.frames", frames);
  std::string pattern = "{input.file}";
  if (inputs.size() > 1) {
    report.set("input.further", std::ssize(inputs) - 1);
    pattern += !options.each.empty()               ? ", the first group"
               : inputs[0].spec.scope.step.empty() ? ""
                                                   : ", the first step";
    pattern += " and {input.further} more";
  }
  report.line("Input",
              pattern + (frames == 1 ? ": {input.frames} frame" : ": {input.frames} frames"));
  const ReadOptions& read = inputs[0].spec.read;
  if (!read.inferred.options.empty()) {
    report.set("input.layout.value", read.inferred.layout);
    report.set("input.layout.options", inferred_text(read));
    report.line("Layout", options.dry_run ? "{input.layout.value}: {input.layout.options}"
                                          : "{input.layout.value}");
  }
  for (const auto& [topic, text, source] : inputs[0].spec.facts) {
    std::string key = topic;
    key[0] = static_cast<char>(std::tolower(key[0]));
    report.set("input." + key + ".value", text);
    report.set("input." + key + ".source", source);
    report.line(topic, fmt::format("{{input.{0}.value}}  [{{input.{0}.source}}]", key));
  }
}

std::string scheme_name(std::optional<Scheme> scheme) {
  return scheme ? std::string(name(*scheme)) : "median-dual";
}

std::optional<Scheme> choose_scheme(FieldSpec& spec) {
  const ReadOptions& options = spec.read;
  std::optional<Scheme> scheme;
  if (!spec.geometry.mesh) {
    const bool has_obstacles = spec.mask || spec.solid;
    scheme = options.scheme.empty() ? default_scheme(spec.geometry.grid, has_obstacles)
                                    : parse_scheme(options.scheme);
    static_cast<void>(axis_operators(spec.geometry.grid, *scheme));
    if (has_obstacles) require_scheme_for_obstacles(*scheme);
  }
  spec.geometry.scheme = scheme;
  std::string central;
  for (const int a : spec.geometry.grid.xyz_order()) {
    if (scheme == Scheme::spectral && !has_fourier_modes(spec.geometry.grid.axes[a]))
      central += spec.geometry.grid.axes[a].letter();
  }
  spec.facts.push_back(
      {"Scheme",
       scheme_name(scheme) + (central.empty() ? ""
                                              : fmt::format(", which is central2 along {}",
                                                            fmt::join(central, ", "))),
       options.scheme.empty() ? "the default" : options.source("--scheme")});
  const auto has_open_side = [](const Axis& axis) {
    return std::ranges::count(axis.sides, Side::open) > 0;
  };
  if (scheme != Scheme::staggered && scheme != Scheme::box &&
      std::ranges::any_of(spec.geometry.grid.axes, has_open_side)) {
    spec.facts.push_back(
        {"Closure", fmt::format("{} ends at open sides", name(spec.geometry.grid.axes[0].ends[0])),
         options.ends.empty() ? "the default" : "--ends"});
  }
  if (spec.solid || (spec.mask && is_wall(spec.geometry.mask_edge))) {
    const bool may_have_distance = spec.solid && spec.geometry.solid->tests_sign();
    const std::string outline = scheme == Scheme::central2 ? "a smoothed outline" : "a staircase";
    spec.facts.push_back(
        {"Surface",
         spec.geometry.walls.surface == Surface::staircase ? "a staircase"
         : may_have_distance
             ? "cut by the signed distance; without values of both signs, " + outline
             : outline + "; a signed distance, as in --solid 'sdf<0', would place it better",
         options.surface.empty() ? "the default" : "--surface"});
  }
  return scheme;
}

}  // namespace divfree
