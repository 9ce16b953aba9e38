#include "divfree/base/comm.hpp"

#include <new>
#include <numeric>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

void reduce(const Comm& comm, std::span<double> values, MPI_Op operation) {
  if (comm.size() == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation,
                comm.raw());
}

struct Counts {
  Counts(const Comm& comm, std::span<const double> own)
      : each(comm.size()), starts(comm.size() + 1) {
    const int count = static_cast<int>(own.size());
    MPI_Allgather(&count, 1, MPI_INT, each.data(), 1, MPI_INT, comm.raw());
    std::partial_sum(each.begin(), each.end(), starts.begin() + 1);
  }
  std::vector<int> each;
  std::vector<int> starts;
};

struct OwnedComm {
  explicit OwnedComm(MPI_Comm comm) : raw(comm) {}
  OwnedComm(const OwnedComm&) = delete;
  OwnedComm& operator=(const OwnedComm&) = delete;
  ~OwnedComm() { MPI_Comm_free(&raw); }
  MPI_Comm raw;
};

}  // namespace

Comm::Comm(MPI_Comm raw) : raw_(raw) {
  if (raw == MPI_COMM_SELF) return;  // One rank alone needs no running MPI.
  MPI_Comm_rank(raw, &rank_);
  MPI_Comm_size(raw, &size_);
}

Comm Comm::adopt(MPI_Comm raw) {
  Comm comm(raw);
  comm.owner_ = std::make_shared<OwnedComm>(raw);
  return comm;
}

Comm Comm::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(raw_, colour, rank_, &part);
  return adopt(part);
}

Comm Comm::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(raw_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  return adopt(part);
}

void Comm::sum_each(std::span<double> values) const { reduce(*this, values, MPI_SUM); }
void Comm::max_each(std::span<double> values) const { reduce(*this, values, MPI_MAX); }

double Comm::sum(double value) const {
  sum_each({&value, 1});
  return value;
}

double Comm::max(double value) const {
  max_each({&value, 1});
  return value;
}

void Comm::broadcast(std::string& text, int from) const {
  if (size_ == 1) return;
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, from, raw_);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, from, raw_);
}

std::vector<double> Comm::concatenate(std::span<const double> values) const {
  if (size_ == 1) return {values.begin(), values.end()};
  const Counts counts(*this, values);
  std::vector<double> all(counts.starts.back());
  MPI_Allgatherv(values.data(), counts.each[rank_], MPI_DOUBLE, all.data(), counts.each.data(),
                 counts.starts.data(), MPI_DOUBLE, raw_);
  return all;
}

std::vector<double> Comm::collect(std::span<const double> values) const {
  const Counts counts(*this, values);
  std::vector<double> all(is_root() ? counts.starts.back() : 0);
  MPI_Gatherv(values.data(), counts.each[rank_], MPI_DOUBLE, all.data(), counts.each.data(),
              counts.starts.data(), MPI_DOUBLE, 0, raw_);
  return all;
}

void Comm::fail_together(const std::function<void()>& work) const {
  ExitCode code = ExitCode::done;
  std::string message;
  try {
    work();
  } catch (const Error& error) {
    code = error.code();
    message = error.what();
  } catch (const std::bad_alloc&) {
    code = ExitCode::failure;
    message = "out of memory. Run on more nodes" +
              Option{"dry-run"}.if_offered("; {} says how much is needed");
  } catch (const std::exception& error) {
    code = ExitCode::failure;
    message = error.what();
  }
  const int culprit = static_cast<int>(-max(code == ExitCode::done ? -size_ : -rank_));
  if (culprit == size_) return;
  broadcast(message, culprit);
  throw Error(static_cast<ExitCode>(max(rank_ == culprit ? static_cast<int>(code) : 0)), message);
}

void Comm::on_root(const std::function<void()>& work) const {
  fail_together([&] {
    if (is_root()) work();
  });
}

}  // namespace divfree
