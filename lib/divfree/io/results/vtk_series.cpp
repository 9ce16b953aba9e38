#include "divfree/io/results/vtk_series.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/vtk/collection.hpp"

namespace divfree {

namespace fs = std::filesystem;

VtkSeries::VtkSeries(Comm world, const VtkRequest& request, const std::vector<InputField>& inputs,
                     PendingOutputs& outputs)
    : world_(std::move(world)), inputs_(inputs), stride_(request.stride) {
  const std::vector<std::string>& available = request.available_arrays;
  fs::path base = request.path;
  if (base.extension() != ".pvd") {
    refuse("--vtk '{}' does not end in .pvd, by which ParaView knows it. Rename it", request.path);
  }
  base.replace_extension();
  for (const std::string& name :
       request.wanted_arrays.empty() ? available : split_list(request.wanted_arrays)) {
    if (std::ranges::count(available, name) == 0) {
      refuse("--vtk-fields names '{}', which this run does not have. Choose among: {}", name,
             fmt::join(available, ", "));
    }
    arrays_.insert(name);
  }
  Index times = 0;
  for (const InputField& input : inputs) times = std::max(times, input.spec.frames().times.end);
  times_ = parse_slice(request.wanted_frames, times, "--vtk-frames");

  folder_ = base.string() + "_vtk";
  partial_folder_ = outputs.add_folder(folder_, request.overwrite);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Frames& selected = inputs[index].selected;
    bool is_wanted = false;
    for (Index t = selected.times.begin; t < selected.times.end; ++t)
      is_wanted |= times_.contains(t);
    for (Index sample = selected.samples.begin; is_wanted && sample < selected.samples.end;
         ++sample) {
      const std::string name = suffix(index, sample);
      if (partials_.contains(name)) continue;
      const fs::path collection = base.string() + name + ".pvd";
      partials_[name] = outputs.add_file(collection, request.overwrite);
      if (first_.empty()) first_ = collection;
    }
  }
  if (partials_.empty()) {
    refuse("--vtk-frames '{}' has no frame in common with --frames. Both count the input's frames",
           request.wanted_frames);
  }
}

std::string VtkSeries::suffix(std::size_t index, Index sample) const {
  const InputField& input = inputs_[index];
  std::string name;
  // Percent-encoding keeps any two groups apart, and their names plain.
  for (const unsigned char c : input.spec.scope.group.substr(1)) {
    const bool is_plain = std::isalnum(c) != 0 || c == '_' || c == '-';
    name += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  if (!name.empty()) name = "_" + name;
  return input.selected.samples.size() > 1 ? fmt::format("{}_s{:04}", name, sample) : name;
}

fs::path VtkSeries::stem(const FrameId& id) const {
  return partial_folder_ /
         fmt::format("frame{}_{:06}", suffix(id.input_index, id.frame.sample), id.frame.time);
}

void VtkSeries::keep_only(const std::function<bool(const FrameId&)>& is_done) const {
  world_.on_root([&] {
    std::set<std::string> done;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      for (Index k = 0; k < inputs_[index].selected.size(); ++k) {
        const Frame frame = inputs_[index].selected[k];
        if (is_done({index, frame})) done.insert(stem({index, frame}).filename());
      }
    }
    for (const auto& entry : fs::directory_iterator(partial_folder_)) {
      const std::string name = entry.path().stem();
      const std::string without_piece = name.substr(0, name.rfind("_p"));
      if (!done.contains(name) && !done.contains(without_piece)) fs::remove(entry.path());
    }
  });
}

void VtkSeries::finish() const {
  world_.on_root([&] {
    // One rank writes a plain file, and a group an index of pieces. A skipped frame has no file.
    std::map<fs::path, fs::path> written;
    for (const auto& entry : fs::directory_iterator(partial_folder_)) {
      written[entry.path().stem()] = folder_.filename() / entry.path().filename();
    }
    std::map<std::string, std::vector<TimeStep>> steps;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      const InputField& input = inputs_[index];
      for (Index k = 0; k < input.selected.size(); ++k) {
        const Frame frame = input.selected[k];
        const auto found = written.find(stem({index, frame}).filename());
        if (found == written.end()) continue;
        steps[suffix(index, frame.sample)].push_back({input.spec.time(frame), found->second});
      }
    }
    for (const auto& [name, partial] : partials_) write_collection(partial, steps[name]);
  });
}

}  // namespace divfree
