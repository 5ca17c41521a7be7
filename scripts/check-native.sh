#!/usr/bin/env bash
# The long checks of the native backend, of which the tests run a sample. Name some, or none for all.
#   conformance  every case in both float types, with GCC and Clang, at 512, 256 and 128 bits
#   kernels      random kernels against the reference backend, likewise
#   asan         the same kernels under AddressSanitizer, at each width
#   neon         the same kernels for AArch64, under qemu-user
#   programs     20,000 random programs against the reference backend
# COMPILERS, WIDTHS and PROGRAMS narrow them, and WASM_RUNS multiplies the random kernels.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A FLAGS=([512]="" [256]="-mno-avx512f" [128]="-mno-avx")
SUITES=(test/wasm/kernels test/wasm/elementwise test/wasm/loops)

suite() { npx vitest run --testTimeout=0 --reporter=dot "$@"; }

conformance() { suite test/native/conformance -t "by $compiler with at most $width bits"; }

each_build() {
  for compiler in ${COMPILERS:-gcc clang}; do
    for width in ${WIDTHS:-512 256 128}; do
      if [[ $width == 512 ]] && ! grep -qsw avx512f /proc/cpuinfo; then
        echo "== $compiler at 512 bits: not run, as this processor lacks AVX-512"
        continue
      fi
      echo "== $compiler at $width bits"
      CC="$compiler ${FLAGS[$width]}" "$@"
    done
  done
}

for check in ${@:-conformance kernels asan neon programs}; do
  echo "= $check"
  case $check in
    conformance) CONFORMANCE_ALL=1 each_build conformance ;;
    kernels) KERNELS=native each_build suite "${SUITES[@]}" ;;
    asan) KERNELS=asan COMPILERS=gcc each_build suite test/wasm/kernels test/wasm/loops ;;
    neon) KERNELS=neon suite "${SUITES[@]}" ;;
    programs) npm run fuzz -- native --runs "${PROGRAMS:-20000}" ;;
    *) echo "check-native: \"$check\" is no check; they are listed at the top of $0" >&2 && exit 2 ;;
  esac
done
