#include <iostream>

#include "air_options.hpp"
#include "command_line.hpp"
#include "divfree/programs/mass.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  CheckMassOptions options;
  CommandLine line("check_mass", "Says whether a prediction conserves mass.",
                   "pred.h5 --density rho --axes n,t,x,y --spacing 1/64 --plot mass.svg",
                   options.common, CommandLine::Kind::checker, {"--field"});
  line.section("Check");
  line.text("--density", "NAME", options.density, "The density");
  line.text("--velocity", "NAME,...", options.velocity,
            "Adds the budget and continuity; alone, the divergence");
  line.text("--momentum", "NAME,...", options.momentum, "The same, given density times velocity");
  line.text("--source", "NAME", options.source, "The mass that is added in unit volume and time");
  line.text("--mass", "M0|NAME", options.mass, "The right total, instead of the first frame's");
  line.text("--reference", "NAME,...", options.reference,
            "The true density, whose totals are the right ones; or the truth of a flow alone");
  line.text("--reference-flow", "NAME,...", options.reference_flow,
            "The true velocity or momentum, beside a density");
  line.number(
      "--tol", 0, [&](double value) { options.tolerance = value; },
      "The largest relative error that passes (default: by the stored type)");
  add_air_options(line, options.air);
  return line.run(argc, argv, [&](const Comm& world) {
    return is_about_air(world, options) ? check_air_files(world, options, std::cout)
                                        : check_mass_files(world, options, std::cout);
  });
}
