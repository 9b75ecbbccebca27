// Puts a `target data` region around a launch that maps a structure through a pointer, where a block of it is hollow.
//
// The launch would find the members present. A construct for data makes the block the program's, or replaces it.

#include "closed_world.h"
#include "data.h"

namespace {

class Region {
public:
  static Region *create(u32 Most, int Device) {
    auto *R = static_cast<Region *>(orAbort(calloc(1, sizeof(Region) + 5 * Most * PointerBytes)));
    R->Bases = reinterpret_cast<char **>(R + 1), R->Begins = R->Bases + Most;
    R->Sizes = reinterpret_cast<i64 *>(R->Begins + Most), R->Types = R->Sizes + Most, R->NewTypes = R->Types + Most;
    R->Device = Device;
    return R;
  }

  // Gives the bits that make a later entry its member.
  i64 add(char *Base, Range Bytes, i64 Type) {
    Bases[Count] = Base, Begins[Count] = Bytes.Begin, Sizes[Count] = Bytes.bytes(), Types[Count] = Type;
    return i64(++Count) << contract::MAP_PARENT_SHIFT;
  }

  void run(u32 Exits) {
    void *State;
    const u32 Kind = Exits | contract::DATA_IS_REGION | contract::DATA_HAS_STRUCTURE;
    __warpfold_start_data_v1(Device, Count, Bases, Begins, Sizes, Types, nullptr, Kind, NewTypes,
                             &State)(nullptr, Device, Count, Bases, Begins, Sizes, NewTypes, nullptr, nullptr);
    __warpfold_finish_data_v1(State);
  }

private:
  char **Bases, **Begins;
  i64 *Sizes, *Types, *NewTypes;
  u32 Count;
  int Device;
};

INLINE bool isPart(const KernelArguments &A, u32 I, u32 Like) {
  return attaches(A, I) && A.Bases[I] == A.Bases[Like] && A.Sizes[I] > 0;
}

INLINE bool isData(const KernelArguments &A, u32 I) { return A.Sizes[I] != PointerBytes || !precedesPointer(A, I); }

// All that the launch maps behind an entry's pointer, if that is the first such entry and more than further pointers.
INLINE Range pointeeOf(const KernelArguments &A, u32 First) {
  Range All{};
  bool HasData = false;
  for (u32 I = 0; I < A.Count; I++)
    if (isPart(A, I, First)) {
      if (I < First || (A.Mappers && A.Mappers[I]) || A.Types[I] & contract::MAP_PRESENT)
        return {};
      All.extendTo(mappedBy(A, I)), HasData |= isData(A, I);
    }
  return HasData ? All : Range{};
}

INLINE bool isHollow(Range Bytes, int Device) {
  bool Is = false;
  HollowBlocks(Device).forEach(Bytes, [&](HollowBlock &Block) { Is |= Block.IsCounted; });
  return Is;
}

} // namespace

// Gives what __warpfold_exit_pointees_v1 needs after the launch.
extern "C" void *__warpfold_enter_pointees_v1(i64 Device, KernelArguments *A) {
  if (HollowBlocks::areNone() || !resolveDevice(Device) || !checkWorld())
    return nullptr;
  Region *Around = nullptr;
  for (u32 First = 0; First < A->Count; First++)
    if (const Range All = isPart(*A, First, First) ? pointeeOf(*A, First) : Range{}; isHollow(All, Device)) {
      Around = Around ?: Region::create(2 * A->Count, Device);
      char *Base;
      __builtin_memcpy(&Base, A->Bases[First], PointerBytes);
      const i64 Member = Around->add(Base, All, 0);
      for (u32 I = First; I < A->Count; I++)
        if (isPart(*A, I, First) && isData(*A, I))
          Around->add(Base, mappedBy(*A, I), Member | (A->Types[I] & (contract::MAP_TO | contract::MAP_FROM)));
    }
  if (Around)
    Around->run(0), A->Flags &= ~contract::FLAG_NOWAIT;
  return Around;
}

extern "C" void __warpfold_exit_pointees_v1(void *Around) {
  if (Around)
    static_cast<Region *>(Around)->run(contract::DATA_EXITS), free(Around);
}
