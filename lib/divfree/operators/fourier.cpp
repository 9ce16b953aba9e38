#include "divfree/operators/fourier.hpp"

#include <cstring>
#include <new>
#include <numbers>

#include <fftw3.h>

#include "divfree/base/handle.hpp"

namespace divfree {
namespace {

constexpr Index batch_lines = 32;

using Buffer = Handle<double*, fftw_free>;
using Plan = Handle<fftw_plan, fftw_destroy_plan>;

fftw_complex* as_complex(double* values) { return reinterpret_cast<fftw_complex*>(values); }

/// Lines 2p and 2p + 1 of a batch become the complex line p, which starts at p · pitch.
void pack(const ConstLines& from, Range lines, double* packed, Index pitch) {
  const Index pairs = lines.size() / 2;
  if (from.line_stride == 1) {
    for (Index j = 0; j < from.length; ++j) {
      const double* row = &from(lines.begin, j);
      for (Index p = 0; p < pairs; ++p) {
        std::memcpy(packed + p * pitch + 2 * j, row + 2 * p, sizeof(fftw_complex));
      }
    }
  } else {
    for (Index p = 0; p < pairs; ++p) {
      const double* real = &from(lines.begin + 2 * p, 0);
      const double* imaginary = real + from.line_stride;
      double* line = packed + p * pitch;
      for (Index j = 0; j < from.length; ++j) {
        line[2 * j] = real[j];
        line[2 * j + 1] = imaginary[j];
      }
    }
  }
  if (lines.size() % 2 == 0) return;
  for (Index j = 0; j < from.length; ++j) {
    packed[pairs * pitch + 2 * j] = from(lines.end - 1, j);
    packed[pairs * pitch + 2 * j + 1] = 0;
  }
}

template <bool add>
void unpack(const double* packed, Index pitch, const Lines& to, Range lines) {
  const auto store = [](double& target, double value) { target = add ? target + value : value; };
  const Index pairs = lines.size() / 2;
  if (to.line_stride == 1) {
    for (Index j = 0; j < to.length; ++j) {
      double* row = &to(lines.begin, j);
      for (Index p = 0; p < pairs; ++p) {
        const double real = packed[p * pitch + 2 * j];
        const double imaginary = packed[p * pitch + 2 * j + 1];
        store(row[2 * p], real);
        store(row[2 * p + 1], imaginary);
      }
    }
  } else {
    for (Index p = 0; p < pairs; ++p) {
      double* real = &to(lines.begin + 2 * p, 0);
      double* imaginary = real + to.line_stride;
      const double* line = packed + p * pitch;
#pragma omp simd
      for (Index j = 0; j < to.length; ++j) {
        store(real[j], line[2 * j]);
        store(imaginary[j], line[2 * j + 1]);
      }
    }
  }
  if (lines.size() % 2 == 0) return;
  for (Index j = 0; j < to.length; ++j) store(to(lines.end - 1, j), packed[pairs * pitch + 2 * j]);
}

}  // namespace

struct Fourier::Plans {
  explicit Plans(Index n)
      : length(n),
        pitch((ceil_div(2 * n, 8) | 1) * 8),  // An odd number of cache lines spreads over the sets.
        batch(fftw_alloc_real(pitch * batch_lines / 2)),
        spectrum(fftw_alloc_real(pitch)) {
    if (!batch.valid() || !spectrum.valid()) throw std::bad_alloc();
    const int size = static_cast<int>(n);
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    forward =
        Plan(fftw_plan_dft_1d(size, as_complex(batch), as_complex(spectrum), FFTW_FORWARD, flags));
    backward =
        Plan(fftw_plan_dft_1d(size, as_complex(spectrum), as_complex(batch), FFTW_BACKWARD, flags));
    for (Index k = 0; k < n; ++k) wavenumbers.push_back(wavenumber(k, n));
  }

  /// Transforms each pair of lines into `spectrum`, from which `finish` fills the pair again.
  template <class Finish>
  void transform(const ConstLines& from, const Lines& to, bool add, const Finish& finish) const {
    for (Index first = 0; first < from.count; first += batch_lines) {
      const Range lines{first, std::min(from.count, first + batch_lines)};
      pack(from, lines, batch, pitch);
      for (Index p = 0; p < ceil_div(lines.size(), 2); ++p) {
        double* line = batch + p * pitch;
        fftw_execute_dft(forward, as_complex(line), as_complex(spectrum));
        finish(line);
      }
      (add ? unpack<true> : unpack<false>)(batch, pitch, to, lines);
    }
  }

  Index length;
  Index pitch;
  Buffer batch;
  Buffer spectrum;
  Plan forward;
  Plan backward;
  std::vector<double> wavenumbers;
};

Fourier::Fourier(Index length) : plans_(std::make_shared<Plans>(length)) {}

double Fourier::wavenumber(Index k, Index length) {
  if (2 * k == length) return 0;
  const Index signed_k = 2 * k < length ? k : k - length;
  return 2 * std::numbers::pi * static_cast<double>(signed_k) / static_cast<double>(length);
}

void Fourier::hartley(const ConstLines& from, const Lines& to) const {
  const Index n = plans_->length;
  const double* z = plans_->spectrum;
  // H(k) = (Z(k) + Z(−k)) / 2 + i (Z(k) − Z(−k)) / 2
  plans_->transform(from, to, false, [&](double* __restrict h) {
    h[0] = z[0];
    h[1] = z[1];
    for (Index k = 1; 2 * k <= n; ++k) {
      const double* up = z + 2 * k;
      const double* down = z + 2 * (n - k);
      const double even_real = (up[0] + down[0]) / 2;
      const double even_imaginary = (up[1] + down[1]) / 2;
      const double odd_real = (down[1] - up[1]) / 2;
      const double odd_imaginary = (up[0] - down[0]) / 2;
      h[2 * k] = even_real + odd_real;
      h[2 * k + 1] = even_imaginary + odd_imaginary;
      h[2 * (n - k)] = even_real - odd_real;
      h[2 * (n - k) + 1] = even_imaginary - odd_imaginary;
    }
  });
}

void Fourier::differentiate(const ConstLines& from, const Lines& to, double scale, bool add) const {
  const Index n = plans_->length;
  const double factor = scale / static_cast<double>(n);
  const double* wavenumbers = plans_->wavenumbers.data();
  double* z = plans_->spectrum;
  plans_->transform(from, to, add, [&, factor](double* line) {
    for (Index k = 0; k < n; ++k) {
      const double gain = factor * wavenumbers[k];
      const double real = z[2 * k];
      z[2 * k] = -gain * z[2 * k + 1];
      z[2 * k + 1] = gain * real;
    }
    fftw_execute_dft(plans_->backward, as_complex(z), as_complex(line));
  });
}

}  // namespace divfree
