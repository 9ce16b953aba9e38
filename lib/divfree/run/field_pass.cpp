#include "divfree/run/field_pass.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/io/obstacle_reader.hpp"
#include "divfree/run/batches.hpp"

namespace divfree {
namespace {

/// Refuses a frame without fluid, whose result would only be a copy of the input. Collective.
void require_fluid(const Slab& states) {
  const auto fluid = static_cast<double>(CellState::fluid);
  if (!states.comm().any(std::ranges::find(states.values(), fluid) != states.values().end()))
    Reach().require_enough();
}

/// A geometry and what depends on it. Inputs that have the same geometry share the set-up.
struct SharedSetup {
  std::optional<Geometry> geometry;
  std::unique_ptr<Export> exporter;
  bool is_prepared = false;  ///< Whether the processor has seen this geometry.
};

/// One group's readers and writers for one input. Its functions are collective over the group.
class FieldWorker final : public BatchWorker {
public:
  FieldWorker(const LoopSetup& loop, AnyFrameProcessor& processor, SharedSetup& shared,
              std::size_t input_index, std::span<const ResultField> results)
      : loop_(loop),
        processor_(processor),
        shared_(shared),
        input_index_(input_index),
        input_(loop.inputs[input_index]),
        field_(loop.groups.group(), input_.spec.field),
        obstacles_(loop.groups.group(), input_.spec) {
    const Comm& group = loop.groups.group();
    if (!shared.geometry || !shared.geometry->resolved().is_same_as(input_.spec.geometry)) {
      const Stopwatch clock;
      shared.geometry.emplace(group, input_.spec.geometry);
      shared.is_prepared = false;
      loop.seconds.setup += clock.seconds();
    }
    for (const ResultField& result : results) {
      writers_.emplace_back(group, result);
      if (loop.results != nullptr) loop.results->attach(input_index, writers_.back());
    }
    context_.emplace(FrameContext{
        .comm = group,
        .input_index = input_index,
        .input = input_,
        .geometry = *shared.geometry,
        .field = field_,
        .writers = writers_,
        .export_frame = std::bind_front(&FieldWorker::export_frame, this),
        .exporter = shared.exporter,
        .seconds = loop.seconds,
    });
    processor.begin_input(*context_);
  }

  void load(const Batch& batch) override {
    Stopwatch clock;
    batch_ = batch.frames;
    field_.load(batch.frames);
    obstacles_.load(batch.frames);
    processor_.load(batch.frames);
    loop_.seconds.read += clock.lap();
    for (FrameWriter& writer : writers_) writer.begin(batch.frames);
    loop_.seconds.setup += clock.lap();
  }

  PackedFigures process(const FrameId& id) override {
    update_geometry(id.frame);
    try {
      const Slab* states = shared_.geometry->states();
      if (!writers_.empty() && states != nullptr) require_fluid(*states);
      return processor_.process_and_pack(*context_, id.frame);
    } catch (const Error& error) {
      const std::string label = frame_label(loop_.inputs, id);
      throw Error(error.code(), (label.empty() ? "" : label + ": ") + error.what());
    }
  }

  void write() override {
    const Stopwatch clock;
    for (FrameWriter& writer : writers_) writer.flush();
    loop_.seconds.write += clock.seconds();
  }

private:
  void update_geometry(Frame frame) {
    const Stopwatch clock;
    Geometry& geometry = *shared_.geometry;
    const bool is_new = !std::exchange(shared_.is_prepared, true);
    if (is_new && loop_.vtk != nullptr) {
      const StoredField& shown = writers_.empty() ? input_.spec.field : writers_[0].field().stored;
      shared_.exporter = make_export(geometry, loop_.vtk->stride(),
                                     shown.precision() > precision(NumberType::float64));
    }
    if (obstacles_.update(geometry, frame) || is_new) processor_.prepare(*context_);
    geometry.release_mesh();
    loop_.seconds.setup += clock.seconds();
  }

