#include <iostream>

#include "command_line.hpp"
#include "divfree/programs/pde.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  PdeOptions options;
  CommandLine line("check_pde",
                   "Checks a field against an equation, initial and boundary values, and data.",
                   "pred.h5 --field u --axes t,x --spacing 1/100 --dt 0.05 --equation heat "
                   "--param alpha=0.1 --initial 'sin(pi*x)' --boundary 0",
                   options.common, CommandLine::Kind::checker, {"--scheme"});
  line.section("Check");
  line.text("--equation", "EXPR,...", options.equation,
            "As in 'u_t-alpha*u_xx'; or heat, advection, burgers, continuity or navier-stokes");
  line.texts("--param", "NAME=VALUE,...", options.parameters,
             "Constants in the expressions; may be repeated");
  line.text("--forcing", "f=NAME,...", options.forcing,
            "Datasets on the nodes or cells that the equations use by these names");
  line.text("--initial", "EXPR,...", options.initial, "The values at the first stored time");
  line.text("--boundary", "EXPR,...", options.boundary,
            "The values on fixed sides or, with none, on all that are not periodic");
  line.text("--neumann", "EXPR,...", options.neumann,
            "The outward normal derivative on walls or, with none, on all open sides");
  line.text("--reference", "NAME,...", options.reference, "Data to match; NaN marks its gaps");
  line.number(
      "--tol", 0, [&](double value) { options.tolerance = value; },
      "The largest relative error that passes (default: what sampling and rounding explain)");
  return line.run(argc, argv,
                  [&](const Comm& world) { return check_pde_files(world, options, std::cout); });
}
