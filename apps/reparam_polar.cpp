#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/polar.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  PolarOptions options;
  CommandLine line(
      "reparam_polar", "Gives a trajectory about a centre an exactly constant angular momentum.",
      "pred.h5 --radius r --time t --angular-momentum 0.8 -o orbit.h5", options.common,
      CommandLine::Kind::writer,
      {"--field",  "--spacing",       "--origin",     "--coords",     "--location",
       "--faces",  "--face-coords",   "--crop",       "--bc",         "--geometry",
       "--radial", "--planet-radius", "--endpoint",   "--scheme",     "--mask",
       "--solid",  "--mesh",          "--points",     "--cells",      "--tags",
       "--shape",  "--dtype",         "--vtk-frames", "--vtk-stride", "--ranks-per-frame",
       "--ranks"});
  line.section("Trajectory");
  line.text("--radius", "NAME", options.radius, "The distance from the centre; axes n and t");
  line.text("--position", "NAME,...", options.position,
            "Or Cartesian positions, 2-D or 3-D; axes n, t and c");
  line.text("--keep", "nearest|radius|path", options.keep,
            "Move positions least (default), keep r(t) and correct the angle, or keep the path and "
            "correct its timing");
  line.text("--angular-momentum", "L0|NAME", options.angular_momentum,
            "One value, or one for each sample; estimated from positions by default");
  line.text("--phi0", "ANGLE|NAME", options.phi0,
            "The first angle in radians; by default from the positions, or 0");
  line.number(
      "--particle-mass", 0, [&](double value) { options.mass = value; }, "The mass m (default 1)");
  line.number(
      "--mu", 0, [&](double value) { options.mu = value; },
      "G M of the central body, to report the drift of energy");
  return line.run(argc, argv,
                  [&](const Comm& world) { return reparam_files(world, options, std::cout); });
}
