#include "divfree/programs/polar/inputs.hpp"

#include <map>

#include "divfree/base/names.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/describe.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/run/memory.hpp"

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
  if (read.dt.empty() && read.time.empty())
    refuse("nothing gives the times, on which the angle depends. Pass --dt STEP or --time NAME");
  if (!options.radius.empty() && options.keep == "path")
    refuse("radii alone have no path to keep. Give --position, or use --keep radius");
  if (!options.radius.empty() && options.angular_momentum.empty())
    refuse("radii alone do not tell the angular momentum. Pass --angular-momentum");
  if (options.mass <= 0) refuse("--particle-mass is {}. Give a positive mass", options.mass);
  if (options.mu && *options.mu <= 0)
    refuse("--mu is {}. Give the positive G M of the central body", *options.mu);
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

/// The one order of axes that suits the shape and the number of times, if there is just one.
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

FieldSpec describe_trajectories(const Scope& scope, const PolarOptions& options, Index first_time) {
  const ReadOptions& read = options.common.read;
  const bool has_positions = options.radius.empty();
  const std::string& option = read.field_option;
  std::vector<NamedArray> named = find_arrays(scope, read.field, option);
  std::optional<Index> times;
  if (read.axes.empty() && !read.time.empty()) {
    const SmallArray array = read_small_array(scope, read.time, "--time", Index{1} << 27);
    const bool has_rows = array.shape.size() == 2 && array.shape[1] > 1;
    times = has_rows ? array.shape[1] : std::ssize(array.values);
  }
  const std::string axes = read.axes.empty()
                               ? infer_axes(named[0], has_positions && named.size() == 1, times)
                               : parse_axes(read.axes);
  for (NamedArray& entry : named) assign_axes(entry.array, axes);
  FieldSpec spec{
      .scope = scope, .field = gather_components(named, "p", option), .read = read, .axes = axes};
  spec.field.first.time = first_time;

  const int dimension = has_positions && spec.field.components.size() > 2 ? 3 : 2;
  ReadOptions settled = read;
  settled.kind = has_positions ? ReadOptions::Kind::vector : ReadOptions::Kind::scalar;
  settle_components(spec, settled, dimension);
  return spec;
}

std::vector<double> per_sample(const FieldSpec& spec, const std::string& text,
                               std::string_view option, Inputs& inputs) {
  const auto samples = static_cast<std::size_t>(spec.field.samples());
  if (text.empty()) return {};
  if (text.find('@') == std::string::npos && !names_arrays(spec.scope, text))
    return parse_numbers(text, option, samples, "sample");
  SmallArray array = read_small_array(spec.scope, text, option, Index{1} << 27);
  inputs.other_files.push_back(array.file);
  if (array.values.size() != 1 && array.values.size() != samples) {
    refuse("{}: '{}' has {} values for {} samples. Give one, or one for each sample", option, text,
           array.values.size(), samples);
  }
  if (!std::ranges::all_of(array.values, [](double value) { return std::isfinite(value); }))
    refuse("{}: '{}' holds NaN or infinity. Give finite values", option, text);
  return array.values.size() == 1 ? std::vector(samples, array.values[0]) : array.values;
}

/// Measured in float64 values: the input, the two results and a buffer for a batch; the work on
/// one trajectory; and the figures of all.
double bytes_needed(const StoredField& field, Index series_times, Keep keep) {
  const auto times = static_cast<double>(series_times);
  // A fit holds 138 values of a band matrix and 30 of a quadrature rule for each time, and vectors.
  const double work = keep == Keep::nearest ? 250 : 50;
  return sizeof(double) * (times * (12 * static_cast<double>(batch_size(series_times)) + work) +
                           60 * static_cast<double>(field.samples()));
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
    read.inferred.options.insert("--field");
  }
  read.field = options.radius + options.position;
  read.field_option = options.radius.empty() ? "--position" : "--radius";
  if (!(read.dt + read.time).empty()) return;
  read.time = find_usual_name(scope, {"t", "time", "times"});
}

void describe_cases(const PolarOptions& options, const MemoryLimit& memory, Inputs& inputs) {
  const auto describe = [&](const Scope& scope, const ReadOptions& /*read*/,
                            const FieldSpec* earlier) {
    FieldSpec spec =
        describe_trajectories(scope, options, earlier != nullptr ? earlier->frames().times.end : 0);
    inputs.bytes =
        std::max(inputs.bytes, bytes_needed(spec.field, spec.frames().times.end, inputs.keep));
    memory.require(inputs.bytes);
    return spec;
  };
  inputs.cases = walk_cases(
      options.common, {[&](const Scope& /*scope*/) { return options.common.read; }, describe});
}

void join_tracks(const PolarOptions& options, Inputs& inputs) {
  std::map<std::string, std::size_t> places;
  for (std::size_t index = 0; index < inputs.cases.size(); ++index) {
    const InputField& input = inputs.cases[index];
    const auto [place, is_new] = places.try_emplace(input.spec.scope.group, places.size());
    if (is_new) inputs.tracks.emplace_back();
    Track& track = inputs.tracks[place->second];
    track.parts.push_back(index);
    if (!is_new) continue;
    track.angular_momenta =
        per_sample(input.spec, options.angular_momentum, "--angular-momentum", inputs);
    track.phi0s = per_sample(input.spec, options.phi0, "--phi0", inputs);
  }
}

}  // namespace

Inputs find_inputs(const Comm& world, PolarOptions& options) {
  const MemoryLimit memory(world);
  Inputs inputs;
  world.fail_together([&] {
    name_trajectory(options);
    if (options.keep.empty()) options.keep = options.radius.empty() ? "nearest" : "radius";
    inputs.keep = parse_name<Keep>(options.keep, keep_names, "choice for --keep");
    require_consistent(options);
    describe_cases(options, memory, inputs);
    join_tracks(options, inputs);
  });
  return inputs;
}

Index batch_size(Index stored_times) {
  return std::clamp<Index>((Index{1} << 19) / stored_times, 1, 1024);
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
