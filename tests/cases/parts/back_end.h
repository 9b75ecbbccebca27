// What stock clang's back end stops on. Each function gives how many of its results are wrong.
#pragma once

#ifdef __CUDACC__
#define DEVICE __device__ inline
#else
#define DEVICE inline
#endif

DEVICE int ordered(int *flag, int value) {
  __atomic_store_n(flag, value, __ATOMIC_RELEASE);
  const int first = __atomic_load_n(flag, __ATOMIC_ACQUIRE);
  __atomic_store_n(flag, first + 1, __ATOMIC_SEQ_CST);
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
  return __atomic_load_n(flag, __ATOMIC_SEQ_CST) != value + 1;
}

DEVICE __attribute__((always_inline)) int onStack(int length) {
  int *work = static_cast<int *>(__builtin_alloca(length * sizeof(int)));
  for (int i = 0; i < length; i++)
    work[length - 1 - i] = i * i;
  return work[length / 3] != (length - 1 - length / 3) * (length - 1 - length / 3);
}

// `one` is 1, which the compiler does not know.
DEVICE int converted(int one) {
  using Wide = __int128;
  const Wide top = Wide(one) << 100, tie = Wide(one) << 47;
  int wrong = double(top + tie) != 0x1p100 || double(top + tie + 1) != 0x1p100 + 0x1p48;
  wrong += double(-top - tie - 1) != -0x1p100 - 0x1p48 || double(Wide(-one)) != -1 || double(Wide(one - 1)) != 0;
  // By way of a double, this would be a tie.
  wrong += float(top + (Wide(one) << 76) + 1) != 0x1p100f + 0x1p77f;
  wrong += double(static_cast<unsigned __int128>(Wide(-one))) != 0x1p128;
  wrong += Wide(one * (0x1p100 + 0x1p48)) != top + 2 * tie || Wide(one * -0x1.8p70f) != -3 * (Wide(1) << 69);
  return wrong + (Wide(one * -2.9) != -2) + (static_cast<unsigned __int128>(one * 0x1p127) >> 127 != 1);
}

DEVICE int wrongInBackEnd(int *flag, int one) {
  int wrong = ordered(flag, 5) + converted(one);
  // The stack would run out if each round kept its bytes.
  for (int round = 0; round < 300 * one; round++)
    wrong += onStack(20 + round % 7);
  return wrong;
}