  void export_frame(Frame frame, std::vector<ExportArray> arrays) {
    const VtkSeries* vtk = loop_.vtk;
    if (vtk == nullptr || !vtk->wants(frame)) return;
    const Stopwatch clock;
    arrays.push_back({"fluid", false, [&](int /*component*/, Slab& values) {
                        for (Index p = 0; p < values.size(); ++p)
                          values.values()[p] = shared_.geometry->is_active(p) ? 1 : 0;
                      }});
    std::erase_if(arrays, [&](const ExportArray& array) { return !vtk->wants(array.name); });
    shared_.exporter->write(vtk->stem({input_index_, frame}), arrays, read_other_arrays(frame));
    loop_.seconds.write += clock.seconds();
  }

  /// They are opened and read only if a frame is exported.
  std::vector<KeptArray> read_other_arrays(Frame frame) {
    const Comm& group = loop_.groups.group();
    if (!others_) {
      group.fail_together([&] { others_ = loop_.vtk->arrays().other_arrays(input_.spec); });
      for (const OtherArray& array : *others_) other_readers_.emplace_back(group, array.field);
    }
    std::vector<KeptArray> kept;
    for (std::size_t k = 0; k < others_->size(); ++k) {
      const auto& [name, field, on_cells] = (*others_)[k];
      other_readers_[k].load(batch_);
      const NumberType type = field.arrays[0].type;
      const bool is_single = type == NumberType::float16 || type == NumberType::float32;
      kept.push_back({name, on_cells, is_single, other_readers_[k][frame]});
    }
    return kept;
  }

  const LoopSetup& loop_;
  AnyFrameProcessor& processor_;
  SharedSetup& shared_;
  std::size_t input_index_;
  const InputField& input_;
  FrameReader field_;
  ObstacleReader obstacles_;
  Frames batch_;
  std::optional<std::vector<OtherArray>> others_;
  std::vector<FrameReader> other_readers_;
  std::vector<FrameWriter> writers_;
  std::optional<FrameContext> context_;
};

/// Works on the inputs of one file, and has the datasets of one of them open at a time.
class FileWorker final : public BatchWorker {
public:
  using MakeWorker = std::function<std::unique_ptr<BatchWorker>(std::size_t input_index)>;
  explicit FileWorker(MakeWorker make_worker) : make_worker_(std::move(make_worker)) {}

  void load(const Batch& batch) override {
    if (std::exchange(input_index_, batch.input_index) != batch.input_index) {
      // The earlier worker keeps the file open meanwhile, and with it what HDF5 has cached.
      worker_ = make_worker_(batch.input_index);
    }
    worker_->load(batch);
  }
  PackedFigures process(const FrameId& id) override { return worker_->process(id); }
  void write() override { worker_->write(); }

private:
  MakeWorker make_worker_;
  std::optional<std::size_t> input_index_;
  std::unique_ptr<BatchWorker> worker_;
};

}  // namespace

LoopOutcome run_field_pass(const LoopSetup& setup, AnyFrameProcessor& processor,
                           const FrameSelection& select,
                           std::span<const std::vector<ResultField>> results) {
  SharedSetup shared;
  const auto worker_for = [&](std::size_t k) {
    return std::make_unique<FieldWorker>(
        setup, processor, shared, k, results.empty() ? std::span<const ResultField>() : results[k]);
  };
  std::vector<Segment> segments;
  for (std::size_t k = 0; k < setup.inputs.size(); ++k) {
    const InputField& input = setup.inputs[k];
    if (k == 0 || input.file_index != setup.inputs[k - 1].file_index) {
      segments.push_back({.inputs = {.begin = static_cast<Index>(k)},
                          .make_worker = [&] { return std::make_unique<FileWorker>(worker_for); }});
    }
    Segment& segment = segments.back();
    segment.inputs.end = static_cast<Index>(k) + 1;
    for (const Frames& frames : cut_into_batches(input, select(input), setup.groups.grouping()))
      segment.batches.push_back({k, frames});
  }
  return run_frame_loop(setup, segments);
}

}  // namespace divfree
