#include "divfree/arrays/lane_fft.hpp"

#include <utility>

#include "divfree/arrays/butterfly.hpp"
#include "divfree/arrays/lookahead.hpp"

// The forward transform uses decimation in frequency. The backward one is its transpose, applied
// with real and imaginary parts exchanged, which conjugates the transform.

namespace divfree {
namespace {

using Factor = LaneFft::Factor;
constexpr Index lanes = LaneFft::lanes;

/// The radices that have a butterfly of their own. A length is divided by them in this order.
using Radices = std::integer_sequence<Index, 8, 4, 2, 3, 5, 7, 11, 13, 17>;
constexpr Index largest_prime_radix = 17;

template <Index... radix>
Index first_factor(Index n, std::integer_sequence<Index, radix...> /*radices*/) {
  for (const Index factor : {radix...}) {
    if (n % factor == 0) return factor;
  }
  for (Index factor = 3; factor * factor <= n; factor += 2) {
    if (n % factor == 0) return factor;
  }
  return n;
}

bool has_factors_up_to(Index n, Index largest) {
  for (Index factor = 2; factor <= largest; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

/// Returns 1, g, g², ... modulo a prime, for a g whose powers give every residue except 0.
std::vector<Index> powers_of_generator(Index prime) {
  for (Index g = 2;; ++g) {
    std::vector<Index> powers{1};
    for (Index power = g; power != 1; power = power * g % prime) powers.push_back(power);
    if (std::ssize(powers) == prime - 1) return powers;
  }
}

/// Applies one butterfly and its twiddle factors to `radix` rows that lie `stride` apart. If
/// `twiddles` is null, all factors are 1.
template <int width, Index radix, bool inverse>
void combine(Lanes* rows, Index stride, const Factor* roots, const Factor* twiddles) {
  for (Index lane = 0; lane < lanes; lane += width) {
    std::array<ComplexPack<width>, radix> z;
    const auto twiddle = [&] {
#pragma GCC unroll 16
      for (Index r = 1; r < radix; ++r) z[r] = z[r] * twiddles[r];
    };
#pragma GCC unroll 17
    for (Index r = 0; r < radix; ++r) z[r] = load<width, inverse>(rows[r * stride], lane);
    if (inverse && twiddles != nullptr) twiddle();
    butterfly(z, roots);
    if (!inverse && twiddles != nullptr) twiddle();
#pragma GCC unroll 17
    for (Index r = 0; r < radix; ++r) store<width, inverse>(z[r], rows[r * stride], lane);
  }
}

template <Index radix, bool inverse>
void combine_all(Lanes* rows, Index count, Index stride, const Factor* roots,
                 const Factor* twiddles) {
  vectorised([=, &lookahead = Lookahead::shared()](auto width) {
    for (Lanes* block = rows; block < rows + count; block += radix * stride) {
      for (Index j = 0; j < stride; ++j) {
        lookahead.fetch(radix / 2);
        combine<width, radix, inverse>(block + j, stride, roots,
                                       j == 0 ? nullptr : twiddles + j * radix);
      }
    }
  });
}

/// Applies the last forward stage, the gains and the first backward stage in one pass. Those stages
/// work on neighbouring rows, and have no twiddle factors.
template <Index radix>
void convolve_all(Lanes* rows, Index count, const Factor* roots, const Factor* gains) {
  vectorised([=, &lookahead = Lookahead::shared()](auto width) {
    for (Index first = 0; first < count; first += radix) {
      lookahead.fetch(radix / 2);
      for (Index lane = 0; lane < lanes; lane += width) {
        std::array<ComplexPack<width>, radix> z;
#pragma GCC unroll 17
        for (Index r = 0; r < radix; ++r) z[r] = load<width>(rows[first + r], lane);
        butterfly(z, roots);
#pragma GCC unroll 17
        for (Index r = 0; r < radix; ++r) {
          const auto product = z[r] * gains[first + r];
          z[r] = {product.imaginary, product.real};
        }
        butterfly(z, roots);
#pragma GCC unroll 17
        for (Index r = 0; r < radix; ++r) store<width, true>(z[r], rows[first + r], lane);
      }
    }
  });
}

/// Returns convolve_all for a small radix, or null. The large ones would run out of registers.
auto convolution_for(Index radix) -> decltype(&convolve_all<2>) {
  switch (radix) {
    case 2:
      return convolve_all<2>;
    case 3:
      return convolve_all<3>;
    case 4:
      return convolve_all<4>;
    case 5:
      return convolve_all<5>;
    case 8:
      return convolve_all<8>;
    default:
      return nullptr;
  }
}

void multiply(Lanes* rows, std::span<const Factor> factors) {
  vectorised([=](auto width) {
    for (std::size_t j = 0; j < factors.size(); ++j) {
      for (Index lane = 0; lane < lanes; lane += width)
        store<width>(load<width>(rows[j], lane) * factors[j], rows[j], lane);
    }
  });
}

}  // namespace

/// Rader's method for a prime length. Numbering the points as gᵠ and the modes as g⁻ᵐ, for a
/// generator g, turns the transform into a cyclic convolution over all points but the first. That
/// convolution is padded with zeros if its own length has a large prime factor.
struct LaneFft::LargePrime {
  explicit LargePrime(Index prime)
      : powers(powers_of_generator(prime)), work(convolution_length(prime - 1)), fft(work.size()) {
    const Index cycle = prime - 1;
    std::vector<Factor> response(cycle);
    for (Index q = 0; q < cycle; ++q) response[q] = root(powers[(cycle - q) % cycle], prime);
    kernel = fft.gains_for(response);
  }

  template <bool inverse>
  void combine(Lanes* rows, Index stride, const Factor* twiddles) {
    const Index cycle = std::ssize(powers);
    vectorised([=, this](auto width) {
      for (Index q = 0; q < cycle; ++q) {
        for (Index lane = 0; lane < lanes; lane += width) {
          const auto z = load<width, inverse>(rows[powers[q] * stride], lane);
          store<width>(inverse && stride > 1 ? z * twiddles[powers[q]] : z, work[q], lane);
        }
      }
    });
    std::fill(work.begin() + cycle, work.end(), Lanes{});
    fft.forward(work.data());
    const Lanes total = work[0];
    multiply(work.data(), kernel);
    vectorised([=, this](auto width) {
      for (Index lane = 0; lane < lanes; lane += width) {
        const auto first = load<width, inverse>(rows[0], lane);
        store<width>(first + load<width>(work[0], lane), work[0], lane);
        store<width, inverse>(first + load<width>(total, lane), rows[0], lane);
      }
    });
    fft.backward(work.data());
    vectorised([=, this](auto width) {
      for (Index m = 0; m < cycle; ++m) {
        const Index k = powers[m == 0 ? 0 : cycle - m];
        for (Index lane = 0; lane < lanes; lane += width) {
          const auto z = load<width>(work[m], lane);
          store<width, inverse>(!inverse && stride > 1 ? z * twiddles[k] : z, rows[k * stride],
                                lane);
        }
      }
    });
  }

  std::vector<Index> powers;
  std::vector<Lanes> work;
  LaneFft fft;
  std::vector<Factor> kernel;
};

LaneFft::LaneFft(Index length) : places_(length) {
  for (Index span = length; span > 1; span = stages_.back().stride) {
    const Index radix = first_factor(span, Radices());
    Stage& stage = stages_.emplace_back(Stage{radix, span / radix});
    for (Index r = 0; r < radix; ++r) stage.roots.push_back(root(r, radix));
    for (Index i = 0; i < span; ++i) stage.twiddles.push_back(root(i / radix * (i % radix), span));
    if (!has_factors_up_to(radix, largest_prime_radix))
      stage.prime = std::make_shared<LargePrime>(radix);
  }
  for (Index k = 0; k < length; ++k) {
    Index digits = k;
    for (const Stage& stage : stages_) {
      places_[k] += digits % stage.radix * stage.stride;
      digits /= stage.radix;
    }
  }
}

Index LaneFft::convolution_length(Index cycle) {
  if (has_factors_up_to(cycle, largest_prime_radix)) return cycle;
  Index length = 2 * cycle - 1;
  while (!has_factors_up_to(length, 5)) ++length;
  return length;
}

std::vector<Factor> LaneFft::gains_for(std::span<const Factor> response) const {
  const Index cycle = std::ssize(response);
  const Index length = std::ssize(places_);
  std::vector<Lanes> rows(length);
  for (Index q = 1 - cycle; q < cycle; ++q) {
    const Factor value = response[(q + cycle) % cycle] / static_cast<double>(length);
    rows[(q + length) % length][0] = value.real();
    rows[(q + length) % length][lanes] = value.imag();
  }
  forward(rows.data());
  std::vector<Factor> gains(length);
  std::ranges::transform(rows, gains.begin(),
                         [](const Lanes& row) { return Factor(row[0], row[lanes]); });
  return gains;
}

Factor LaneFft::root(Index k, Index n) {
  // Whole quarter turns are taken exactly, so only a small remaining angle is subject to rounding.
  const Index quarters = (8 * k + n) / (2 * n);
  const double rest = static_cast<double>(4 * k - quarters * n) / static_cast<double>(n);
  constexpr std::array<Factor, 4> turns{{{1, 0}, {0, -1}, {-1, 0}, {0, 1}}};
  return turns.at(quarters % 4) * std::polar(1.0, -std::numbers::pi / 2 * rest);
}

void LaneFft::apply(const Stage& stage, Lanes* rows, Index count, bool inverse) {
  const Index stride = stage.stride;
  if (stage.prime) {
    const auto combine = inverse ? &LargePrime::combine<true> : &LargePrime::combine<false>;
    for (Lanes* block = rows; block < rows + count; block += stage.radix * stride) {
      for (Index j = 0; j < stride; ++j)
        (*stage.prime.*combine)(block + j, stride, &stage.twiddles[j * stage.radix]);
    }
    return;
  }
  [&]<Index... radix>(std::integer_sequence<Index, radix...>) {
    const auto run = [&](Index own, const auto& combine) {
      if (own == stage.radix)
        combine(rows, count, stride, stage.roots.data(), stage.twiddles.data());
    };
    (run(radix, inverse ? combine_all<radix, true> : combine_all<radix, false>), ...);
  }
  (Radices());
}

void LaneFft::transform(Lanes* rows, std::size_t first_stage, Steps steps) const {
  const std::span<const Stage> stages = std::span(stages_).subspan(first_stage);
  const Index count = stages.empty() ? 1 : stages[0].radix * stages[0].stride;
  // Long lines go depth first, so that each part is finished while it is in the cache.
  constexpr Index cached_rows = 256;
  const bool is_long = count > cached_rows && stages.size() > 1;
  const auto innermost = steps.gains != nullptr && !is_long && !stages.empty()
                             ? convolution_for(stages.back().radix)
                             : nullptr;
  const std::size_t now = is_long ? 1 : stages.size() - (innermost != nullptr ? 1 : 0);
  for (std::size_t s = 0; steps.forward && s < now; ++s) apply(stages[s], rows, count, false);
  if (innermost != nullptr) {
    innermost(rows, count, stages.back().roots.data(), steps.gains);
  } else if (!is_long) {
    if (steps.gains != nullptr) multiply(rows, {steps.gains, steps.gains + count});
  } else {
    for (Index first = 0; first < count; first += stages[0].stride) {
      transform(
          rows + first, first_stage + 1,
          {steps.forward, steps.gains != nullptr ? steps.gains + first : nullptr, steps.backward});
    }
  }
  for (std::size_t s = now; steps.backward && s-- > 0;) apply(stages[s], rows, count, true);
}

}  // namespace divfree
