#pragma once

#include <type_traits>
#include <utility>

namespace divfree {

/// Owns one object of a C library. Parallel objects must be destroyed in the same order on every
/// rank.
template <class Raw, auto release, Raw none = Raw{}>
class Handle {
public:
  Handle() = default;
  explicit Handle(Raw raw) : raw_(raw) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&& other) noexcept : raw_(other.take()) {}
  Handle& operator=(Handle&& other) noexcept {
    reset();
    raw_ = other.take();
    return *this;
  }
  ~Handle() { reset(); }

  operator Raw() const { return raw_; }
  [[nodiscard]] bool valid() const { return raw_ != none; }

  /// Releases the current object, and returns the address at which a C function can put a new one.
  Raw* receive() {
    reset();
    return &raw_;
  }

  /// Gives up ownership, for a caller that must see whether closing succeeds.
  Raw take() { return std::exchange(raw_, none); }

  void reset() {
    Raw raw = take();
    if (raw == none) return;
    if constexpr (std::is_invocable_v<decltype(release), Raw>) {
      release(raw);
    } else {
      release(&raw);
    }
  }

private:
  Raw raw_ = none;
};

}  // namespace divfree
