#include "divfree/programs/polar/inputs.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "divfree/base/names.hpp"
#include "divfree/check/orbit_figures.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/programs/common/inputs.hpp"
#include "divfree/programs/common/memory.hpp"

namespace divfree::polar {
namespace {

void require_consistent(const PolarOptions& options) {
  const ReadOptions& read = options.common.read;
  if (!options.radius.empty() && !options.position.empty())
    refuse("--radius and --position both give the trajectory. Drop one");
  if (options.radius.empty() && options.position.empty()) {
    refuse(
        "nothing says which dataset is the trajectory. Pass --radius NAME or --position NAME. {}",
        describe_contents(options.common.inputs.at(0)));
  }
  if (!read.dt && !read.time)
    refuse("nothing gives the times, on which the angle depends. Pass --dt STEP or --time NAME");
  if (!options.radius.empty() && options.keep == "path")
    refuse("radii alone have no path to keep. Give --position, or use --keep radius");
  if (!options.radius.empty() && options.angular_momentum.empty())
    refuse("radii alone do not tell the angular momentum. Pass --angular-momentum");
  if (options.mass <= 0) refuse("--particle-mass is {}. Give a positive mass", options.mass);
  require_valid_mu(options.mu);
}

std::string parse_axes(const std::string& text) {
  std::string axes;
  for (const unsigned char c : text) {
    if (c != ',' && c != ' ') axes += static_cast<char>(std::tolower(c));
  }
  const auto repeats = [&](char axis) { return std::ranges::count(axes, axis) > 1; };
  if (axes.find_first_not_of("ntc") != std::string::npos || axes.find('t') == std::string::npos ||
      std::ranges::any_of(axes, repeats)) {
    refuse(
        "--axes '{}' does not describe trajectories. Use t (time) once, and n (sample) and c "
        "(component) at most once",
        text);
  }
  return axes;
}

/// Returns the order of axes that suits the dataset's shape and the number of times.
/// @throws Error unless exactly one order does.
std::string infer_axes(const NamedArray& named, bool is_vector, std::optional<Index> times) {
  StoredArray array = named.array;
  const bool selects = !named.channels.empty();
  if (array.shape.size() == 1) return "t";
  array.axes = is_vector || selects ? "ct" : "t";
  if (array.shape.size() > array.axes.size()) array.axes += 'n';
  std::ranges::sort(array.axes);
  std::vector<std::string> fitting;
  for (bool more = array.axes.size() == array.shape.size(); more;
       more = std::ranges::next_permutation(array.axes).found) {
    const Index channels = array.extent('c');
    if ((times ? array.extent('t') == *times : array.extent('t') > 1) &&
        (!is_vector || selects || channels == 2 || channels == 3))
      fitting.push_back(array.axes);
  }
  if (fitting.size() == 1) return fitting[0];
  refuse(
      "nothing says which axis of {} is which{}. Pass --axes with a letter for each, from n "
      "(sample), t (time) and c (component), as in --axes {}",
      array.label(), times ? fmt::format(", given {} times", *times) : "",
      array.shape.size() > 2 ? "n,t,c"
      : is_vector            ? "t,c"
                             : "n,t");
}

FieldSpec describe_trajectories(const Scope& scope, const ReadOptions& read, bool has_positions,
                                Index first_time) {
  const std::string& option = read.field_option;
  std::vector<NamedArray> named = find_arrays(scope, read.field, option);
  std::optional<Index> times;
  if (!read.axes && read.time) {
    const SmallArray array = read_small_array(scope, *read.time, "--time", Index{1} << 27);
    const bool has_rows = array.shape.size() == 2 && array.shape[1] > 1;
    times = has_rows ? array.shape[1] : std::ssize(array.values);
  }
  const std::string axes = !read.axes
                               ? infer_axes(named[0], has_positions && named.size() == 1, times)
                               : parse_axes(*read.axes);
  for (NamedArray& entry : named) assign_axes(entry.array, axes);
  FieldSpec spec{
      .scope = scope, .field = gather_components(named, "p", option), .read = read, .axes = axes};
  spec.field.first.time = first_time;

  const int dimension = has_positions && spec.field.components.size() > 2 ? 3 : 2;
  spec.geometry.dimension = dimension;
  spec.geometry.location_known = false;  // There are no nodes or cells to record.
  spec.is_vector = has_positions;
  require_components(spec.field, has_positions ? dimension : 1, option);
  settle_components(spec, std::nullopt);
  // The result holds physical values, so its record must not scale a dataset that it replaces.
  const auto is_replaced = [&](const StoredArray& array) {
    return array.path == scope.new_path("position") || array.path == scope.new_path("velocity");
  };
  if (std::ranges::any_of(spec.field.arrays, is_replaced)) {
    spec.read.scale.reset();
    spec.read.offset.reset();
  }
  return spec;
}

/// The most samples that a rank reads at once. A batch has about half a million points, or an
/// eighth of that if orbits are fitted: those take so long that checkpoints would otherwise be
/// rare.
Index largest_batch(Index stored_times, Keep keep) {
  const Index points = keep == Keep::nearest ? Index{1} << 16 : Index{1} << 19;
  constexpr Index most_samples = 1024;  // Each has some small arrays of its own.
  return std::clamp<Index>(points / stored_times, 1, most_samples);
}

/// The memory that one rank needs for a series with this many times.
double bytes_needed(const StoredField& field, Index series_times, Keep keep) {
  // These all count float64 values. The input, the two results and a buffer have 3 components each.
  constexpr double per_point_of_batch = 12;
  // A fit holds 138 values of a band matrix and 30 of a quadrature rule for each time, and vectors.
  const double per_point_of_trajectory = keep == Keep::nearest ? 250 : 50;
  // Every rank gets the figures of all samples, and makes a row of the report from each.
  constexpr double per_sample = 60;
  const auto batch = static_cast<double>(largest_batch(series_times, keep));
  return sizeof(double) * (static_cast<double>(series_times) *
                               (per_point_of_batch * batch + per_point_of_trajectory) +
                           per_sample * static_cast<double>(field.samples()));
}

/// Takes the trajectory and its times by their usual names, where the user gave none.
void name_trajectory(PolarOptions& options) {
  CommonOptions& common = options.common;
  Scope scope{common.inputs.at(0)};
  if (!common.each.empty()) scope.group = matching_groups(scope.file, common.each)[0];
  ReadOptions& read = common.read;
  read.quantity = Quantity::any;
  read.inferred.layout = "usual names";
  if ((options.radius + options.position).empty()) {
    options.position = find_usual_name(scope, {"position", "positions", "pos"});
    const std::string x = find_usual_name(scope, {"x"});
    const std::string y = find_usual_name(scope, {"y"});
    const std::string z = find_usual_name(scope, {"z"});
    if (options.position.empty() && !x.empty() && !y.empty())
      options.position = x + ',' + y + (z.empty() ? "" : ',' + z);
    if (options.position.empty()) options.radius = find_usual_name(scope, {"radius", "r"});
    read.field_source = read.inferred.layout;
  }
  read.field = options.radius + options.position;
  read.field_option = options.radius.empty() ? "--position" : "--radius";
  if (read.dt || read.time) return;
  read.time = find_usual_name(scope, {"t", "time", "times"});
}

void describe_inputs(const PolarOptions& options, const MemoryLimit& memory,
                     Trajectories& trajectories) {
  const auto describe = [&](const Scope& scope, const ReadOptions& read, const FieldSpec* earlier) {
    FieldSpec spec = describe_trajectories(scope, read, options.radius.empty(),
                                           earlier != nullptr ? earlier->frames().times.end : 0);
    trajectories.bytes = std::max(
        trajectories.bytes, bytes_needed(spec.field, spec.frames().times.end, trajectories.keep));
    memory.require(trajectories.bytes);
    return spec;
  };
  trajectories.inputs = walk_inputs(
      options.common, {[&](const Scope& /*scope*/) { return options.common.read; }, describe});
}

void join_series(const PolarOptions& options, Trajectories& trajectories) {
  std::map<std::string, std::size_t> first_inputs;  // The key is the group.
  for (std::size_t index = 0; index < trajectories.inputs.size(); ++index) {
    const FieldSpec& spec = trajectories.inputs[index].spec;
    const auto [first, is_new] = first_inputs.try_emplace(spec.scope.group, index);
    Series& series = trajectories.series[first->second];
    series.parts.push_back(index);
    if (!is_new) continue;
    constexpr auto per_sample = SampleValues::Per::sample;
    if (!options.angular_momentum.empty())
      series.angular_momentum.emplace(spec, options.angular_momentum, "--angular-momentum",
                                      per_sample);
    if (!options.phi0.empty()) series.phi0.emplace(spec, options.phi0, "--phi0", per_sample);
  }
}

}  // namespace

std::vector<std::filesystem::path> Trajectories::other_files() const {
  std::vector<std::filesystem::path> files;
  for (const auto& [first_input, each] : series) {
    for (const auto* constant : {&each.angular_momentum, &each.phi0}) {
      if (*constant && (*constant)->source()) files.push_back((*constant)->source()->file);
    }
  }
  return files;
}

Trajectories find_trajectories(const Comm& world, PolarOptions& options) {
  const MemoryLimit memory(world);
  Trajectories trajectories;
  world.fail_together([&] {
    name_trajectory(options);
    if (options.keep.empty()) options.keep = options.radius.empty() ? "nearest" : "radius";
    trajectories.keep = parse_name<Keep>(options.keep, keep_names, "choice for --keep");
    require_consistent(options);
    describe_inputs(options, memory, trajectories);
    join_series(options, trajectories);
  });
  return trajectories;
}

std::vector<Batch> cut_into_batches(const Trajectories& trajectories, int ranks) {
  std::vector<Batch> batches;
  for (const auto& [first_input, series] : trajectories.series) {
    const auto [samples, times] = trajectories.inputs[first_input].selected;
    const Index stored_times = trajectories.inputs[series.parts.back()].spec.frames().times.end;
    const Index rounds =
        ceil_div(samples.size(), ranks * largest_batch(stored_times, trajectories.keep));
    const Index count = std::min(rounds * ranks, samples.size());
    for (Index k = 0; k < count; ++k) {
      const Range share = even_share(samples.size(), count, k);
      batches.push_back({first_input,
                         {{samples.begin + share.begin, samples.begin + share.end},
                          {times.begin, times.begin + 1}}});
    }
  }
  return batches;
}

StoredField along_time(StoredField field) {
  for (StoredArray& array : field.arrays) std::ranges::replace(array.axes, 't', 'p');
  field.first.time = 0;
  return field;
}

ResultField result_field(const InputField& input, const std::string& name) {
  const FieldSpec& spec = input.spec;
  StoredArray array{.path = spec.scope.new_path(name), .axes = spec.axes};
  if (!spec.is_vector) std::erase(array.axes, 'c');
  if (array.axes.find('c') == std::string::npos) array.axes += 'c';
  for (const char axis : array.axes) {
    array.shape.push_back(axis == 'n'   ? input.selected.samples.size()
                          : axis == 't' ? input.selected.times.size()
                                        : spec.geometry.dimension);
  }
  StoredField stored{.arrays = {array}, .space = "p", .first = {input.selected.samples.begin, 0}};
  for (int c = 0; c < spec.geometry.dimension; ++c) stored.components.push_back({.channel = c});
  return {along_time(stored), std::nullopt};
}

}  // namespace divfree::polar
