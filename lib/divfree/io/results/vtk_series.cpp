#include "divfree/io/results/vtk_series.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/io/results/earlier_export.hpp"
#include "divfree/io/vtk/collection.hpp"
#include "divfree/io/xml_text.hpp"

namespace divfree {

namespace fs = std::filesystem;

VtkSeries::VtkSeries(Comm world, const VtkRequest& request, const std::vector<InputField>& inputs,
                     PendingOutputs& outputs)
    : world_(std::move(world)),
      inputs_(inputs),
      arrays_(request.arrays),
      stride_(request.stride),
      overwrites_(request.overwrite),
      base_(request.path) {
  if (base_.extension() != ".pvd") {
    refuse("--vtk '{}' does not end in .pvd, by which ParaView knows it. Rename it", request.path);
  }
  if (const std::string name = base_.filename(); xml_text(name) != name) {
    refuse(
        "--vtk '{}' has a control character or is not UTF-8, so XML cannot name its frames. Rename "
        "it",
        xml_text(request.path));
  }
  base_.replace_extension();
  Index times = 0;
  for (const InputField& input : inputs) times = std::max(times, input.spec.frames().times.end);
  times_ = parse_slice(request.wanted_frames, times, "--vtk-frames");

  folder_ = base_.string() + "_vtk";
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
      const fs::path collection = base_.string() + name + ".pvd";
      partials_[name] = outputs.add_file(collection, request.overwrite);
      if (first_.empty()) first_ = collection;
    }
  }
  if (partials_.empty()) {
    refuse("--vtk-frames '{}' has no frame in common with --frames. Both count the input's frames",
           request.wanted_frames);
  }
  if (overwrites_) world_.on_root([&] { require_no_input_replaced(request.files_read); });
}

void VtkSeries::require_no_input_replaced(const std::vector<fs::path>& files_read) const {
  std::error_code ignored;
  std::set<fs::path> inputs;
  for (const fs::path& file : files_read) inputs.insert(fs::canonical(file, ignored));
  for (const fs::path& file : find_earlier_export(base_, folder_)) {
    if (!inputs.contains(fs::canonical(file))) continue;
    refuse("the export would replace the input '{}', which is never changed. Choose another name",
           file.string());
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

void VtkSeries::remove_earlier_export() const {
  if (!overwrites_) return;
  world_.on_root([&] {
    std::set<fs::path> replaced;
    for (const auto& [name, partial] : partials_) replaced.insert(base_.string() + name + ".pvd");
    for (const auto& entry : fs::directory_iterator(partial_folder_))
      replaced.insert(folder_ / entry.path().filename());
    for (const fs::path& file : find_earlier_export(base_, folder_)) {
      if (!replaced.contains(file)) fs::remove(file);
    }
  });
}

}  // namespace divfree
