#pragma once

#include <atomic>
#include <memory>

// A host such as Python can ask a thread to give up its work. The programs never do.

namespace divfree {

/// It is no std::exception, so that nothing takes it for a fault and tries another way.
struct Interrupted {};

/// A request to stop, which one thread watches and another may make. Copies share it.
class Interruption {
public:
  /// From now on, the calling thread obeys this request.
  void watch() const;
  void request() const { *is_requested_ = true; }
  /// Asks every thread to stop, for good.
  static void request_of_all();

private:
  std::shared_ptr<std::atomic<bool>> is_requested_ = std::make_shared<std::atomic<bool>>(false);
};

[[nodiscard]] bool is_interrupted();

/// Call this only where every object that outlives the host's call is fit for another.
inline void stop_if_interrupted() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace divfree
