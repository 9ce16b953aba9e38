#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/potentials.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  DecomposeOptions options;
  CommandLine line(
      "decompose_field", "Splits a vector field into solenoidal, irrotational and harmonic parts.",
      "pred.h5 --field u --axes n,c,x,y --spacing 1/64 --bc periodic -o parts.h5", options.common);
  line.section("Decomposition");
  line.text("--name", "GROUP", options.name, "A group for the parts and their potentials");
  return line.run(argc, argv,
                  [&](const Comm& world) { return decompose_files(world, options, std::cout); });
}
