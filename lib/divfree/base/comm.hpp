#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <mpi.h>

namespace divfree {

/// A set of ranks. Cheap to copy. Every function but raw, rank, size and is_root is collective.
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

  /// The ranks that pass the same colour.
  [[nodiscard]] Comm split(int colour) const;
  /// The ranks that share this one's memory.
  [[nodiscard]] Comm node() const;

  void sum_each(std::span<double> values) const;
  void max_each(std::span<double> values) const;
  [[nodiscard]] double sum(double value) const;
  [[nodiscard]] double max(double value) const;
  [[nodiscard]] bool any(bool value) const { return max(value ? 1 : 0) > 0; }
  void broadcast(std::string& text, int from = 0) const;
  /// Every rank's values in rank order, on every rank.
  [[nodiscard]] std::vector<double> concatenate(std::span<const double> values) const;
  /// The same on rank 0 alone; the others get nothing.
  [[nodiscard]] std::vector<double> collect(std::span<const double> values) const;

  /// Runs work. If it throws on any rank, every rank throws the lowest such rank's fault as an
  /// Error. Work must not communicate over this set of ranks.
  void fail_together(const std::function<void()>& work) const;
  /// As fail_together, with the work done by rank 0 alone.
  void on_root(const std::function<void()>& work) const;

private:
  static Comm adopt(MPI_Comm raw);

  MPI_Comm raw_;
  int rank_ = 0;
  int size_ = 1;
  std::shared_ptr<void> owner_;
};

}  // namespace divfree
