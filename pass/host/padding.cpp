// Adds entries to a map list that have libomptarget pad the ones before them. src/passes/launch/lone_members.rs says
// why.

#include "offload.h"

// `Parts` has the entries to pad, in order. `Room` has six words for each entry of the longer list.
extern "C" void __warpfold_pad_v1(KernelArguments *A, const u64 *Parts, u32 Added, void **Room) {
  const KernelArguments Old = *A;
  const auto nextList = [&] { return (Room += A->Count) - A->Count; };
  A->Count += Added;
  A->Bases = reinterpret_cast<char **>(nextList()), A->Begins = reinterpret_cast<char **>(nextList());
  A->Sizes = reinterpret_cast<i64 *>(nextList()), A->Types = reinterpret_cast<i64 *>(nextList());
  A->Names = Old.Names ? nextList() : nullptr, A->Mappers = Old.Mappers ? nextList() : nullptr;

  constexpr i64 OneParent = i64(1) << contract::MAP_PARENT_SHIFT;
  for (u32 I = 0, From = 0, Done = 0; I < A->Count; I++) {
    const bool IsAdded = Done < Added && Parts[Done] + 1 == From;
    const u32 Like = IsAdded ? (Done++, From - 1) : From++;
    A->Bases[I] = Old.Bases[Like], A->Begins[I] = Old.Begins[Like], A->Sizes[I] = IsAdded ? 0 : Old.Sizes[Like];
    if (Old.Names)
      A->Names[I] = Old.Names[Like];
    if (Old.Mappers)
      A->Mappers[I] = IsAdded ? nullptr : Old.Mappers[Like];
    A->Types[I] = IsAdded ? contract::MAP_LITERAL | I * OneParent : Old.Types[Like];
    // A member's parent has moved by the entries that were added before it.
    for (u32 Each = 0; !IsAdded && Each < Done; Each++)
      if (Parts[Each] + 1 < u64(Old.Types[Like]) >> contract::MAP_PARENT_SHIFT)
        A->Types[I] += OneParent;
  }
}
