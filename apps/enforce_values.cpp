#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/values.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  ValuesOptions options;
  CommandLine line(
      "enforce_values", "Makes boundary and initial values, periodic ends and symmetries exact.",
      "rod.h5 --field u --axes t,x --spacing 1/64 --boundary 0 --initial 'sin(pi*x)' -o fixed.h5",
      options.common, CommandLine::Kind::writer, {"--scheme"});
  line.section("Values");
  line.text("--boundary", "EXPR", options.values.boundary,
            "The values on the fixed sides or, with none, on all that are not periodic");
  line.text("--neumann", "EXPR", options.values.neumann,
            "The outward normal derivative on walls or, with none, on all open sides");
  line.text("--initial", "EXPR", options.values.initial, "The values at the first stored time");
  line.text("--symmetry", "LIST", options.values.symmetry,
            "Mirrors and exchanges about the middle of the box, as in x,y=odd or xy");
  line.flag("--scalars", options.values.scalars,
            "The components are separate scalars, not a vector");
  line.number(
      "--blend", 0, [&](double value) { options.values.blend = value; },
      "The part of the box over which a side's correction fades (default 0.25)");
  line.number(
      "--blend-time", 0, [&](double value) { options.values.blend_time = value; },
      "The part of the series over which the initial correction fades (default 0.25)");
  line.number(
      "--max-change", 0, [&](double value) { options.max_change = value; },
      "Write no result and exit with 1 if a frame changes by more than this fraction");
  line.flag("--skip-bad-frames", options.skip_bad_frames, "Leave frames with NaN as they are");
  return line.run(argc, argv, [&](const Comm& world) {
    return enforce_values_in_files(world, options, std::cout);
  });
}
