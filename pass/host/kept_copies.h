// Copies of small variables that stay on a device, for later launches that bring the same bytes and only read them.

#pragma once

#include "offload.h"

// A variable's bytes as the kernel is to find them, padded with zeros to whole words.
struct Contents {
  u64 Words[contract::KEPT_COPY_BYTES / sizeof(u64)];
  u32 Bytes;
  // What libomptarget would spend on them.
  u32 Transfers;

  INLINE Contents(const char *Begin, u32 Bytes, u32 Transfers) : Bytes(Bytes), Transfers(Transfers) {
    Words[words() - 1] = 0;
    __builtin_memcpy(Words, Begin, Bytes);
  }

  INLINE u32 words() const { return (Bytes - 1) / sizeof(u64) + 1; }

  INLINE u64 hash() const {
    constexpr u64 GoldenRatio = 0x9e3779b97f4a7c15;
    u64 Hash = 0;
    for (u32 I = 0; I < words(); I++)
      Hash = ((Hash ^ Hash >> 32) + Words[I]) * GoldenRatio;
    return Hash;
  }
};

// It starts as zeros.
class KeptCopies {
  static constexpr u32 PlaceBits = 6;
  // A copy made here must be waited for, which libomptarget's need not. So bytes that keep changing are left to it.
  static constexpr u32 TransfersWorthCopy = 3;

  struct Place {
    // Its transfers are those of all launches since it came here.
    Contents Seen;
    char *OnDevice;
    bool IsCopied;

    // Not memcmp, which would have sanitizers report a structure's padding.
    INLINE bool holds(const Contents &Wanted) const {
      u64 Differences = Seen.Bytes ^ Wanted.Bytes;
      for (u32 I = 0; I < Wanted.words(); I++)
        Differences |= Seen.Words[I] ^ Wanted.Words[I];
      return !Differences;
    }
  } Places[1 << PlaceBits];
  // A place belongs to one variable of one launch at a time.
  u64 Busy;

public:
  // Null if libomptarget is to make the copy. Either way a bit may be added to `Held`, to release after the launch.
  INLINE char *find(const Contents &Wanted, u64 &Held, int Device) {
    const u32 Index = Wanted.hash() >> (64 - PlaceBits);
    const u64 Bit = u64(1) << Index;
    if (__atomic_fetch_or(&Busy, Bit, __ATOMIC_ACQUIRE) & Bit)
      return nullptr;
    Held |= Bit;
    Place &P = Places[Index];
    if (!P.holds(Wanted)) {
      __builtin_memcpy(P.Seen.Words, Wanted.Words, Wanted.words() * sizeof(u64));
      P.Seen.Bytes = Wanted.Bytes, P.Seen.Transfers = 0, P.IsCopied = false;
    }
    if (!P.IsCopied && (P.Seen.Transfers += Wanted.Transfers) >= TransfersWorthCopy) {
      if (!P.OnDevice)
        P.OnDevice = static_cast<char *>(omp_target_alloc(contract::KEPT_COPY_BYTES, Device));
      P.IsCopied = P.OnDevice &&
                   !omp_target_memcpy(P.OnDevice, Wanted.Words, Wanted.Bytes, 0, 0, Device, omp_get_initial_device());
    }
    return P.IsCopied ? P.OnDevice : nullptr;
  }

  INLINE void release(u64 Held) { __atomic_fetch_and(&Busy, ~Held, __ATOMIC_RELEASE); }
};
