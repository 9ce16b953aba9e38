#include "divfree/arrays/tensor_product.hpp"

#include <optional>
#include <utility>

#include "divfree/arrays/streaming.hpp"

namespace divfree {

TensorProduct::TensorProduct(Comm comm, std::vector<Stencil> factors, const Shares& shares)
    : comm_(std::move(comm)) {
  for (std::size_t a = 0; a < factors.size(); ++a) result_shape_.at(a) = factors[a].rows();
  // Missing axes are inserted in the middle, which leaves the memory layout as it is and keeps the
  // innermost loop long.
  while (factors.size() < 3) factors.insert(factors.begin() + 1, Stencil::identity(1));
  first_ = std::move(factors[0]);
  middle_ = std::move(factors[1]);
  source_line_size_ = factors[2].columns();
  result_line_size_ = factors[2].rows();

  std::vector<Stencil::Entry> entries = factors[2].entries();
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.column - entry.row; });
  for (const auto& [row, column, value] : entries) {
    const Index length = last_.empty() ? 0 : std::ssize(last_.back().values);
    if (length == 0 || last_.back().row + length != row || last_.back().column + length != column) {
      last_.push_back({row, column, {}});
    }
    last_.back().values.push_back(value);
  }

  plan_transfers(shares ? shares
                        : [&](int rank) { return even_share(first_.rows(), comm_.size(), rank); });
}

void TensorProduct::plan_transfers(const Shares& shares) {
  result_planes_ = shares(comm_.rank());
  for (int rank = 0; rank < comm_.size(); ++rank) {
    std::vector<Index> needed;
    const Range rows = shares(rank);
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (const auto& entry : first_.row(i)) needed.push_back(entry.column);
    }
    std::ranges::sort(needed);
    needed.erase(std::unique(needed.begin(), needed.end()), needed.end());
    for (const Index plane : needed) {
      const int owner = even_owner(first_.columns(), comm_.size(), plane);
      if (owner == rank) continue;
      if (owner == comm_.rank()) sends_.push_back({rank, plane});
      if (rank == comm_.rank()) receives_.push_back({owner, plane});
    }
  }
}

void TensorProduct::fetch_planes(const Slab& input) const {
  if (sends_.empty() && receives_.empty()) return;
  const int size = static_cast<int>(input.plane_size());
  fetched_.resize(receives_.size() * size);
  std::vector<MPI_Request> requests;
  // The sender and the receiver both list planes in increasing order, and MPI keeps the order of
  // messages.
  for (std::size_t k = 0; k < receives_.size(); ++k) {
    MPI_Irecv(&fetched_[k * size], size, MPI_DOUBLE, receives_[k].rank, 0, comm_.raw(),
              &requests.emplace_back());
  }
  for (const auto& [rank, plane] : sends_) {
    MPI_Isend(input.plane(plane), size, MPI_DOUBLE, rank, 0, comm_.raw(), &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

const double* TensorProduct::source_plane(const Slab& input, Index plane) const {
  if (input.planes().contains(plane)) return input.plane(plane);
  const auto found = std::ranges::lower_bound(receives_, plane, {}, &Transfer::plane);
  return &fetched_[(found - receives_.begin()) * input.plane_size()];
}

template <int width, std::size_t count>
void TensorProduct::add_lines(const std::array<Source, count>& sources, double* target) const {
  const Index distance = reading_distance(result_line_size_);
  for (const Run& run : last_) {
    const double* weights = run.values.data();
    double* to = target + run.row;
    const Index column = run.column;
    const Index length = std::ssize(run.values);
    Index k = 0;
    for (; k + width <= length; k += width) {
      Pack<width> sum{};
      for (const auto& [line, weight] : sources) {
        read_ahead(line + column + k, distance);
        sum += weight * unaligned<width>(line + column + k);
      }
      read_ahead(to + k, distance);
      unaligned<width>(to + k) += unaligned<width>(weights + k) * sum;
    }
    for (; k < length; ++k) {
      double sum = 0;
      for (const auto& [line, weight] : sources) sum += weight * line[column + k];
      to[k] += weights[k] * sum;
    }
  }
}

void TensorProduct::apply(const Slab& input, std::span<double> result, Store store) const {
  fetch_planes(input);
  apply(result_planes_, input, result, store);
}

void TensorProduct::apply(Range planes, const Slab& input, std::span<double> result,
                          Store store) const {
  planes = planes.intersect(result_planes_);
  if (planes.empty()) return;
  const Index per_plane = middle_.rows();
  apply_to_lines(
      {planes.begin * per_plane, planes.end * per_plane}, input,
      result.data() + (planes.begin - result_planes_.begin) * per_plane * result_line_size_, store);
}

void TensorProduct::apply_to_lines(Range lines, const Slab& input, double* target,
                                   Store store) const {
  if (lines.empty()) return;
  vectorised([&, lines, target, store](auto width) {
    const double sign = store == Store::subtract ? -1 : 1;
    Index i = lines.begin / middle_.rows();
    Index j = lines.begin % middle_.rows();
    for (Index done = 0; done < lines.size(); ++done) {
      double* line = target + done * result_line_size_;
      if (store == Store::replace) std::fill_n(line, result_line_size_, 0.0);
      // The sources are taken two at a time, which halves the passes over the line.
      std::optional<Source> waiting;
      for (const auto& outer : first_.row(i)) {
        const double* plane = source_plane(input, outer.column);
        for (const auto& inner : middle_.row(j)) {
          const Source source{plane + inner.column * source_line_size_,
                              sign * outer.value * inner.value};
          if (waiting) add_lines<width>(std::array{*waiting, source}, line);
          waiting = waiting ? std::nullopt : std::optional(source);
        }
      }
      if (waiting) add_lines<width>(std::array{*waiting}, line);
      if (++j < middle_.rows()) continue;
      j = 0;
      ++i;
    }
  });
}

}  // namespace divfree
