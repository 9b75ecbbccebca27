// Surrounds each construct that maps or unmaps data, to keep the records of references and of hollow blocks.

#include "data.h"
#include "closed_world.h"
#include "reference_counts.h"

ANNOUNCE_RECORDS;

namespace {

INLINE bool isWholeForPointers(const Item &It) {
  return It.Reference == Claim::ForPointers && It.NewType && !It.Pointer;
}

// Whether the construct allocates a block that is not counted. Another entry may name the same object in another way.
INLINE bool isNew(const CountedConstruct &C, const Item &It) {
  for (const Item &Other : C.Items)
    if (&Other != &It && !(Other.Type & contract::MAP_LEADS_ON) && Other.Bytes.overlaps(It.Bytes))
      return false;
  return !isPresentAtLast(It.Bytes.Begin, C.Device);
}

// The program now maps these bytes itself. libomptarget finds those in a hollow block present, and copies none.
INLINE void takeOver(const Vector<Item> &Items, const HollowBlocks &Blocks) {
  for (const Item &It : Items)
    if (It.copies(contract::MAP_TO))
      Blocks.forEach(It.Bytes, [&](HollowBlock &Block) { Block.refresh(It.Bytes); });
  for (const Item &It : Items)
    if (It.Reference == Claim::Own || It.Reference == Claim::Unclear)
      Blocks.forgetAll(It.Bytes);
}

INLINE void enterHollowBlocks(const CountedConstruct &C, bool IsRegion, bool HasMappers) {
  for (const Item &It : C.Items)
    // A mapper's list may have the object too.
    if (isWholeForPointers(It) && !It.IsCounted && !HasMappers && isNew(C, It)) {
      const HollowBlocks Blocks(C.Device);
      IsRegion ? void(Blocks.add(It.Bytes)) : Blocks.forgetAll(It.Bytes);
      *It.NewType |= It.Bytes.bytes() > PointerBytes ? contract::MAP_TO : 0;
    }
  if (HollowBlocks::areNone())
    return;
  const HollowBlocks Blocks(C.Device);
  takeOver(C.Items, Blocks);
  for (const Item &It : C.Items) {
    if (HollowBlock *Block = Blocks.find(It.pointer()); Block && Block->contains(It.pointer()))
      Block->markPointer(It.Pointer);
    if (HollowBlock *Block = isWholeForPointers(It) ? Blocks.find(It.Bytes) : nullptr;
        Block && Block->contains(It.Bytes)) {
      Block->Regions += IsRegion;
      // libomptarget copies only if the block is new.
      *It.NewType |= It.Bytes.bytes() > PointerBytes ? contract::MAP_TO : 0;
    }
  }
}

INLINE void endRegion(const CountedConstruct &C) {
  const HollowBlocks Blocks(C.Device);
  for (const Item &It : C.Items)
    if (HollowBlock *Block = isWholeForPointers(It) ? Blocks.find(It.Bytes) : nullptr)
      if (Block->Regions && !--Block->Regions && !Block->IsCounted)
        Blocks.forget(*Block);
}

} // namespace

extern "C" DataFunction *__warpfold_start_data_v1(i64 Device, u32 Count, char **Bases, char **Begins, i64 *Sizes,
                                                  i64 *Types, void **Mappers, u32 Kind, i64 *NewTypes, void **State) {
  const KernelArguments A{0, Count, Bases, Begins, Sizes, Types, nullptr, Mappers};
  const bool HasStructure = Kind & contract::DATA_HAS_STRUCTURE || Mappers, IsRegion = Kind & contract::DATA_IS_REGION;
  u32 Function = Kind & (contract::DATA_EXITS | contract::DATA_NOWAIT);
  for (u32 I = 0; I < Count; I++)
    NewTypes[I] = Types[I] & ~Marks;
  *State = nullptr;
  if ((!HasStructure && CountedBlocks::areNone()) || !resolveDevice(Device))
    return dataFunction(Function);

  CountedConstruct C{};
  C.Device = Device, C.Exits = Kind & contract::DATA_EXITS;
  const bool IsCounted = checkWorld() && Device < MostDevices;
  addItems(C.Items, A, NewTypes, IsCounted);
  if (IsCounted)
    C.start(HasStructure);
  if (!C.Exits && (HasStructure || IsCounted))
    enterHollowBlocks(C, IsRegion, Mappers);
  else if (C.Exits && IsRegion && !HollowBlocks::areNone())
    endRegion(C);
  free(C.Items.Elements), C.Items = {};
  if (C.hasRecords())
    *State = __builtin_memcpy(orAbort(calloc(1, sizeof C)), &C, sizeof C);
  return dataFunction(C.MustBlock ? Function & ~contract::DATA_NOWAIT : Function);
}

extern "C" void __warpfold_finish_data_v1(void *State) {
  if (State)
    static_cast<CountedConstruct *>(State)->finish(), free(State);
}

// The file's mappers call these two in place of libomptarget's.
extern "C" void __warpfold_push_component_v1(void *Handle, char *Base, char *Begin, i64 Size, i64 Type, void *Name) {
  if (Components *List = Components::of(Handle))
    List->Bases.push(Base), List->Begins.push(Begin), List->Sizes.push(Size), List->Types.push(Type);
  else
    __tgt_push_mapper_component(Handle, Base, Begin, Size, Type, Name);
}

extern "C" i64 __warpfold_count_components_v1(void *Handle) {
  const Components *List = Components::of(Handle);
  return List ? List->Types.Count : __tgt_mapper_num_components(Handle);
}
