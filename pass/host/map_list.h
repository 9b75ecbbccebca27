// Reads the entries of a map list at run time.
#pragma once

#include "offload.h"

namespace {

struct Range {
  char *Begin, *End;

  u64 bytes() const { return End - Begin; }
  bool isEmpty() const { return Begin >= End; }
  bool overlaps(Range Other) const { return Begin < Other.End && Other.Begin < End; }
  bool contains(Range Other) const { return Begin <= Other.Begin && Other.End <= End; }

  void extendTo(Range Other) {
    if (isEmpty())
      *this = Other;
    else if (!Other.isEmpty())
      *this = {Other.Begin < Begin ? Other.Begin : Begin, Other.End > End ? Other.End : End};
  }
};

constexpr u64 PointerBytes = sizeof(void *);
constexpr i64 ParentBits = i64(~u64(0) << contract::MAP_PARENT_SHIFT);

// Whether an entry maps what a pointer points to, and attaches it. Its base is then the pointer's address.
INLINE bool attaches(const KernelArguments &A, u32 I) {
  return (A.Types[I] & (contract::MAP_POINTER_AND_OBJECT | contract::MAP_LITERAL)) == contract::MAP_POINTER_AND_OBJECT;
}

INLINE Range mappedBy(const KernelArguments &A, u32 I) { return {A.Begins[I], A.Begins[I] + A.Sizes[I]}; }

// The bytes of its structure that an entry names.
INLINE Range namedBy(const KernelArguments &A, u32 I) {
  return attaches(A, I) ? Range{A.Bases[I], A.Bases[I] + PointerBytes} : mappedBy(A, I);
}

// Whether an entry is a variable's own, and no member of another.
INLINE bool isWhole(const KernelArguments &A, u32 I) {
  return !(A.Types[I] &
           (contract::MAP_LITERAL | contract::MAP_PRIVATE | contract::MAP_POINTER_AND_OBJECT | ParentBits));
}

// Clang also counts a pointer among the members of what it points to.
INLINE bool isMember(const KernelArguments &A, u32 I, u32 Parent) {
  return u64(A.Types[I]) >> contract::MAP_PARENT_SHIFT == Parent + 1 && !(A.Types[I] & contract::MAP_LITERAL) &&
         (attaches(A, I) || A.Bases[I] == A.Bases[Parent]);
}

// Whether the next entry attaches a pointer at this one's first byte. Clang makes such an entry for each pointer on the
// way to a list item.
INLINE bool precedesPointer(const KernelArguments &A, u32 I) {
  return I + 1 < A.Count && attaches(A, I + 1) && A.Bases[I + 1] == A.Begins[I];
}

struct MemberCounts {
  u32 Pointers, Others;
};

// `leadsOn` tells the entries that stand only for the pointer of the next.
template <class Test> MemberCounts countMembers(const KernelArguments &A, u32 Parent, const Test &leadsOn) {
  MemberCounts Counts{};
  for (u32 I = Parent + 1; I < A.Count; I++)
    if (isMember(A, I, Parent))
      Counts.Pointers += attaches(A, I), Counts.Others += !attaches(A, I) && !leadsOn(A, I);
  return Counts;
}

// It stays a member, since libomptarget keeps a block's place in its variable's alignment only if one follows.
INLINE void leaveOut(KernelArguments &A, u32 I) { A.Types[I] = contract::MAP_LITERAL | (A.Types[I] & ParentBits); }

// What a whole entry has to map. Clang compares only the outermost members of its list items, so its own block misses
// one of `s.inner.a` and `s.inner.b`.
INLINE Range blockOf(const KernelArguments &A, u32 Parent) {
  Range Block = mappedBy(A, Parent);
  for (u32 I = Parent + 1; I < A.Count; I++)
    if (isMember(A, I, Parent))
      Block.extendTo(namedBy(A, I));
  return Block;
}

} // namespace
