/** The `fft` namespace, as steps. */
import type { NDArray } from "../core/ndarray.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import type { ShiftOptions } from "../library/fft/frequencies.js";
import * as library from "../library/fft/index.js";
import type { FftnOptions, FftOptions } from "../library/fft/transform.js";
import { optionsFirst, type Step } from "./step.js";

export { fftfreq, rfftfreq } from "../library/fft/frequencies.js";

/** The discrete Fourier transform along one axis, of any length, in n log n time. */
export const fft: <const O extends FftOptions = NoOptions>(
  options?: Options<O, "fft.fft", O, FftOptions>,
) => Step<"spectrum", ["fft", O], NDArray> = optionsFirst("fft.fft", library.fft);

/** The inverse of `fft`. */
export const ifft: <const O extends FftOptions = NoOptions>(
  options?: Options<O, "fft.ifft", O, FftOptions>,
) => Step<"spectrum", ["ifft", O], NDArray> = optionsFirst("fft.ifft", library.ifft);

/** `fft` of a real signal, without the negative frequencies, which mirror the others. */
export const rfft: <const O extends FftOptions = NoOptions>(
  options?: Options<O, "fft.rfft", O, FftOptions>,
) => Step<"spectrum", ["rfft", O], NDArray> = optionsFirst("fft.rfft", library.rfft);

/** The inverse of `rfft`. */
export const irfft: <const O extends FftOptions = NoOptions>(
  options?: Options<O, "fft.irfft", O, FftOptions>,
) => Step<"spectrum", ["irfft", O], NDArray> = optionsFirst("fft.irfft", library.irfft);

/** `fft` over two axes, the last two by default. */
export const fft2: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.fft2", O, FftnOptions>,
) => Step<"spectra", ["fft", "2", O], NDArray> = optionsFirst("fft.fft2", library.fft2);

/** `ifft` over two axes, the last two by default. */
export const ifft2: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.ifft2", O, FftnOptions>,
) => Step<"spectra", ["ifft", "2", O], NDArray> = optionsFirst("fft.ifft2", library.ifft2);

/** `rfft` over two axes, the last two by default. The last of them is the real one. */
export const rfft2: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.rfft2", O, FftnOptions>,
) => Step<"spectra", ["rfft", "2", O], NDArray> = optionsFirst("fft.rfft2", library.rfft2);

/** `irfft` over two axes, the last two by default. The last of them is the real one. */
export const irfft2: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.irfft2", O, FftnOptions>,
) => Step<"spectra", ["irfft", "2", O], NDArray> = optionsFirst("fft.irfft2", library.irfft2);

/** `fft` over several axes, all by default. */
export const fftn: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.fftn", O, FftnOptions>,
) => Step<"spectra", ["fft", "n", O], NDArray> = optionsFirst("fft.fftn", library.fftn);

/** `ifft` over several axes, all by default. */
export const ifftn: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.ifftn", O, FftnOptions>,
) => Step<"spectra", ["ifft", "n", O], NDArray> = optionsFirst("fft.ifftn", library.ifftn);

/** `rfft` over several axes, all by default. The last of them is the real one. */
export const rfftn: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.rfftn", O, FftnOptions>,
) => Step<"spectra", ["rfft", "n", O], NDArray> = optionsFirst("fft.rfftn", library.rfftn);

/** `irfft` over several axes, all by default. The last of them is the real one. */
export const irfftn: <const O extends FftnOptions = NoOptions>(
  options?: Options<O, "fft.irfftn", O, FftnOptions>,
) => Step<"spectra", ["irfft", "n", O], NDArray> = optionsFirst("fft.irfftn", library.irfftn);

/** A spectrum with frequency zero moved to the middle. */
export const fftshift: (options?: ShiftOptions) => <X extends NDArray>(x: X) => X = optionsFirst(
  "fft.fftshift",
  library.fftshift,
);

/** The inverse of `fftshift`. */
export const ifftshift: (options?: ShiftOptions) => <X extends NDArray>(x: X) => X = optionsFirst(
  "fft.ifftshift",
  library.ifftshift,
);
