// Rewrites a map list so that the parts of each variable lie on the device as they do on the host.
//
// Each entry counts as a reference wherever it did, so the construct that unmaps the data may be stock clang's.

#include "map_list.h"

namespace {

constexpr i64 Copies = contract::MAP_TO | contract::MAP_FROM | contract::MAP_ALWAYS;
// The most that a load is aligned to.
constexpr u64 WidestLoad = 16;

// The same list maps the data and unmaps it, except in the first.
enum class Construct : u32 { EnterOrExit, DataRegion, Launch };

class Regrouper {
public:
  Regrouper(KernelArguments &New, u64 *Moved, i64 Device, Construct Kind)
      : Old(New), New(New), Moved(Moved), Device(Device), Kind(Kind) {}

  void run(const u64 *Padded) {
    for (u32 I = 0; I < Old.Count; I++) {
      const u32 At = Moved[I] = add(I);
      if (const u64 Parent = u64(Old.Types[I]) >> contract::MAP_PARENT_SHIFT; Parent && Parent <= I)
        setParent(At, Moved[Parent - 1]);
      if (isWhole(Old, I) && canWiden(I))
        setRange(At, blockOf(Old, I));
      if (attaches(Old, I))
        shareBlockOfPointer(I), joinParts(I);
      // libomptarget keeps a part's place in its variable's alignment only if the next entry is a member of it.
      if (*Padded == I)
        Padded++, addMember(I, At, contract::MAP_LITERAL);
    }
  }

  const KernelArguments Old;

private:
  KernelArguments &New;
  u64 *const Moved;
  i64 Device;
  const Construct Kind;

  u32 add(u32 Like) {
    const u32 At = New.Count++;
    New.Bases[At] = Old.Bases[Like], New.Begins[At] = Old.Begins[Like];
    New.Sizes[At] = Old.Sizes[Like], New.Types[At] = Old.Types[Like];
    if (Old.Names)
      New.Names[At] = Old.Names[Like];
    if (Old.Mappers)
      New.Mappers[At] = Old.Mappers[Like];
    return At;
  }

  void addMember(u32 Like, u32 Parent, i64 Type) {
    const u32 At = add(Like);
    New.Types[At] = Type, setParent(At, Parent);
    if (Type & contract::MAP_LITERAL)
      New.Sizes[At] = 0;
    if (Old.Mappers)
      New.Mappers[At] = nullptr;
  }

  void setParent(u32 At, u32 Parent) {
    New.Types[At] = (New.Types[At] & ~ParentBits) | i64(Parent + 1) << contract::MAP_PARENT_SHIFT;
  }
  void setRange(u32 At, Range Bytes) { New.Begins[At] = Bytes.Begin, New.Sizes[At] = Bytes.bytes(); }

  // Where a construct for data maps only pointers, a later one may map a member between them. It must find that absent.
  bool canSpan(Range Bytes, u32 Pointers, bool HasData) const {
    return Kind == Construct::Launch || HasData || Bytes.bytes() <= Pointers * PointerBytes;
  }

  bool canWiden(u32 Parent) const {
    const auto [Pointers, Others] = countMembers(Old, Parent, precedesPointer);
    return canSpan(blockOf(Old, Parent), Pointers, Others);
  }

  // Unless the entry is a member, libomptarget takes a reference to its pointer's block and never gives it up. That
  // block then stays on the device, and is not copied back.
  void shareBlockOfPointer(u32 I) {
    if (Old.Types[I] & (ParentBits | contract::MAP_PARAMETER))
      return;
    for (u32 J = 0; J < I; J++)
      if (!(Old.Types[J] & (contract::MAP_LITERAL | contract::MAP_PRIVATE)) &&
          mappedBy(Old, J).contains(namedBy(Old, I)))
        return setParent(Moved[I], Moved[J]);
  }

  bool isPart(u32 I, u32 Like) const { return attaches(Old, I) && Old.Bases[I] == Old.Bases[Like] && Old.Sizes[I] > 0; }

  // The parts of a block share its count, and only the construct that brings that to 0 copies back. So an unpaired list
  // is joined only if it maps nothing there but further pointers, or all of it late.
  bool canJoin(u32 First, Range All, bool HasData) {
    bool HasAll = false, AreApart = false;
    u64 Shift = 0;
    for (u32 I = First; I < Old.Count && resolveDevice(Device); I++)
      if (isPart(I, First)) {
        HasAll |= I > First && mappedBy(Old, I).contains(All);
        if (const u64 OnDevice = u64(omp_get_mapped_ptr(Old.Begins[I], Device))) {
          AreApart |= Shift && Shift != OnDevice - u64(Old.Begins[I]);
          Shift = OnDevice - u64(Old.Begins[I]);
        }
      }
    return !AreApart && (Kind != Construct::EnterOrExit || !HasData || HasAll);
  }

  // Clang maps each part of what one pointer points to by itself, so that the pointer reaches only the last. Now the
  // first allocates them all, and members of it do their copying.
  void joinParts(u32 I) {
    Range All{};
    u32 Parts = 0, First = I;
    bool HasData = false;
    for (u32 J = Old.Count; J--;)
      if (isPart(J, I)) {
        if (Old.Mappers && Old.Mappers[J])
          return;
        All.extendTo(mappedBy(Old, J)), Parts++, First = J, HasData |= !precedesPointer(Old, J);
      }
    if (Parts < 2 || !isPart(I, I) || !canSpan(All, Parts, HasData) || !canJoin(First, All, HasData))
      return;
    const u32 At = Moved[I];
    New.Types[At] &= ~Copies;
    if (I != First)
      return;
    char *Pointer;
    __builtin_memcpy(&Pointer, Old.Bases[I], PointerBytes);
    setRange(At, {All.Begin - (All.Begin > Pointer && (Kind == Construct::Launch || HasData)
                                   ? (All.Begin - Pointer) % WidestLoad
                                   : 0),
                  All.End});
    // An earlier construct may have mapped the parts and no more.
    New.Types[At] |= contract::MAP_IMPLICIT;
    for (u32 J = I; J < Old.Count; J++)
      if (isPart(J, I) && Old.Types[J] & Copies) {
        addMember(J, At, Old.Types[J] & ~(contract::MAP_POINTER_AND_OBJECT | contract::MAP_PARAMETER));
        New.Bases[New.Count - 1] = Pointer;
      }
  }
};

} // namespace

// `Padded` has the entries to pad in order, and then a larger number. `Room` has six lists of `Most` words. `Moved`
// gets each entry's new position.
extern "C" void __warpfold_regroup_v2(KernelArguments *A, const u64 *Padded, void **Room, u32 Most, u64 *Moved,
                                      i64 Device, Construct Kind) {
  Regrouper Lists(*A, Moved, Device, Kind);
  const auto renew = [&](auto *&List) {
    List = List ? reinterpret_cast<decltype(+List)>(Room) : nullptr, Room += Most;
  };
  renew(A->Bases), renew(A->Begins), renew(A->Sizes), renew(A->Types), renew(A->Names), renew(A->Mappers);
  A->Count = 0;
  Lists.run(Padded);
}
