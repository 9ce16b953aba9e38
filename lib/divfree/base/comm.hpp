#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <mpi.h>

namespace divfree {

/// A set of MPI ranks, which is cheap to copy. Every function is collective except raw, rank, size
/// and is_root.
class Comm {
public:
  /// Borrows a communicator, which must outlive every copy.
  explicit Comm(MPI_Comm raw);
  static Comm world() { return Comm(MPI_COMM_WORLD); }
  static Comm self() { return Comm(MPI_COMM_SELF); }

  [[nodiscard]] MPI_Comm raw() const { return raw_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// Returns the set of the ranks that pass the same colour as this one.
  [[nodiscard]] Comm split(int colour) const;
  /// Returns the set of the ranks that share memory with this one.
  [[nodiscard]] Comm node() const;

  /// Replaces each value by its sum over the ranks.
  void sum_each(std::span<double> values) const;
  /// Replaces each value by its maximum over the ranks.
  void max_each(std::span<double> values) const;
  [[nodiscard]] double sum(double value) const;
  [[nodiscard]] double max(double value) const;
  [[nodiscard]] bool any(bool value) const { return max(value ? 1 : 0) > 0; }
  void broadcast(std::string& text, int from = 0) const;
  /// Returns, on every rank, the values of all ranks in rank order.
  [[nodiscard]] std::vector<double> concatenate(std::span<const double> values) const;
  /// Returns, on rank 0, the values of all ranks in rank order. The other ranks get an empty
  /// vector.
  [[nodiscard]] std::vector<double> collect(std::span<const double> values) const;

  /// Runs `work`. If it throws on any rank, every rank throws an Error with the fault of the lowest
  /// such rank. `work` must not communicate over this set of ranks.
  void fail_together(const std::function<void()>& work) const;
  /// Runs `work` on rank 0 alone. If it throws, every rank throws its fault as an Error.
  void on_root(const std::function<void()>& work) const;

private:
  static Comm adopt(MPI_Comm raw);

  MPI_Comm raw_;
  int rank_ = 0;
  int size_ = 1;
  std::shared_ptr<void> owner_;
};

}  // namespace divfree
