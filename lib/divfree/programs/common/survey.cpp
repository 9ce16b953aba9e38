#include "divfree/programs/common/survey.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/check/survey.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/io/text.hpp"
#include "divfree/programs/common/misreading.hpp"

namespace divfree {
namespace {

Frames alone(Frame frame) {
  return {{frame.sample, frame.sample + 1}, {frame.time, frame.time + 1}};
}

/// A dataset called mask may as well mark a solid. So if a layout chose it, and not the user, it is
/// believed only if the field all but vanishes outside it.
void require_true_mask(const ReadOptions& read, const Geometry& geometry, const Field& u) {
  const bool is_guess =
      read.mask && !read.mask.is_given() && read.mask.source == read.inferred.layout;
  if (!is_guess || vanishes_outside(geometry, u)) return;
  refuse(
      "the file has {0}, and the field does not vanish where that is 0. Pass --solid {0} if it "
      "marks an obstacle, --mask {0} if it marks where values count, or {1} {2} to ignore it",
      shell_word(*read.mask), read.field_option, shell_word(read.field));
}

/// Adds frames to a survey. A field's readers serve all its frames that come in a row, since those
/// may lie in the same compressed chunks.
class SurveyReader {
public:
  explicit SurveyReader(const Comm& world) : world_(world) {}

  void add_frame(Survey& survey, const FieldSpec& spec, Frame frame) {
    if (std::exchange(spec_, &spec) != &spec) {
      field_.emplace(world_, spec.field);
      obstacles_.emplace(world_, spec);
    }
    field_->load(alone(frame));
    obstacles_->load(alone(frame));
    Geometry geometry(world_, for_first_look(spec.geometry));
    obstacles_->update(geometry, frame);
    require_true_mask(spec.read, geometry, (*field_)[frame]);
    survey.add(geometry, (*field_)[frame]);
  }

private:
  const Comm& world_;
  const FieldSpec* spec_ = nullptr;
  std::optional<FrameReader> field_;
  std::optional<ObstacleReader> obstacles_;
};

/// The frames of all the run's fields that can share a survey with this one are numbered in turn.
Survey take_survey(const Comm& world, const InputField& input, FieldRole role) {
  SurveyReader reader(world);
  if (input.spec.geometry.mesh) {
    // Here the survey settles nothing, so it reads only the selected frames.
    Survey survey(input.spec.geometry, role, input.spec.field.precision(), input.selected.size());
    while (const std::optional<Index> number = survey.next_frame())
      reader.add_frame(survey, input.spec, input.selected[*number]);
    return survey;
  }
  std::vector<const FieldSpec*> fields;
  std::vector<Index> starts{0};
  for (const FieldSpec& spec : *input.all_specs) {
    if (!Survey::can_share(spec.geometry, input.spec.geometry)) continue;
    fields.push_back(&spec);
    starts.push_back(starts.back() + spec.frames().size());
  }
  Survey survey(input.spec.geometry, role, input.spec.field.precision(), starts.back());
  while (const std::optional<Index> number = survey.next_frame()) {
    const std::size_t k = std::ranges::upper_bound(starts, *number) - starts.begin() - 1;
    reader.add_frame(survey, *fields[k], fields[k]->frames()[*number - starts[k]]);
  }
  return survey;
}

/// The NAME that selects a field's own two channels, quoted for a shell.
std::string own_channels(const StoredField& vector, const StoredArray& array) {
  const std::vector channels{vector.components[0].channel, vector.components[1].channel};
  if (channels == std::vector<Index>{0, 1}) return fmt::format("'{}[c=0:2]'", array.path);
  return fmt::format("'{}[c={}]'", array.path, fmt::join(channels, ","));
}

Fact inspect_spare_component(const Comm& world, const SpareComponent& spare, Frame frame) {
  const StoredArray& array = spare.values.arrays[0];
  const bool is_channel = array.extent('c') > 1;
  FrameReader reader(world, spare.values);
  FrameReader others(world, spare.others);
  reader.load(alone(frame));
  others.load(alone(frame));
  const ThirdComponent third =
      inspect_third_component(reader[frame][0], others[frame], spare.others.precision());
  if (third == ThirdComponent::nonzero)
    refuse_third_component(array.label(), is_channel ? own_channels(spare.others, array) : "");
  const std::string channel =
      is_channel ? fmt::format("[c={}]", spare.values.components[0].channel) : "";
  const char* content =
      third == ThirdComponent::zero ? "is zero" : "was never written: it holds only fill values";
  return {"Third", fmt::format("{}{} {}, and is left as it is", array.path, channel, content),
          "the data"};
}

void state_ends(std::vector<Fact>& facts, const Endpoints& decided) {
  if (decided.empty()) return;
  const Fact fact{"Ends", text_of(decided), "the data"};
  const auto given = std::ranges::find(facts, fact.topic, &Fact::topic);
  if (given == facts.end()) {
    facts.push_back(fact);
  } else {
    *given = {fact.topic, given->text + "," + fact.text, given->source + " and " + fact.source};
  }
}

/// The survey of the fields whose axes are in one order. Lists of points may differ in that.
struct SharedSurvey {
  const ResolvedGeometry* first_geometry;
  Survey survey;
  /// Fields that were read with the same amount of guessing get one diagnosis between them.
  std::set<Inferred::Guess> diagnosed;
};

}  // namespace

void survey_companions(const Comm& world, InputField& input) {
  FieldSpec& spec = input.spec;
  // The last frame tells most, since a run may start at rest.
  const Frame last = input.selected[input.selected.size() - 1];
  for (const SpareComponent& spare : std::exchange(spec.unsurveyed_thirds, {}))
    spec.facts.push_back(inspect_spare_component(world, spare, last));
  const std::optional<StoredField> flow = std::exchange(spec.unsurveyed_flow, std::nullopt);
  if (!flow || !spec.geometry.has_side(Side::periodic) || spec.geometry.mesh) return;
  FrameReader reader(world, *flow);
  reader.load(alone(last));
  HaloSurvey survey(flow->precision());
  survey.add(spec.geometry.grid, reader[last]);
  survey.require_no_halo(spec.geometry);
}

std::vector<std::string> survey_input(const Comm& world, std::vector<InputField>& inputs,
                                      bool expects_solenoidal) {
  survey_companions(world, inputs[0]);
  std::vector<std::string> advice;
  std::vector<SharedSurvey> surveys;
  for (InputField& input : inputs) {
    FieldSpec& spec = input.spec;
    const FieldRole role = role_of(spec.read.kind, spec.is_vector);
    if (!Survey::has_questions(spec.geometry, role)) continue;
    auto shared = std::ranges::find_if(surveys, [&](const SharedSurvey& other) {
      return Survey::can_share(*other.first_geometry, spec.geometry);
    });
    if (shared == surveys.end())
      shared = surveys.insert(shared, {&spec.geometry, take_survey(world, input, role), {}});
    const Survey& survey = shared->survey;

    if (role == FieldRole::flow && shared->diagnosed.insert(spec.read.inferred.guess).second) {
      if (std::optional<std::string> note = judge_reading(spec, survey, expects_solenoidal))
        advice.push_back(std::move(*note));
    }
    state_ends(spec.facts, survey.decide_ends(spec.geometry));
    if (spec.geometry.mesh) continue;
    spec.field.halo = spec.field.halo.wrapped_like(spec.geometry.grid);
    if (&input != inputs.data()) continue;
    for (const SideAdvice& side : survey.advise_on_sides(spec.geometry))
      advice.push_back(side.text);
  }
  return advice;
}

}  // namespace divfree
