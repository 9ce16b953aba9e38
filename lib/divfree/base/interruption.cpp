#include "divfree/base/interruption.hpp"

namespace divfree {
namespace {

thread_local std::shared_ptr<std::atomic<bool>> watched;
std::atomic<bool> all_must_stop = false;

}  // namespace

void Interruption::watch() const { watched = is_requested_; }
void Interruption::request_of_all() { all_must_stop = true; }

bool is_interrupted() { return all_must_stop || (watched && *watched); }

}  // namespace divfree
