#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "divfree/geometry/geometry.hpp"
#include "divfree/io/frame_reader.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/run/frame_loop.hpp"

namespace divfree {

/// What one group of ranks has at hand while it works on the frames of one input.
struct FrameContext {
  const Comm& comm;
  std::size_t input_index;
  const InputField& input;
  /// It has the obstacles of the current frame.
  const Geometry& geometry;
  /// It holds the current batch of the input.
  const FrameReader& field;
  /// There is one for each field that the program planned for this input's result.
  std::span<FrameWriter> writers;
  /// Writes those of the arrays that the user wants for ParaView, if the frame is wanted.
  /// Collective.
  std::function<void(Frame frame, std::vector<ExportArray> arrays)> export_frame;
  /// It is null if nothing is exported. A processor whose arrays lie on other points than the
  /// input's replaces it in `prepare`.
  std::unique_ptr<Export>& exporter;
  Seconds& seconds;
};

/// A FrameProcessor as the loop sees it, without the type of its figures.
class AnyFrameProcessor {
public:
  AnyFrameProcessor() = default;
  AnyFrameProcessor(const AnyFrameProcessor&) = delete;
  AnyFrameProcessor& operator=(const AnyFrameProcessor&) = delete;
  virtual ~AnyFrameProcessor() = default;

  /// Opens whatever else is read beside an input, such as a reference.
  virtual void begin_input(const FrameContext& /*context*/) {}
  /// Reads that for a batch.
  virtual void load(const Frames& /*batch*/) {}
  /// Builds what depends on the geometry. It is called before the first frame, and whenever the
  /// geometry or its obstacles have changed. Only here does the geometry still have its mesh.
  virtual void prepare(const FrameContext& /*context*/) {}
  [[nodiscard]] virtual PackedFigures process_and_pack(const FrameContext& context,
                                                       Frame frame) = 0;
};

/// One program's work on each frame of a field. Every function is collective over a group.
///
/// A group sees only some of the frames, and a resumed run may see none. So all that the report
/// needs from a frame, names included, belongs in its Figures. packed_figures.hpp says which types
/// will do. A program that may skip frames uses std::optional<Figures>, and then `split_skipped`.
template <class Figures>
class FrameProcessor : public AnyFrameProcessor {
public:
  /// Fills in the frame's results and returns its figures, of which those on the group's first rank
  /// are kept. The loop puts the frame's name before the message of any Error.
  [[nodiscard]] virtual Figures process(const FrameContext& context, Frame frame) = 0;

  [[nodiscard]] PackedFigures process_and_pack(const FrameContext& context, Frame frame) final {
    return pack_figures(process(context, frame));
  }
};

}  // namespace divfree
