#include "divfree/programs/common/inputs.hpp"

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/lockstep.hpp"
#include "divfree/io/documents/view.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/input_files.hpp"
#include "divfree/io/recall.hpp"
#include "divfree/programs/common/memory.hpp"
#include "divfree/solve/poisson_solver.hpp"

namespace divfree {
namespace {

/// Refuses a field that is too large to work on. Call it before anything is allocated for the grid,
/// since a tiny file can declare any size.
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
  const auto take = [](auto& own, const auto& other) {
    if (!own) own = other;
  };
  GeometrySpec& geometry = read.geometry;
  take(read.axes, earlier.axes);
  take(geometry.location, earlier.geometry.location);
  take(geometry.faces, earlier.geometry.faces);
  take(geometry.crop, earlier.geometry.crop);
  take(geometry.bc, earlier.geometry.bc);
  take(geometry.endpoint, earlier.geometry.endpoint);
  take(geometry.scheme, earlier.geometry.scheme);
  if (!read.has_geometry()) geometry.spacing = earlier.geometry.spacing;
  if (geometry.spacing.is(*earlier.geometry.spacing))
    take(geometry.origin, earlier.geometry.origin);
}

/// A series of VTK or XDMF files has its mesh in each. It is set up only once.
void share_mesh(ReadOptions& read, const ReadOptions& earlier) {
  using namespace documents;
  if (read.mesh.source != read.inferred.layout || !is_document(*read.mesh) ||
      !is_document(*earlier.mesh))
    return;
  if (contents_of(*read.mesh).mesh != contents_of(*earlier.mesh).mesh)
    refuse_moving_mesh(fmt::format("from '{}' to '{}'", *earlier.mesh, *read.mesh));
  read.mesh = earlier.mesh;
}

/// Settles --each: as the user gave it, or as the record or else the layout has it. Returns the
/// first group of the first file.
Scope choose_groups(CommonOptions& options) {
  Scope scope = arrange_inputs(options.inputs, options.read.field).at(0);
  if (options.each.empty())
    options.each = Recall(scope.file, options.read).groups(scope, options.read);
  if (options.each.empty()) options.each = infer_groups(scope, options.read);
  if (!options.each.empty()) scope.group = matching_groups(scope.file, options.each)[0];
  return scope;
}

/// The options with a field: the user's, or the record's, or else the layout's.
ReadOptions with_field(const Scope& scope, ReadOptions read) {
  if (read.field.empty()) Recall(scope.file, read).name_field(read);
  return infer_field(scope, read);
}

/// Lists the settings that the input's record gave.
void report_recalled(Report& report, const ReadOptions& read) {
  std::vector<std::string> names;
  if (read.field_source == record_source) names.push_back(read.field_option.substr(2));
  for (const SettingText& setting : list_settings(read)) {
    if (setting.source == record_source) names.push_back(setting.name);
  }
  if (names.empty()) return;
  report.set("recorded", names);
  report.set("input.recorded.value", fmt::format("--{}", fmt::join(names, ", --")));
  report.set("input.recorded.source", std::string(record_source));
  report.line("Recorded", "{input.recorded.value}  [{input.recorded.source}]");
}

/// For an error in reading: the settings that the user did not give, and where they came from.
std::string unseen_settings(const ReadOptions& read) {
  std::string text;
  if (const std::string said = options_from(read, read.inferred.layout); !said.empty())
    text += fmt::format(". From the file ({}) came: {}", read.inferred.layout, said);
  if (const std::string said = options_from(read, record_source); !said.empty())
    text += fmt::format(". From the file's record, which --ignore-record drops, came: {}", said);
  return text;
}

}  // namespace

ReadOptions name_field(const Comm& world, CommonOptions& options, Quantity quantity) {
  ReadOptions read;
  options.read.quantity = quantity;
  world.fail_together([&] { read = with_field(choose_groups(options), options.read); });
  return read;
}

Record first_record(const Comm& world, const CommonOptions& options) {
  Record record;
  if (!options.read.ignores_record)
    world.fail_together([&] { record = read_record(options.inputs.at(0)); });
  return record;
}

std::vector<InputField> find_inputs(const Comm& world, CommonOptions& options) {
  const MemoryLimit memory(world);
  const auto meshes = std::make_shared<MeshFiles>();
  meshes->cache.comm = world;
  options.read.frames_selected = !options.frames.empty();
  const auto describe = [&](const Scope& scope, ReadOptions read, const FieldSpec* earlier) {
    try {
      read = infer_reading(scope, read);
      if (earlier != nullptr) {
        inherit(read, earlier->read);
        share_mesh(read, earlier->read);
      }
      FieldSpec spec =
          describe_field(scope, read, earlier != nullptr ? earlier->frames().times.end : 0);
      if (options.planned_ranks == 0) require_feasible(spec.field, memory, world.size());
      require_countable(spec.field);
      describe_geometry(spec, meshes);
      std::ranges::copy(read.inferred.advice, std::back_inserter(spec.advice));
      return spec;
    } catch (const Error& error) {
      const std::string group = options.each.empty() ? "" : scope.group + ": ";
      throw Error(error.code(), group + error.what() + unseen_settings(read));
    }
  };
  std::vector<InputField> inputs;
  fail_together_in_steps(world, [&] {
    choose_groups(options);
    inputs = walk_inputs(
        options, {[&](const Scope& scope) { return with_field(scope, options.read); }, describe});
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
  if (const std::string said = options_from(read, read.inferred.layout); !said.empty()) {
    report.set("input.layout.value", read.inferred.layout);
    report.set("input.layout.options", said);
    report.line("Layout", options.dry_run ? "{input.layout.value}: {input.layout.options}"
                                          : "{input.layout.value}");
  }
  report_recalled(report, read);
  for (const auto& [topic, text, source] : inputs[0].spec.facts) {
    std::string key = topic;
    key[0] = static_cast<char>(std::tolower(key[0]));
    report.set("input." + key + ".value", text);
    report.set("input." + key + ".source", source);
    report.line(topic, fmt::format("{{input.{0}.value}}  [{{input.{0}.source}}]", key));
  }
}

std::optional<Scheme> choose_scheme(FieldSpec& spec) {
  for (Fact& fact : choose_scheme(spec.geometry, spec.read.geometry))
    spec.facts.push_back(std::move(fact));
  return spec.geometry.scheme;
}

}  // namespace divfree
