/** Fourier transforms, as in `numpy.fft`. Integers and halves are taken as float32. */
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import type { Spectra, Spectrum } from "../types/fft.js";
import { alongOne, alongSeveral, type FftnOptions, type FftOptions } from "./transform.js";

export { fftfreq, fftshift, ifftshift, rfftfreq } from "./frequencies.js";

/**
 * The discrete Fourier transform along one axis, of any length, in n log n time.
 * @example fft.fft(array([1, 1, 1, 1]));
 */
export function fft<X extends NDArray, const O extends FftOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectrum<G, "fft", X, O>>,
  options?: Options<G, "fft.fft", O, FftOptions>,
): Result<Spectrum<G, "fft", X, O>>;
export function fft(x: NDArray, options?: FftOptions): NDArray {
  return alongOne("fft", x, options);
}

/**
 * The inverse of `fft`.
 * @example fft.ifft(fft.fft(array([1, 2, 3])));
 */
export function ifft<X extends NDArray, const O extends FftOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectrum<G, "ifft", X, O>>,
  options?: Options<G, "fft.ifft", O, FftOptions>,
): Result<Spectrum<G, "ifft", X, O>>;
export function ifft(x: NDArray, options?: FftOptions): NDArray {
  return alongOne("ifft", x, options);
}

/**
 * `fft` of a real signal, without the negative frequencies, which mirror the others. An even length costs half as much.
 * @example fft.rfft(array([1, 0, -1, 0]));
 */
export function rfft<X extends NDArray, const O extends FftOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectrum<G, "rfft", X, O>>,
  options?: Options<G, "fft.rfft", O, FftOptions>,
): Result<Spectrum<G, "rfft", X, O>>;
export function rfft(x: NDArray, options?: FftOptions): NDArray {
  return alongOne("rfft", x, options);
}

/**
 * The inverse of `rfft`. Name `n` to get an odd length back.
 * @example fft.irfft(fft.rfft(array([1, 2, 3, 4]))); // [1, 2, 3, 4]
 */
export function irfft<X extends NDArray, const O extends FftOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectrum<G, "irfft", X, O>>,
  options?: Options<G, "fft.irfft", O, FftOptions>,
): Result<Spectrum<G, "irfft", X, O>>;
export function irfft(x: NDArray, options?: FftOptions): NDArray {
  return alongOne("irfft", x, options);
}

/** `fft` over two axes, the last two by default. */
export function fft2<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "fft", "2", X, O>>,
  options?: Options<G, "fft.fft2", O, FftnOptions>,
): Result<Spectra<G, "fft", "2", X, O>>;
export function fft2(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("fft", "2", x, options);
}

/** `ifft` over two axes, the last two by default. */
export function ifft2<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "ifft", "2", X, O>>,
  options?: Options<G, "fft.ifft2", O, FftnOptions>,
): Result<Spectra<G, "ifft", "2", X, O>>;
export function ifft2(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("ifft", "2", x, options);
}

/** `rfft` over two axes, the last two by default. The last of them is the real one. */
export function rfft2<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "rfft", "2", X, O>>,
  options?: Options<G, "fft.rfft2", O, FftnOptions>,
): Result<Spectra<G, "rfft", "2", X, O>>;
export function rfft2(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("rfft", "2", x, options);
}

/** `irfft` over two axes, the last two by default. The last of them is the real one. */
export function irfft2<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "irfft", "2", X, O>>,
  options?: Options<G, "fft.irfft2", O, FftnOptions>,
): Result<Spectra<G, "irfft", "2", X, O>>;
export function irfft2(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("irfft", "2", x, options);
}

/** `fft` over several axes, all by default. */
export function fftn<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "fft", "n", X, O>>,
  options?: Options<G, "fft.fftn", O, FftnOptions>,
): Result<Spectra<G, "fft", "n", X, O>>;
export function fftn(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("fft", "n", x, options);
}

/** `ifft` over several axes, all by default. */
export function ifftn<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "ifft", "n", X, O>>,
  options?: Options<G, "fft.ifftn", O, FftnOptions>,
): Result<Spectra<G, "ifft", "n", X, O>>;
export function ifftn(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("ifft", "n", x, options);
}

/** `rfft` over several axes, all by default. The last of them is the real one. */
export function rfftn<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "rfft", "n", X, O>>,
  options?: Options<G, "fft.rfftn", O, FftnOptions>,
): Result<Spectra<G, "rfft", "n", X, O>>;
export function rfftn(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("rfft", "n", x, options);
}

/** `irfft` over several axes, all by default. The last of them is the real one. */
export function irfftn<X extends NDArray, const O extends FftnOptions = NoOptions, G = unknown>(
  x: Checked<X, Spectra<G, "irfft", "n", X, O>>,
  options?: Options<G, "fft.irfftn", O, FftnOptions>,
): Result<Spectra<G, "irfft", "n", X, O>>;
export function irfftn(x: NDArray, options?: FftnOptions): NDArray {
  return alongSeveral("irfft", "n", x, options);
}
