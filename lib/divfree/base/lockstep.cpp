#include "divfree/base/lockstep.hpp"

#include <cstdlib>
#include <new>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// It is no std::exception, so that no handler on the way catches it.
struct AnotherRankFailed {};

/// The ranks meet before each step, and once at the end. A rank that fails comes to the next
/// meeting of the others, whichever that is, and that is then the last.
bool meet(const Comm& comm, bool has_failed) { return comm.any(has_failed); }

}  // namespace

void fail_together_in_steps(const Comm& comm, const std::function<void()>& work) {
  comm.fail_together([&] {
    try {
      work();
    } catch (const AnotherRankFailed&) {
      return;
    } catch (const std::exception&) {
      meet(comm, true);
      throw;
    }
    meet(comm, false);
  });
}

void in_step(const Comm& comm, const std::function<void()>& work) {
  if (meet(comm, false)) throw AnotherRankFailed();
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    if (comm.size() == 1) throw;
    abort_job(error);
  }
}

void abort_job(const std::exception& error) {
  const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  fmt::print(stderr, "error: {}\n", memory ? "out of memory. Run on more nodes" : error.what());
  if (Comm::world().size() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(ExitCode::failure));
  std::_Exit(static_cast<int>(ExitCode::failure));
}

}  // namespace divfree
