#pragma once

#include <functional>
#include <span>
#include <vector>

#include "divfree/run/frame_processor.hpp"

namespace divfree {

/// Picks some of an input's frames.
using FrameSelection = std::function<Frames(const InputField&)>;

/// Runs the frame loop over fields in space. For each frame it reads the field and its obstacles,
/// brings the geometry up to date, calls the processor, and writes what that has computed.
/// `results` has the fields of each input's result, or is empty if the pass only measures.
/// Collective.
[[nodiscard]] LoopOutcome run_field_pass(const LoopSetup& setup, AnyFrameProcessor& processor,
                                         const FrameSelection& select,
                                         std::span<const std::vector<ResultField>> results);

}  // namespace divfree
