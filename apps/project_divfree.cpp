#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/project.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  ProjectOptions options;
  CommandLine line("project_divfree", "Replaces a vector field by the nearest divergence-free one.",
                   "pred.h5 --field u --axes n,c,x,y --spacing 1/64 --bc periodic -o fixed.h5",
                   options.common);
  line.section("Projection");
  line.number(
      "--solver-tol", 1e-15, [&](double value) { options.tolerance = value; },
      "The largest relative divergence of the result (default 1e-10)");
  line.choice(
      "--norm", {"points", "volume"},
      [&](const std::string& value) { options.norm = parse_norm(value); },
      "What a change costs: alike at all points and more near walls (default), or by volume");
  line.choice(
      "--spread", {"auto", "on", "off"},
      [&](const std::string& value) { options.spread = parse_spread(value); },
      "Whether a mismatch in held values is spread inward (default: as the data suggests)");
  line.text("--boundary-values", "NAME|EXPR", options.boundary_values,
            "The values on fixed sides: datasets like the field, or as in '4*y*(1-y),0'");
  line.flag("--balance", options.balance,
            "Remove a net flux into a closed region from the fixed values");
  line.text("--density", "NAME", options.density,
            "Enforce continuity, and weigh the change by the density");
  line.text("--source", "NAME", options.source, "The divergence to reach, instead of 0");
  line.text("--weight", "NAME", options.weight, "Values with a larger weight move less");
  line.text("--reference", "NAME,...", options.reference, "Report the error against this field");
  line.choices("--unscaled", options.unscaled, {"reference", "boundary-values"},
               "Datasets to which --scale and --offset do not apply");
  line.number(
      "--max-change", 0, [&](double value) { options.max_change = value; },
      "Write no result and exit with 1 if a frame changes by more than this fraction");
  line.flag("--force", options.force,
            "Go on although another reading of the input fits far better");
  line.flag("--skip-bad-frames", options.skip_bad_frames, "Leave frames with NaN as they are");
  line.flag("--save-multiplier", options.save_multiplier, "Store lambda as /divfree/multiplier");
  return line.run(argc, argv,
                  [&](const Comm& world) { return project_files(world, options, std::cout); });
}
