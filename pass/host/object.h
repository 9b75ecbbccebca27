// Decides whether clang's entries for an object would leave out members that the kernel may use.
#pragma once

#include "hollow_blocks.h"

namespace {

// An entry of a launch, with its members.
class Object {
public:
  Object(KernelArguments &A, u32 Entry, const HollowBlocks &Blocks)
      : A(A), Entry(Entry), Device(Blocks.Device), Bytes(blockOf(A, Entry)) {
    const u32 Next = Entry + 1;
    Escapes = Next < A.Count && isMember(A, Next, Entry) && isAdded(A, Next) && !attaches(A, Next) &&
              mappedBy(A, Next).contains(Bytes);
    if (Escapes)
      leaveOut(A, Next);
    for (u32 I = Next; I < A.Count; I++)
      if (isMember(A, I, Entry))
        Members++, Added += isAdded(A, I);
    Blocks.forgetUnmapped(Bytes);
    // With clang's entries a kernel can reach all of such a block, as a base class's method does through a cast.
    Blocks.forEach(Bytes, [&](HollowBlock &Block) { Bytes.extendTo(Block); });
  }

  KernelArguments &A;
  const u32 Entry;
  const int Device;
  Range Bytes;
  // Whether code that the compiler could not see may use any member. The first member is then the whole object.
  bool Escapes;
  u32 Members = 0, Added = 0;

  // The front end marks the entries that it adds for a region's callees. Clang makes no such map type.
  static bool isAdded(const KernelArguments &A, u32 I) {
    return A.Types[I] & contract::MAP_IMPLICIT && A.Types[I] & contract::MAP_CLOSE;
  }

  // An entry with no members stands for itself.
  bool isPart(u32 I) const { return Members ? isMember(A, I, Entry) : I == Entry; }

  // Whether an entry maps bytes that are not those of a part.
  bool mapsOther(u32 I) const {
    const bool IsOwn = I == Entry || (isPart(I) && !attaches(A, I));
    return !IsOwn && !(A.Types[I] & (contract::MAP_LITERAL | contract::MAP_PRIVATE)) && A.Sizes[I];
  }

  template <class Test> bool anyPart(const Test &holds) const {
    for (u32 I = Entry; I < A.Count; I++)
      if (isPart(I) && holds(namedBy(A, I), I))
        return true;
    return false;
  }

  // If the program has mapped a member that the region names, it has chosen the object's part. An added entry then
  // stays only to attach what a member of that part refers to. Nor can the added entries span any other mapping.
  void keepToProgramsPart() const {
    const bool IsChosen = Added && anyPart([&](Range Part, u32 I) { return !isAdded(A, I) && isPresent(Part); });
    if (IsChosen || (Added && (spansEntry() || spansMapping())))
      for (u32 I = Entry + 1; I < A.Count; I++)
        if (isPart(I) && isAdded(A, I) && !(IsChosen && attaches(A, I) && omp_target_is_present(A.Bases[I], Device)))
          leaveOut(A, I);
    if (!Added && !Escapes)
      return;
    A.Sizes[Entry] = 0;
    const Range Named = blockOf(A, Entry);
    A.Begins[Entry] = Named.Begin, A.Sizes[Entry] = Named.bytes();
    u32 Left = 0, Last = Entry;
    anyPart([&](Range, u32 I) { return Left++, Last = I, false; });
    if (Left == 1)
      A.Types[Entry] |= A.Types[Last] & contract::MAP_IMPLICIT;
  }

  // libomptarget accepts a mapping in the middle of a part only if the region names no other.
  template <class Test> bool anyByte(Range Part, const Test &holds) const {
    return Members - Added > 1 ? !Part.isEmpty() && holds(Part.Begin) : anyProbe(Part, holds);
  }

  bool isPresent(Range Part) const {
    return anyByte(Part, [&](char *At) { return omp_target_is_present(At, Device); }) ||
           (Members - Added == 1 && Part.bytes() >= MostProbes && hasMappedPart(Part.Begin, Device));
  }

private:
  // libomptarget has no question about a range.
  static constexpr u64 MostProbes = 128;

  template <class Test> static bool anyProbe(Range Part, const Test &holds) {
    for (char *At = Part.Begin; At < Part.End; At += Part.bytes() / MostProbes + 1)
      if (holds(At))
        return true;
    return false;
  }

