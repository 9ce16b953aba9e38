// Preloaded into a program, interrupts it at a checkpoint, however fast or busy the machine is.
//
// The program's clock gains a second whenever it is read, so that checkpoints fall due early. Once
// the file INTERRUPT_JOURNAL has the text INTERRUPT_TEXT, the ranks from INTERRUPT_RANK on get the
// signal INTERRUPT_SIGNAL. A checkpoint reads the clock just after it has written the journal.

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include <mpi.h>

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  static time_point time;
  std::ifstream journal(std::getenv("INTERRUPT_JOURNAL"));
  const std::string text(std::istreambuf_iterator<char>(journal), {});
  if (text.find(std::getenv("INTERRUPT_TEXT")) != std::string::npos) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank >= std::stoi(std::getenv("INTERRUPT_RANK")))
      std::raise(std::stoi(std::getenv("INTERRUPT_SIGNAL")));
  }
  return time += seconds(1);
}
