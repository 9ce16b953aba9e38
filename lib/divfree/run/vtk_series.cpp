#include "divfree/run/vtk_series.hpp"

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/vtk/collection.hpp"

namespace divfree {

namespace fs = std::filesystem;

VtkSeries::VtkSeries(Comm world, const CommonOptions& options, const std::vector<InputField>& cases,
                     const std::vector<std::string>& available, PendingOutputs& outputs)
    : world_(std::move(world)), cases_(cases) {
  fs::path base = options.vtk;
  if (base.extension() != ".pvd") {
    refuse("--vtk '{}' does not end in .pvd, by which ParaView knows it. Rename it", options.vtk);
  }
  base.replace_extension();
  for (const std::string& name :
       options.vtk_fields.empty() ? available : split_list(options.vtk_fields)) {
    if (std::ranges::count(available, name) == 0) {
      refuse("--vtk-fields names '{}', which this run does not have. Choose among: {}", name,
             fmt::join(available, ", "));
    }
    arrays_.insert(name);
  }
  Index times = 0;
  for (const InputField& input : cases) times = std::max(times, input.spec.frames().times.end);
  times_ = parse_slice(options.vtk_frames, times, "--vtk-frames");

  folder_ = base.string() + "_vtk";
  partial_folder_ = outputs.add_folder(folder_, options.overwrite);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Frames& selected = cases[index].selected;
    bool is_wanted = false;
    for (Index t = selected.times.begin; t < selected.times.end; ++t)
      is_wanted |= times_.contains(t);
    for (Index sample = selected.samples.begin; is_wanted && sample < selected.samples.end;
         ++sample) {
      const std::string name = suffix(index, sample);
      if (partials_.contains(name)) continue;
      const fs::path collection = base.string() + name + ".pvd";
      partials_[name] = outputs.add_file(collection, options.overwrite);
      if (first_.empty()) first_ = collection;
    }
  }
  if (partials_.empty()) {
    refuse("--vtk-frames '{}' has no frame in common with --frames. Both count the input's frames",
           options.vtk_frames);
  }
}

std::string VtkSeries::suffix(std::size_t index, Index sample) const {
  const InputField& input = cases_[index];
  std::string name;
  // Percent-encoding keeps any two groups apart, and their names plain.
  for (const unsigned char c : input.spec.scope.group.substr(1)) {
    const bool is_plain = std::isalnum(c) != 0 || c == '_' || c == '-';
    name += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  if (!name.empty()) name = "_" + name;
  return input.selected.samples.size() > 1 ? fmt::format("{}_s{:04}", name, sample) : name;
}

fs::path VtkSeries::stem(std::size_t index, Frame frame) const {
  return partial_folder_ / fmt::format("frame{}_{:06}", suffix(index, frame.sample), frame.time);
}

void VtkSeries::keep_only(const std::function<bool(std::size_t, Frame)>& is_done) const {
  world_.on_root([&] {
    std::set<std::string> done;
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      for (Index k = 0; k < cases_[index].selected.size(); ++k) {
        const Frame frame = cases_[index].selected[k];
        if (is_done(index, frame)) done.insert(stem(index, frame).filename());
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
    // Groups of ranks write a lone file or an index, and skipped frames neither.
    std::map<fs::path, fs::path> written;
    for (const auto& entry : fs::directory_iterator(partial_folder_)) {
      written[entry.path().stem()] = folder_.filename() / entry.path().filename();
    }
    std::map<std::string, std::vector<TimeStep>> steps;
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      const InputField& input = cases_[index];
      for (Index k = 0; k < input.selected.size(); ++k) {
        const Frame frame = input.selected[k];
        const auto found = written.find(stem(index, frame).filename());
        if (found == written.end()) continue;
        steps[suffix(index, frame.sample)].push_back({input.spec.time(frame), found->second});
      }
    }
    for (const auto& [name, partial] : partials_) write_collection(partial, steps[name]);
  });
}

}  // namespace divfree