  bool spansMapping() const {
    const auto isThere = [&](char *At) { return omp_target_is_present(At, Device); };
    return anyProbe(Bytes, isThere) || anyPart([&](Range Part, u32) { return isThere(Part.Begin); }) ||
           (Bytes.bytes() >= MostProbes && hasMappedPart(Bytes.Begin, Device) && !hasMappedPart(Bytes.End, Device));
  }

  // libomptarget copies nothing for an entry in the object's block, so a part must do that for it.
  bool spansEntry() const {
    for (u32 I = 0; I < A.Count; I++) {
      const auto standsFor = [&](Range Part, u32 J) {
        return I > Entry && Part.contains(mappedBy(A, I)) && !((A.Types[I] ^ A.Types[J]) & contract::MAP_FROM);
      };
      if (mapsOther(I) && mappedBy(A, I).overlaps(Bytes) && !anyPart(standsFor))
        return true;
    }
    return false;
  }
};

// Whether the program itself has mapped an address.
bool isMapped(const Object &O, const HollowBlocks &Blocks, char *Address) {
  return !Blocks.find({Address, Address + 1}) && omp_target_is_present(Address, O.Device);
}

// Whether the kernel names only pointers of one hollow block, which still point where they did.
bool findsItsPointers(const Object &O, const HollowBlocks &Blocks) {
  HollowBlock *Block = Blocks.find(O.Bytes);
  return Block && Block->contains(O.Bytes) && !O.anyPart([&](Range Part, u32) {
    const u64 At = Part.Begin - Block->Begin;
    return __builtin_memchr(Block->isPointer() + At, false, Part.bytes()) ||
           __builtin_memcmp(Block->image() + At, Part.Begin, Part.bytes());
  });
}

bool isUnmapped(const Object &O, const HollowBlocks &Blocks) {
  // A block that has since become part of a larger mapping shows at its neighbours.
  bool HasNeighbour = false;
  Blocks.forEach(O.Bytes, [&](HollowBlock &Block) {
    HasNeighbour |= (Block.Begin > O.Bytes.Begin && isMapped(O, Blocks, Block.Begin - 1)) ||
                    (Block.End < O.Bytes.End && isMapped(O, Blocks, Block.End));
  });
  return !HasNeighbour && !O.anyPart([&](Range Part, u32) {
    return Blocks.find(O.Bytes) ? O.anyByte(Part, [&](char *At) { return isMapped(O, Blocks, At); })
                                : O.isPresent(Part);
  });
}

// Whether another entry can refer to the copy instead. libomptarget must find that mapped already.
bool follows(const Object &O, const HollowBlocks &Blocks, u32 I) {
  const KernelArguments &A = O.A;
  const i64 Kind = A.Types[I] & (contract::MAP_LITERAL | contract::MAP_POINTER_AND_OBJECT | contract::MAP_PRIVATE);
  const bool IsCapture = Kind == (contract::MAP_LITERAL | contract::MAP_POINTER_AND_OBJECT);
  char *const Begin = A.Begins[I];
  if (I == O.Entry || O.isPart(I) || (Kind && !IsCapture))
    return false;
  const bool IsInside = O.Bytes.contains({Begin, Begin + (A.Sizes[I] ?: 1)});
  return (A.Sizes[I] && !IsCapture ? IsInside && I > O.Entry : IsInside || Begin == A.Bases[O.Entry]) &&
         !isMapped(O, Blocks, Begin);
}

// Whether the construct maps a named member in another way too.
bool isMappedTwice(const Object &O, const HollowBlocks &Blocks) {
  for (u32 I = 0; I < O.A.Count; I++) {
    const Range Other = mappedBy(O.A, I);
    if (O.mapsOther(I) && O.anyPart([&](Range Part, u32) { return Part.overlaps(Other); }) && !follows(O, Blocks, I))
      return true;
  }
  return false;
}

bool needsStandIn(const Object &O, const HollowBlocks &Blocks) {
  const bool IsShort = O.Escapes || (Blocks.find(O.Bytes) && !findsItsPointers(O, Blocks));
  return IsShort && !(O.A.Types[O.Entry] & contract::MAP_PRESENT) && !(O.A.Mappers && O.A.Mappers[O.Entry]) &&
         isUnmapped(O, Blocks) && !isMappedTwice(O, Blocks);
}

} // namespace
