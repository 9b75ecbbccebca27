// Runs a kernel on a copy of an object that the program has not mapped, where clang's entries would leave members out.
//
// OpenMP maps all of such an object. That would have other constructs, which clang also maps in parts, find their
// members present and lose their copies back. A copy at another address meets none of them. Only the bytes that the
// kernel has changed return to the object. docs/maps.md has the conditions.

#include "hollow_blocks.h"

namespace {

constexpr u64 DeviceAlignment = 256;

// An entry of a launch, with its members.
class Object {
public:
  Object(KernelArguments &A, u32 Entry, int Device) : A(A), Entry(Entry), Device(Device), Bytes(blockOf(A, Entry)) {
    // frontend/inner_members.h puts this entry first.
    const u32 Next = Entry + 1;
    constexpr i64 Marker = contract::MAP_IMPLICIT | contract::MAP_TO;
    Escapes = Next + 1 < A.Count && isMember(A, Next, Entry) && u16(A.Types[Next]) == Marker &&
              namedBy(A, Next).contains(Bytes);
    if (Escapes)
      A.Types[Next] = contract::MAP_LITERAL;
    for (u32 I = Next; I < A.Count; I++)
      Members += isMember(A, I, Entry);
  }

  KernelArguments &A;
  const u32 Entry;
  const int Device;
  const Range Bytes;
  // Whether code that the compiler could not see may use any member.
  bool Escapes;
  u32 Members = 0;

  // An entry with no members stands for itself.
  bool isPart(u32 I) const { return Members ? isMember(A, I, Entry) : I == Entry; }

  template <class Test> bool anyPart(const Test &holds) const {
    for (u32 I = Entry; I < A.Count; I++)
      if (isPart(I) && holds(namedBy(A, I)))
        return true;
    return false;
  }

