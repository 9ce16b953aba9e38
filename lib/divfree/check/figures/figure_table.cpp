#include "divfree/check/figures/figure_table.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace divfree {
namespace {

using Path = FigureTable::Path;

/// Takes the frames one by one. Columns are in the order in which they first appear.
class Tabulator {
public:
  Tabulator(std::size_t frames, std::string letters, bool has_velocity)
      : frames_(frames), letters_(std::move(letters)), has_velocity_(has_velocity) {}

  void add(const CheckedFrame& frame) {
    const FrameFigures& figures = frame.figures;
    if (!figures.motions.empty()) add_motion({}, figures.motions[0]);
    if (figures.density_error) {
      set({"reference"}, {"mass"}, frame.measured.density.reference.sum);
      set({"error"}, {"density"}, figures.density_error->relative());
    }
    if (figures.flow_error) {
      add_motion({"reference"}, figures.motions[1]);
      set({"error"}, {"flow"}, figures.flow_error->relative());
    }
    ++row_;
  }

  [[nodiscard]] FigureTable finish() && { return std::move(table_); }

private:
  void set(Path path, const Path& rest, double value) {
    path.insert(path.end(), rest.begin(), rest.end());
    const auto [place, is_new] = places_.try_emplace(path, table_.columns.size());
    if (is_new) table_.columns.emplace_back(path, std::vector<double>(frames_, NAN));
    table_.columns[place->second].second[row_] = value;
  }

  [[nodiscard]] bool has_axis(int direction) const {
    return letters_.find(static_cast<char>('x' + direction % 3)) != std::string::npos;
  }

  void add_motion(const Path& owner, const FlowMotion& motion) {
    const auto letter = [](int direction) {
      return std::string{static_cast<char>('x' + direction)};
    };
    for (int d = 0; d < 3; ++d) {
      if (has_axis(d) && !motion.is_on_sphere && d != motion.radial)
        set(owner, {"momentum", letter(d)}, motion.momentum.at(d));
    }
    for (int d = 0; d < 3; ++d) {
      if (has_axis(d + 1) && has_axis(d + 2) && motion.radial < 0)
        set(owner, {"angular_momentum", letter(d)}, motion.angular_momentum.at(d));
    }
    if (has_velocity_) set(owner, {"kinetic_energy"}, motion.kinetic_energy);
    if (has_velocity_ && letters_.size() > 1) set(owner, {"enstrophy"}, motion.enstrophy);
    set(owner, {"divergence_rms"}, motion.divergence_rms);
    set(owner, {"divergence_max"}, motion.divergence_max);
    for (const auto& [side, outflow] : motion.sides) set(owner, {"flux", side}, outflow);
    for (const Outlet& outlet : motion.outlets) {
      set(owner, {"outlet_flux", outlet.name}, outlet.outflow);
      if (std::ranges::count(table_.outlets, outlet.name, &Outlet::name) == 0)
        table_.outlets.push_back(outlet);
    }
    if (!motion.spectrum.energies.empty()) add_spectrum(owner, motion.spectrum);
  }

  void add_spectrum(Path path, const Spectrum& spectrum) {
    set({}, {"shell_width"}, spectrum.shell_width);
    path.emplace_back("spectrum");
    auto& spectra = table_.spectra;
    auto entry =
        std::ranges::find_if(spectra, [&](const auto& other) { return other.first == path; });
    if (entry == spectra.end())
      entry = spectra.emplace(entry, path, std::vector<std::vector<double>>(frames_));
    entry->second[row_] = spectrum.energies;
  }

  std::size_t frames_;
  std::string letters_;
  bool has_velocity_;
  std::size_t row_ = 0;
  std::map<Path, std::size_t> places_;
  FigureTable table_;
};

}  // namespace

FigureTable tabulate(std::span<const CheckedFrame* const> frames, const std::string& letters,
                     FlowKind flow, bool has_density) {
  Tabulator tabulator(frames.size(), letters, flow == FlowKind::velocity || has_density);
  for (const CheckedFrame* frame : frames) tabulator.add(*frame);
  return std::move(tabulator).finish();
}

}  // namespace divfree
