// Lists what a construct for data does to each range, with the components of its mappers.
#pragma once

#include "range_tree.h"

namespace {

constexpr i64 Marks = contract::MAP_LEADS_ON | contract::MAP_MAY_LEAD_ON;

// The reference that libomptarget takes for an entry, or gives up.
enum class Claim : u8 {
  None,
  // OpenMP counts it too.
  Own,
  ForPointers,
  // A member for a pointer takes none, but clang may leave it out of its parent. It then gets a block that never goes.
  IfAbsent,
  // It follows neither rule, or the entry does not show which.
  Unclear
};

struct Item {
  Range Bytes;
  // The address of the pointer that it attaches, if any.
  char *Pointer;
  i64 Type;
  // Where a change to its type takes effect. A mapper's component has no such place.
  i64 *NewType;
  Claim Reference;
  // Whether the block's references are counted.
  bool IsCounted;

  // A section of no length refers to the block around it.
  Range place() const { return Bytes.isEmpty() ? Range{Bytes.Begin, Bytes.Begin + 1} : Bytes; }
  Range pointer() const { return {Pointer, Pointer + (Pointer ? PointerBytes : 0)}; }
  bool copies(i64 Direction) const { return Type & Direction && !(Type & contract::MAP_LEADS_ON); }
};

// The list that a mapper makes. The lowest bit of a handle tells it from libomptarget's.
struct Components {
  Vector<char *> Bases, Begins;
  Vector<i64> Sizes, Types;

  static Components *of(void *Handle) {
    return u64(Handle) & 1 ? reinterpret_cast<Components *>(u64(Handle) - 1) : nullptr;
  }

  Components(const KernelArguments &A, u32 I) : Bases(), Begins(), Sizes(), Types() {
    using Mapper = void(void *Handle, char *Base, char *Begin, i64 Size, i64 Type, void *Name);
    reinterpret_cast<Mapper *>(A.Mappers[I])(reinterpret_cast<char *>(this) + 1, A.Bases[I], A.Begins[I], A.Sizes[I],
                                             A.Types[I] & ~Marks, nullptr);
    const KernelArguments List = list();
    for (u32 J = 0; J < List.Count; J++)
      List.Types[J] |= precedesPointer(List, J) ? contract::MAP_MAY_LEAD_ON : 0;
  }
  ~Components() { free(Bases.Elements), free(Begins.Elements), free(Sizes.Elements), free(Types.Elements); }

  KernelArguments list() const {
    return {0, u32(Types.Count), Bases.Elements, Begins.Elements, Sizes.Elements, Types.Elements};
  }
};

INLINE bool leadsOn(const KernelArguments &A, u32 I) { return A.Types[I] & contract::MAP_LEADS_ON; }
INLINE bool mayLeadOn(const KernelArguments &A, u32 I) {
  return leadsOn(A, I) || (A.Types[I] & contract::MAP_MAY_LEAD_ON && A.Sizes[I] == PointerBytes);
}

INLINE Claim claimOf(const KernelArguments &A, u32 I) {
  if (!isWhole(A, I) && !attaches(A, I))
    return leadsOn(A, I) ? Claim::IfAbsent : Claim::None;
  if (leadsOn(A, I))
    return Claim::ForPointers;
  if (const MemberCounts Members = isWhole(A, I) ? countMembers(A, I, leadsOn) : MemberCounts{}; Members.Pointers)
    return !Members.Others ? Claim::ForPointers : countMembers(A, I, mayLeadOn).Others ? Claim::Own : Claim::Unclear;
  return mayLeadOn(A, I) ? Claim::Unclear : Claim::Own;
}

// `NewTypes` is null for a mapper's list.
void addItems(Vector<Item> &Items, const KernelArguments &A, i64 *NewTypes, bool CallsMappers) {
  for (u32 I = 0; I < A.Count; I++) {
    if (A.Types[I] & (contract::MAP_LITERAL | contract::MAP_PRIVATE))
      continue;
    const bool HasMapper = A.Mappers && A.Mappers[I];
    if (HasMapper && CallsMappers) {
      addItems(Items, Components(A, I).list(), nullptr, false);
      continue;
    }
    // A mapper's first component allocates a block, but neither counts it nor removes it.
    const Claim Reference = HasMapper || (!NewTypes && I == 0) ? Claim::Unclear : claimOf(A, I);
    Items.push({mappedBy(A, I), attaches(A, I) ? A.Bases[I] : nullptr, A.Types[I], NewTypes ? NewTypes + I : nullptr,
                Reference});
  }
}

} // namespace
