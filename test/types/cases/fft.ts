import { fft, ones, vmap, type NDArray } from "cotangent";

declare let shown: "shown";
declare const bare: NDArray;
const rows = ones([4, 10]);

shown = fft.fft(rows); // is NDArray<[4, 10], "complex64">
shown = fft.fft(rows, { n: 7, axis: 0 }); // is NDArray<[7, 10], "complex64">
shown = fft.ifft(rows.astype("float64")); // is NDArray<[4, 10], "complex128">
shown = fft.rfft(rows); // is NDArray<[4, 6], "complex64">
shown = fft.rfft(rows, { n: 7 }); // is NDArray<[4, 4], "complex64">
shown = fft.irfft(fft.rfft(rows)); // is NDArray<[4, 10], "float32">
shown = fft.irfft(fft.rfft(rows), { n: 11 }); // is NDArray<[4, 11], "float32">
shown = fft.irfft2(fft.rfft2(rows)); // is NDArray<[4, 10], "float32">
shown = fft.fftn(rows); // is NDArray<[4, 10], "complex64">
shown = fft.fftshift(rows); // is NDArray<[4, 10], "float32">
shown = fft.rfftfreq(10); // is NDArray<[6], "float32">
shown = vmap((row: NDArray<[10], "float32">) => fft.rfft(row))(rows); // is NDArray<[4, 6], "complex64">
shown = fft.fft(bare); // is NDArray<Shape, ComplexDType>
fft.rfft(fft.fft(rows)); // refused: fft.rfft: needs real numbers, got complex64
fft.fft(rows, { axis: 2 }); // refused: fft.fft: axis 2
fft.fft2(ones([3])); // refused: fft.fft2: axis -2
