#pragma once

#include <array>
#include <complex>
#include <numbers>

#include "divfree/arrays/lanes.hpp"

// The butterflies are the smallest Fourier transforms. They work on packs of complex numbers.

namespace divfree {

template <int width>
struct ComplexPack {
  Pack<width> real, imaginary;

  ComplexPack operator+(const ComplexPack& z) const {
    return {real + z.real, imaginary + z.imaginary};
  }
  ComplexPack operator-(const ComplexPack& z) const {
    return {real - z.real, imaginary - z.imaginary};
  }
  ComplexPack operator*(double x) const { return {real * x, imaginary * x}; }
  ComplexPack operator*(const std::complex<double>& z) const {
    return {real * z.real() - imaginary * z.imag(), real * z.imag() + imaginary * z.real()};
  }
  [[nodiscard]] ComplexPack over_i() const { return {imaginary, -real}; }
};

/// Loads complex numbers from a row, which holds the real parts and then the imaginary parts. If
/// `exchanged` is true, the two halves swap roles.
template <int width, bool exchanged = false>
ComplexPack<width> load(const Lanes& row, Index lane) {
  return {row.pack<width>(lane + (exchanged ? Lanes::count / 2 : 0)),
          row.pack<width>(lane + (exchanged ? 0 : Lanes::count / 2))};
}

template <int width, bool exchanged = false>
void store(const ComplexPack<width>& z, Lanes& row, Index lane) {
  row.pack<width>(lane + (exchanged ? Lanes::count / 2 : 0)) = z.real;
  row.pack<width>(lane + (exchanged ? 0 : Lanes::count / 2)) = z.imaginary;
}

/// Replaces z by its discrete Fourier transform. `roots` are exp(−2πi k/radix), and the radix is 2,
/// 4, 8 or odd.
template <int width, std::size_t radix>
void butterfly(std::array<ComplexPack<width>, radix>& z, const std::complex<double>* roots) {
  using Complex = ComplexPack<width>;
  constexpr std::size_t half = radix / 2;
  if constexpr (radix % 2 == 0) {
    std::array<Complex, half> even, odd;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < half; ++j) {
      even[j] = z[j] + z[j + half];
      odd[j] = z[j] - z[j + half];
      if (8 * j % (2 * radix) != 0) odd[j] = (odd[j] + odd[j].over_i()) * (std::numbers::sqrt2 / 2);
      if (4 * j >= radix) odd[j] = odd[j].over_i();
    }
    butterfly(even, roots);
    butterfly(odd, roots);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < half; ++k) {
      z[2 * k] = even[k];
      z[2 * k + 1] = odd[k];
    }
  } else if constexpr (radix > 1) {
    // Modes k and −k share the cosine sums of zⱼ + z₋ⱼ and the sine sums of zⱼ − z₋ⱼ.
    const Complex first = z[0];
    std::array<Complex, half + 1> sums, differences;
#pragma GCC unroll 8
    for (std::size_t j = 1; j <= half; ++j) {
      sums[j] = z[j] + z[radix - j];
      differences[j] = z[j] - z[radix - j];
      z[0] = z[0] + sums[j];
    }
#pragma GCC unroll 8
    for (std::size_t k = 1; k <= half; ++k) {
      Complex cosines = first + sums[1] * roots[k].real();
      Complex sines = differences[1] * roots[k].imag();
#pragma GCC unroll 8
      for (std::size_t j = 2; j <= half; ++j) {
        cosines = cosines + sums[j] * roots[j * k % radix].real();
        sines = sines + differences[j] * roots[j * k % radix].imag();
      }
      z[k] = cosines - sines.over_i();
      z[radix - k] = cosines + sines.over_i();
    }
  }
}

}  // namespace divfree
