#include "divfree/run/cases.hpp"

#include <map>

#include <fmt/format.h>

#include "divfree/base/error.hpp"
#include "divfree/io/option_text.hpp"
#include "divfree/run/memory.hpp"
#include "divfree/solve/poisson_solver.hpp"

namespace divfree {
namespace {

/// Comes before anything is allocated for the grid, since a tiny file can declare any size.
void require_feasible(const StoredField& field, const MemoryLimit& memory, int ranks) {
  constexpr double most_frames = 1e8;
  PoissonSolver::require_index_range(field.points());
  memory.require(field.points() / ranks * sizeof(double) *
                 static_cast<double>(2 * field.components.size()));
  if (static_cast<double>(field.samples()) * static_cast<double>(field.times()) > most_frames) {
    refuse("{} has more than {:g} frames. Check --axes, or split the file", field.arrays[0].label(),
           most_frames);
  }
}

void require_continuation(const FieldSpec& earlier, const FieldSpec& next) {
  if (earlier.grid != next.grid || earlier.scalar_shape() != next.scalar_shape() ||
      earlier.field.samples() != next.field.samples()) {
    refuse(
        "'{}' and '{}' disagree in their grids or samples, so they are not one time series. Run "
        "them one by one",
        earlier.scope.file.string(), next.scope.file.string());
  }
  if (next.times.front() <= earlier.time({0, earlier.frames().times.end - 1})) {
    refuse("the times in '{}' do not follow those in '{}'. List the files in the order of time",
           next.scope.file.string(), earlier.scope.file.string());
  }
}

}  // namespace

std::vector<Case> find_cases(const Comm& world, const CommonOptions& options) {
  const MemoryLimit memory(world);
  std::vector<Case> cases;
  world.fail_together([&] {
    const auto meshes = std::make_shared<MeshCache>();
    const auto specs = std::make_shared<std::vector<FieldSpec>>();
    std::map<std::string, std::size_t> latest;  // For each group, its case in the last file.
    for (std::size_t input = 0; input < options.inputs.size(); ++input) {
      const std::filesystem::path& file = options.inputs[input];
      for (const std::string& group : options.each.empty() ? std::vector<std::string>{"/"}
                                                           : matching_groups(file, options.each)) {
        const FieldSpec* earlier = latest.contains(group) ? &cases[latest[group]].spec : nullptr;
        FieldSpec spec = describe_field({file, group}, options.read,
                                        earlier != nullptr ? earlier->frames().times.end : 0);
        require_feasible(spec.field, memory, world.size());
        try {
          describe_geometry(spec, options.read, meshes);
        } catch (const Error& error) {
          throw Error(error.code(), (options.each.empty() ? "" : group + ": ") + error.what());
        }
        describe_times(spec, options.read);
        if (earlier != nullptr) require_continuation(*earlier, spec);
        latest[group] = cases.size();
        specs->push_back(spec);
        cases.push_back({std::move(spec), {}, input, specs});
      }
    }
    for (Case& one : cases) {
      const Index series_times = cases[latest[one.spec.scope.group]].spec.frames().times.end;
      one.selected = {
          parse_range(options.samples, one.spec.field.samples(), "--samples"),
          parse_range(options.frames, series_times, "--frames").intersect(one.spec.frames().times)};
    }
    std::erase_if(cases, [](const Case& one) { return one.selected.size() == 0; });
  });
  return cases;
}

void report_reading(Report& report, const std::vector<Case>& cases, const CommonOptions& options) {
  Index frames = 0;
  for (const Case& one : cases) frames += one.selected.size();
  report.set("input.file", cases[0].spec.scope.file.string());
  report.set("input.frames", frames);
  std::string pattern = "{input.file}";
  if (cases.size() > 1) {
    report.set("input.further", std::ssize(cases) - 1);
    pattern += options.each.empty() ? " and {input.further} more"
                                    : ", the first group and {input.further} more";
  }
  report.line("Input",
              pattern + (frames == 1 ? ": {input.frames} frame" : ": {input.frames} frames"));
  for (const auto& [topic, text, source] : cases[0].spec.facts) {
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

std::optional<Scheme> choose_scheme(FieldSpec& spec, const ReadOptions& options) {
  std::optional<Scheme> scheme;
  if (!spec.mesh) {
    const bool has_obstacles = spec.mask || spec.solid;
    scheme = options.scheme.empty() ? default_scheme(spec.grid, has_obstacles)
                                    : parse_scheme(options.scheme);
    static_cast<void>(axis_operators(spec.grid, *scheme));
    if (has_obstacles) require_scheme_for_obstacles(*scheme);
  }
  std::string central;
  for (const int a : spec.grid.xyz_order()) {
    if (scheme == Scheme::spectral && !has_fourier_modes(spec.grid.axes[a]))
      central += spec.grid.axes[a].letter();
  }
  spec.facts.push_back(
      {"Scheme",
       scheme_name(scheme) + (central.empty() ? ""
                                              : fmt::format(", which is central2 along {}",
                                                            fmt::join(central, ", "))),
       options.scheme.empty() ? "the default" : "--scheme"});
  return scheme;
}

std::string frame_label(const std::vector<Case>& cases, std::size_t index, Frame frame) {
  const FieldSpec& spec = cases[index].spec;
  const bool is_series = cases.front().input != cases.back().input;
  std::vector<std::string> parts;
  if (is_series) parts.push_back(spec.scope.file.string());
  if (spec.scope.group != "/") parts.push_back(spec.scope.group);
  if (spec.field.samples() > 1) parts.push_back(fmt::format("sample {}", frame.sample));
  if (spec.field.times() > 1 || is_series) parts.push_back(fmt::format("frame {}", frame.time));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void add_files(std::vector<std::filesystem::path>& files, const StoredField& field) {
  for (const StoredArray& array : field.arrays) {
    files.push_back(array.file);
    files.insert(files.end(), array.parts.begin(), array.parts.end());
  }
}

}  // namespace divfree
