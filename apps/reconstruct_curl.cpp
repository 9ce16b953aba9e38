#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/potentials.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  ReconstructOptions options;
  CommandLine line(
      "reconstruct_curl", "Makes a vector field from a stream function or another potential.",
      "pred.h5 --field psi --axes n,x,y --spacing 1/64 --bc periodic -o flow.h5", options.common);
  line.section("Reconstruction");
  line.flag("--gradient", options.gradient,
            "The field is a scalar potential, and the result minus its gradient");
  line.flag("--vorticity", options.vorticity, "The field is the vorticity of a 2-D flow");
  line.text("--name", "PATH", options.name, "Where the result goes (default velocity)");
  return line.run(argc, argv,
                  [&](const Comm& world) { return reconstruct_files(world, options, std::cout); });
}
