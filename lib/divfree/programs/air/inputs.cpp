#include "divfree/programs/air/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/io/describe_air.hpp"
#include "divfree/io/input_files.hpp"
#include "divfree/programs/air.hpp"

namespace divfree {
namespace {

Scope first_scope(const CommonOptions& options) {
  Scope scope = arrange_inputs(options.inputs, options.read.field).at(0);
  if (!options.each.empty()) scope.group = matching_groups(scope.file, options.each)[0];
  return scope;
}

bool names_tracer(const Comm& world, const MassOptions& options,
                  const std::string& surface_pressure) {
  const ReadOptions& read = options.common.read;
  // Whoever names the axes or the heights takes the levels for frames, or for an axis of space.
  if (options.density.empty() || !options.flow().empty() || read.axes || read.has_geometry())
    return false;
  bool is_tracer = false;
  world.fail_together([&] {
    is_tracer = names_air_tracer(first_scope(options.common), options.density, surface_pressure);
  });
  return is_tracer;
}

}  // namespace

bool is_about_air(const Comm& world, MassOptions& options) {
  Record record = first_record(world, options.common);
  AirRequest& air = options.air;
  const auto recall = [&](std::string& own, const char* key) {
    if (own.empty()) own = record[key];
  };
  // With no field named, a result is taken for what its latest run made it obey.
  const bool was_air = !record["air"].empty();
  if (was_air && !air.dry_air && (options.density + options.flow()).empty()) {
    air.dry_air = record["air"] == "dry";
    options.density = record["density"];
    recall(options.mass, "mass");
  }
  const bool was_tracer =
      was_air && !options.density.empty() && options.density == record["density"];
  if (!air.dry_air && !was_tracer && (air.surface_pressure + air.humidity + air.levels).empty() &&
      !names_tracer(world, options, record["surface-pressure"]))
    return false;
  if (air.dry_air) recall(air.humidity, "humidity");
  recall(air.surface_pressure, "surface-pressure");
  recall(air.levels, "levels");
  if (was_air) recall(options.common.each, "each");
  return true;
}

namespace air {

AirNames choose_variables(const Comm& world, MassOptions& options) {
  if (!options.flow().empty())
    refuse("{} has no part in a total over layers of air. Drop it", options.flow_option());
  options.air.density = options.density;
  AirNames names;
  world.fail_together(
      [&] { names = find_air(variables_in(first_scope(options.common)), options.air); });
  ReadOptions& read = options.common.read;
  read.kind = FieldKind::scalar;
  read.quantity = Quantity::density;
  read.field = names.surface_pressure;
  read.field_option = "--surface-pressure";
  return names;
}

std::vector<AirInputs> describe_inputs(Job& job, const AirNames& names,
                                       const MassOptions& options) {
  std::vector<AirInputs> inputs;
  job.describe([&](InputField& input) {
    FieldSpec& spec = input.spec;
    if (spec.geometry.dimension != 2) {
      refuse("the surface pressure {} has {} axes of space. Check --axes",
             spec.field.arrays[0].label(), spec.geometry.dimension);
    }
    StoredAir stored = describe_air(spec, names, options.air.levels);
    std::vector<Storage> storages{storage_of(spec.field)};
    for (const StoredField& constituent : stored.constituents)
      storages.push_back(storage_of(constituent));
    Atmosphere atmosphere =
        describe_atmosphere(variables_in(spec.scope), names, std::move(stored.levels), storages);
    if (spec.read.scale) atmosphere.pressure_unit.factor = 1;  // That scale leads to Pa.
    const AirBudget budget = AirBudget::choose(atmosphere, options.mass);
    AirInputs& own = inputs.emplace_back(
        AirInputs{std::move(stored.constituents), std::move(atmosphere), budget});
    input.values_beside = own.layer_values();
    spec.advice.insert(spec.advice.end(), names.advice.begin(), names.advice.end());
    if (budget.target != AirTarget::given) return;
    own.given_totals.emplace(spec, options.mass, "--mass", SampleValues::Per::sample_or_frame);
    if (own.given_totals->source()) spec.note_coordinates(*own.given_totals->source());
  });
  return inputs;
}

Storage storage_of(const StoredField& field) {
  std::vector<Storage> all;
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    const Scaling scaling = field.scaling(c);
    all.push_back({field.arrays[field.components[c].array].type, scaling.scale, scaling.offset});
  }
  return std::ranges::max(all, {}, [](const Storage& storage) {
    return std::pair(storage.absolute_error(), storage.relative_error());
  });
}

std::vector<std::filesystem::path> files_of(const std::vector<AirInputs>& inputs) {
  std::vector<std::filesystem::path> files;
  for (const AirInputs& input : inputs) {
    for (const StoredField& constituent : input.constituents) add_files(files, constituent);
  }
  return files;
}

bool is_initial(const Job& job, const FrameId& id) {
  const auto group_of = [](const InputField& input) -> const std::string& {
    return input.spec.scope.group;
  };
  const InputField& own = job.inputs()[id.input_index];
  return id.frame.time == own.selected.times.begin &&
         &*std::ranges::find(job.inputs(), group_of(own), group_of) == &own;
}

ColumnReader::ColumnReader(const Comm& comm, const AirInputs& inputs) : inputs_(inputs) {
  for (const StoredField& constituent : inputs.constituents)
    readers_.emplace_back(comm, constituent);
}

void ColumnReader::load(const Frames& batch) {
  for (FrameReader& reader : readers_) reader.load(batch);
}

AirFrame ColumnReader::frame(const FrameContext& context, Frame frame) const {
  AirFrame air{context.field[frame][0]};
  for (const FrameReader& reader : readers_) air.constituents.push_back(&reader[frame]);
  return air;
}

void ColumnReader::refuse_bad_value(const FrameContext& context, Frame frame) const {
  const Atmosphere& atmosphere = inputs_.atmosphere;
  const Slab& pressure = context.field[frame][0];
  std::optional<std::string> found =
      context.field.find_bad_value(frame, [&](Index p, double value) {
        return !std::isfinite(value) && context.geometry.is_active(p);
      });
  const auto is_bad = [&](Index number, double value) {
    const Index p = number % pressure.size();
    return !std::isfinite(value) && context.geometry.is_active(p) &&
           !atmosphere.levels.may_be_missing(number / pressure.size(),
                                             atmosphere.to_pascals(pressure.values()[p]));
  };
  for (const FrameReader& reader : readers_) {
    if (!found) found = reader.find_bad_value(frame, is_bad);
  }
  if (found) refuse("{}. Repair it, or select other frames", *found);
}

AirTotals AirMeter::process(const FrameContext& context, Frame frame) {
  const Stopwatch clock;
  const Atmosphere& atmosphere = inputs_[context.input_index].atmosphere;
  const AirFrame air = reader_->frame(context, frame);
  const Slab& areas = context.geometry.volumes();
  AirTotals totals = total_air(atmosphere, air, areas);
  if (is_initial(job_, {context.input_index, frame})) {
    if (!totals.are_finite()) reader_->refuse_bad_value(context, frame);
    require_plausible(atmosphere, air, areas, totals);
  }
  context.seconds.check += clock.seconds();
  context.export_frame(frame, {{"surface_pressure", false,
                                [&](int /*c*/, Slab& out) { out.assign(air.surface_pressure); }}});
  return totals;
}

}  // namespace air
}  // namespace divfree