  // Leaves the block that clang makes of the named members. A lone one may be present in part.
  void narrow() const {
    A.Sizes[Entry] = 0;
    const Range Named = blockOf(A, Entry);
    A.Begins[Entry] = Named.Begin, A.Sizes[Entry] = Named.bytes();
    if (Members == 1)
      A.Types[Entry] |= A.Types[Entry + 2] & contract::MAP_IMPLICIT;
  }
};

bool transfer(void *To, const void *From, u64 Bytes, int ToDevice, int FromDevice) {
  return To && From && !omp_target_memcpy(To, From, Bytes, 0, 0, ToDevice, FromDevice);
}

// Whether the program itself has mapped an address.
bool isMapped(const Object &O, const HollowBlocks &Blocks, char *Address) {
  return !Blocks.find({Address, Address + 1}) && omp_target_is_present(Address, O.Device);
}

// Whether the kernel names only pointers of one hollow block, which still point where they did.
bool findsItsPointers(const Object &O, const HollowBlocks &Blocks) {
  HollowBlock *Block = Blocks.find(O.Bytes);
  return Block && Block->contains(O.Bytes) && !O.anyPart([&](Range Part) {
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
  // libomptarget accepts a mapping in the middle of a part only if that is alone.
  return !HasNeighbour && !O.anyPart([&](Range Part) {
    for (char *At = Part.Begin; At < Part.End; At += O.Members > 1 ? Part.bytes() : sizeof(int))
      if (isMapped(O, Blocks, At))
        return true;
    return false;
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
    const bool IsOwn = I == O.Entry || (O.isPart(I) && !attaches(O.A, I));
    if (!IsOwn && !(O.A.Types[I] & (contract::MAP_LITERAL | contract::MAP_PRIVATE)) && O.A.Sizes[I] &&
        O.anyPart([&](Range Part) { return Part.overlaps(Other); }) && !follows(O, Blocks, I))
      return true;
  }
  return false;
}

bool needsStandIn(const Object &O, const HollowBlocks &Blocks) {
  Blocks.forEach(O.Bytes, [&](HollowBlock &Block) {
    if (!omp_target_is_present(Block.Begin, O.Device))
      Blocks.forget(Block);
  });
  const bool IsShort = O.Escapes || (Blocks.find(O.Bytes) && !findsItsPointers(O, Blocks));
  return IsShort && !(O.A.Types[O.Entry] & contract::MAP_PRESENT) && !(O.A.Mappers && O.A.Mappers[O.Entry]) &&
         isUnmapped(O, Blocks) && !isMappedTwice(O, Blocks);
}

struct StandIn {
  StandIn *Next;
  Range Bytes;
  int Device;
  char *Copy;

  // The copy as it was before the kernel, and whether each byte's changes are to stay on the device.
  char *before() { return reinterpret_cast<char *>(this + 1); }
  char *stays() { return before() + Bytes.bytes(); }

  static StandIn *create(const Object &O) {
    // libomptarget also looks for the structure's base, which must not lie in another variable's mapping.
    const u64 Size = O.Bytes.bytes(),
              Lead = O.A.Bases[O.Entry] < O.Bytes.Begin ? O.Bytes.Begin - O.A.Bases[O.Entry] : 0;
    auto *S = static_cast<StandIn *>(calloc(1, sizeof(StandIn) + 3 * Size + Lead + DeviceAlignment));
    if (!S)
      return nullptr;
    *S = {nullptr, O.Bytes, O.Device, nullptr};
    char *Free = S->stays() + Size + Lead;
    S->Copy = Free + (u64(O.Bytes.Begin) - u64(Free)) % DeviceAlignment;
    __builtin_memcpy(S->Copy, O.Bytes.Begin, Size);
    return S;
  }

  // Fails if the device holds a value that the host does not know of, for then the block is in use after all.
  bool takePointers(HollowBlock &Block) {
    char *Held = static_cast<char *>(calloc(1, Block.bytes()));
    bool IsHollow =
        transfer(Held, omp_get_mapped_ptr(Block.Begin, Device), Block.bytes(), omp_get_initial_device(), Device);
    for (u64 At = 0; IsHollow && At < Block.bytes(); At += Block.isPointer()[At] ? PointerBytes : 1) {
      char *Own = Block.Begin + At;
      if (!Block.isPointer()[At]) {
        IsHollow = Held[At] == Block.image()[At] || Held[At] == *Own;
        Block.image()[At] = Held[At];
      } else if (Bytes.contains({Own, Own + PointerBytes})) {
        void *Pointer;
        __builtin_memcpy(&Pointer, Own, PointerBytes);
        if (!__builtin_memcmp(Block.image() + At, Own, PointerBytes))
          __builtin_memcpy(&Pointer, Held + At, PointerBytes);
        else if (Pointer)
          Pointer = omp_get_mapped_ptr(Pointer, Device) ?: Pointer;
        __builtin_memcpy(Copy + (Own - Bytes.Begin), &Pointer, PointerBytes);
        __builtin_memset(stays() + (Own - Bytes.Begin), true, PointerBytes);
      }
    }
    free(Held);
    return IsHollow;
  }

  void redirect(const Object &O, const HollowBlocks &Blocks) {
    KernelArguments &A = O.A;
    const i64 Shift = Copy - Bytes.Begin;
    // The object's own entry comes last, since the others are judged by its base.
    for (u32 Left = A.Count; Left--;) {
      const u32 I = (O.Entry + Left) % A.Count;
      const Range Part = namedBy(A, I);
      const bool IsPointer = A.Types[I] & contract::MAP_POINTER_AND_OBJECT;
      if (O.isPart(I) && IsPointer) {
        // libomptarget attaches this one, from the host's value.
        __builtin_memcpy(A.Bases[I] += Shift, Part.Begin, PointerBytes);
      } else if (O.isPart(I) || I == O.Entry || follows(O, Blocks, I)) {
        if (O.isPart(I) && !(A.Types[I] & contract::MAP_FROM))
          __builtin_memset(stays() + (Part.Begin - Bytes.Begin), true, Part.bytes());
        if (O.Members && O.isPart(I) && !(A.Mappers && A.Mappers[I]))
          A.Types[I] = contract::MAP_LITERAL;
        A.Begins[I] += Shift, A.Bases[I] += IsPointer ? 0 : Shift;
      }
    }
    A.Begins[O.Entry] = Copy, A.Sizes[O.Entry] = Bytes.bytes();
    A.Types[O.Entry] |= contract::MAP_TO | contract::MAP_FROM;
    __builtin_memcpy(before(), Copy, Bytes.bytes());
  }

  // A later `target update` or unmapping may read the block.
  void update(HollowBlock &Block) {
    char *const End = Block.End < Bytes.End ? Block.End : Bytes.End;
    for (char *Run = Block.Begin > Bytes.Begin ? Block.Begin : Bytes.Begin, *Stop; Run < End; Run = Stop) {
      const u64 At = Run - Block.Begin, Own = Run - Bytes.Begin;
      const bool IsPointer = Block.isPointer()[At];
      for (Stop = Run; Stop < End && Block.isPointer()[Stop - Block.Begin] == IsPointer;)
        Stop++;
      char *Known = IsPointer ? before() + Own : Block.image() + At;
      if (__builtin_memcmp(Known, Copy + Own, Stop - Run) &&
          transfer(omp_get_mapped_ptr(Run, Device), Copy + Own, Stop - Run, Device, omp_get_initial_device()))
        __builtin_memcpy(Known, Copy + Own, Stop - Run);
    }
  }

  void finish() {
    for (u64 At = 0; At < Bytes.bytes(); At++)
      if (Copy[At] != before()[At] && !stays()[At])
        Bytes.Begin[At] = Copy[At];
    const HollowBlocks Blocks(Device);
    Blocks.forEach(Bytes, [&](HollowBlock &Block) { update(Block); });
  }
};

StandIn *standIn(const Object &O) {
  const HollowBlocks Blocks(O.Device);
  StandIn *S = needsStandIn(O, Blocks) ? StandIn::create(O) : nullptr;
  if (!S)
    return nullptr;
  bool AreHollow = true;
  Blocks.forEach(O.Bytes, [&](HollowBlock &Block) {
    if (!S->takePointers(Block))
      AreHollow = false, Blocks.forget(Block);
  });
  if (!AreHollow)
    return free(S), nullptr;
  S->redirect(O, Blocks);
  return S;
}

} // namespace

// `Room` has four words for each entry. __warpfold_return_objects_v1 takes the result after the launch.
extern "C" StandIn *__warpfold_lend_objects_v1(i64 Device, KernelArguments *A, void **Room) {
  const auto copyList = [&](auto *&List) {
    List = static_cast<decltype(+List)>(__builtin_memcpy(Room, List, A->Count * sizeof *List));
    Room += A->Count;
  };
  if (!resolveDevice(Device))
    return nullptr;
  copyList(A->Bases), copyList(A->Begins), copyList(A->Sizes), copyList(A->Types);
  StandIn *First = nullptr;
  for (u32 I = 0; I < A->Count; I++) {
    if (!isWhole(*A, I) || blockOf(*A, I).isEmpty())
      continue;
    const Object O(*A, I, Device);
    if (StandIn *S = O.Escapes || !HollowBlocks::areNone() ? standIn(O) : nullptr)
      S->Next = First, First = S, A->Flags &= ~contract::FLAG_NOWAIT;
    else if (O.Escapes)
      O.narrow();
  }
  return First;
}

extern "C" void __warpfold_return_objects_v1(StandIn *First) {
  for (StandIn *Next; First; First = Next)
    Next = First->Next, First->finish(), free(First);
}
