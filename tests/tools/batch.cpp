// Runs the programs one after another in one process, which spares each the start of MPI.
// A line of input is a folder, a program and its arguments, each ended by a zero byte. What the
// program prints is followed by a line with a zero byte and its exit code.

#include <filesystem>
#include <iostream>
#include <map>

#include <unistd.h>

#include "divfree/base/session.hpp"

using Main = int(int, char**);
Main check_mass_main, check_pde_main, decompose_field_main, enforce_mass_main, enforce_values_main,
    project_divfree_main, reconstruct_curl_main, reparam_polar_main;

// NOLINTNEXTLINE(bugprone-exception-escape): the tests take an exception for a fault.
int main() {
  const std::map<std::string, Main*> programs{{"check_mass", check_mass_main},
                                              {"check_pde", check_pde_main},
                                              {"decompose_field", decompose_field_main},
                                              {"enforce_mass", enforce_mass_main},
                                              {"enforce_values", enforce_values_main},
                                              {"project_divfree", project_divfree_main},
                                              {"reconstruct_curl", reconstruct_curl_main},
                                              {"reparam_polar", reparam_polar_main}};
  const divfree::Session session;
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<char*> words;
    for (std::size_t at = 0; at < line.size(); at = line.find('\0', at) + 1)
      words.push_back(&line[at]);
    std::filesystem::current_path(words.at(0));
    constexpr unsigned seconds_to_a_hang = 30;
    alarm(seconds_to_a_hang);
    const int code = programs.at(words.at(1))(static_cast<int>(words.size()) - 1, &words[1]);
    alarm(0);
    std::cout << '\n' << '\0' << code << '\n' << std::flush;
  }
}
