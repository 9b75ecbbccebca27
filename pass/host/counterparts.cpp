// Tells a device where the host keeps its vtables and `indirect` functions, before a kernel needs to know.
//
// Each file lists its own, and points to that list from an ELF note. So the lists of all loaded libraries can be found,
// whatever symbols they export.

#include "../contract/counterparts.h"
#include "loaded_objects.h"
#include "vector.h"

using namespace counterparts;

extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] Directory __warpfold_directory_v1;
void tdestroy(void *Root, void (*)(void *));
}

namespace {

// The device has one for each counterpart. It knows all but `Host`, which its virtual calls compare with.
struct Record {
  char *Host, *Device;
  u64 Bytes;
};
static_assert(sizeof(Record) == contract::COUNTERPART_BYTES);

// A file's list ends with one that has no name.
struct Listed {
  // The symbol is null if it is the file's own, and the address if nothing defines it.
  const char *Symbol, *Name;
  char *Address;
  // 0 for a function.
  u64 Bytes;
  Record *Counterpart;
  u64 IsComplete;
};

struct Item : Listed {
  // The item of this symbol that has the best counterpart.
  Item *Best;

  int rank() const { return Counterpart ? 1 + IsComplete : 0; }
  bool repeatsBest() const { return Best != this && Address == Best->Address; }
  u64 bytes() const { return Best->Counterpart ? Best->Counterpart->Bytes : Bytes; }
};

class Items : public Vector<Item> {
public:
  Items() : Vector{} {
    anyLoadedObject([&](const LoadedObject &Object) {
      // A kernel can call only what is in its own image.
      const bool IsOwn = holdsAddress(Object, &__warpfold_directory_v1);
      return anySegment(Object, NoteSegment, [&](Range Notes) { return addNotes(Notes, IsOwn), false; });
    });
    chooseBest();
  }
  ~Items() { free(Elements); }

private:
  void addNotes(Range Notes, bool IsOwn) {
    static constexpr char Owner[] = "Warpfold vtables 1";
    struct Note {
      u32 NameBytes, ValueBytes, Type;
      char Name[20];
      [[gnu::packed]] i64 ToList;
    };
    while (char *Name = static_cast<char *>(memmem(Notes.Begin, Notes.bytes(), Owner, sizeof Owner))) {
      const char *Start = Name - __builtin_offsetof(Note, Name);
      Notes.Begin = Name + sizeof Owner;
      const char *List = Start + reinterpret_cast<const Note *>(Start)->ToList;
      for (auto *Each = reinterpret_cast<const Listed *>(List); Each->Name; Each++) {
        push({*Each, nullptr});
        end()[-1].Counterpart = IsOwn ? Each->Counterpart : nullptr;
      }
    }
  }

  // A library that hides its symbols has vtables of its own, so one symbol may have several addresses.
  void chooseBest() {
    void *Root = nullptr;
    const auto compare = [](const void *A, const void *B) {
      return __builtin_strcmp(static_cast<const Item *>(A)->Symbol, static_cast<const Item *>(B)->Symbol);
    };
    for (int Rank = 2; Rank >= 0; Rank--)
      for (Item &Each : *this)
        if (Each.rank() == Rank) {
          void *Node = Each.Symbol ? tsearch(&Each, &Root, compare) : nullptr;
          Each.Best = Node ? *static_cast<Item **>(Node) : &Each;
          Each.Best->Address = Each.Best->Address ?: Each.Address;
        }
    tdestroy(Root, [](void *) {});
    for (Item &Each : *this)
      Each.Address = Each.Address ?: Each.Best->Address;
  }
};

// Moves the records and the directory in one batch. That also loads the image, if no construct has yet.
void transfer(const Items &All, int Device, i64 Direction) {
  Vector<char *> Begins{};
  Vector<i64> Sizes{}, Types{};
  const auto add = [&](auto *Variable) {
    Begins.push(reinterpret_cast<char *>(Variable)), Sizes.push(sizeof *Variable), Types.push(Direction);
  };
  for (Item &Each : All)
    if (Each.Counterpart)
      add(Each.Counterpart);
  add(&__warpfold_directory_v1);
  __tgt_target_data_update_mapper(nullptr, Device, Begins.Count, Begins.Elements, Begins.Elements, Sizes.Elements,
                                  Types.Elements, nullptr, nullptr);
  free(Begins.Elements), free(Sizes.Elements), free(Types.Elements);
}

// Visits the offset of each address that an object may hold. In a vtable, that follows the offset to the object's top,
// which is never positive, and the type information.
template <class Visitor> void forEachKey(const Items &All, const Visitor &visit) {
  constexpr u64 Header = 2 * sizeof(Word);
  for (Item &Each : All) {
    if (!Each.Address || Each.repeatsBest())
      continue;
    if (!Each.bytes())
      visit(Each, 0);
    for (u64 Offset = Header; Offset <= Each.bytes(); Offset += sizeof(Word))
      if (*reinterpret_cast<const i64 *>(Each.Address + Offset - Header) <= 0)
        visit(Each, Offset);
  }
}

void widen(Directory &Header, u32 Key) {
  const u32 End = Header.First + Header.Length;
  Header.First = Header.Length && Header.First < Key ? Header.First : Key;
  Header.Length = (End > Key ? End : Key + 1) - Header.First;
}

// Gives the directory a new table, followed by its names. A kernel that is running may still read the old one.
void writeTable(const Items &All, int Device) {
  u64 Keys = 0, NameBytes = 0, Shift = ShiftBits;
  forEachKey(All, [&](Item &, u64) { Keys++; });
  for (Item &Each : All)
    NameBytes += Each.Best->Counterpart || Each.repeatsBest() ? 0 : __builtin_strlen(Each.Name) + 1;
  // Nearly every key is then in its first place.
  while (u64(1) << (32 - Shift) < 32 * Keys)
    Shift--;
  const u64 Size = (u64(1) << (32 - Shift)) + Keys, Bytes = Size * sizeof(Entry) + NameBytes;
  char *Image = static_cast<char *>(orAbort(calloc(1, Bytes)));
  char *Block = static_cast<char *>(omp_target_alloc(Bytes + ShiftBits, Device));
  const Word Table = (Word(Block) + ShiftBits) & ~ShiftBits;

  Directory &Header = __warpfold_directory_v1;
  const Item *Named = nullptr;
  u64 NameAt = 0, Filled = Size * sizeof(Entry);
  forEachKey(All, [&](Item &Each, u64 Offset) {
    const Record *Counterpart = Each.Best->Counterpart;
    if (!Counterpart && Named != &Each)
      Named = &Each, NameAt = Filled, Filled += __builtin_strlen(__builtin_strcpy(Image + Filled, Each.Name)) + 1;
    const Word Key = Word(Each.Address + Offset);
    Entry *Entries = reinterpret_cast<Entry *>(Image);
    u64 At = firstPlace(Key, Shift);
    while (Entries[At].Host && (Entries[At].Host & ~OnlyNamed) != Key)
      At++;
    if (!Entries[At].Host || Counterpart)
      Entries[At] =
          Counterpart ? Entry{Key, Word(Counterpart->Device + Offset)} : Entry{Key | OnlyNamed, Table + NameAt};
    widen(Header, Key);
  });
  if (!Block || omp_target_memcpy(Block, Image, Bytes, Table - Word(Block), 0, Device, omp_get_initial_device()))
    dprintf(2, "warpfold: cannot give the device the host's vtables\n"), __builtin_abort();
  Header.Table = Table | Shift;
  free(Image);
}

struct Published {
  // The loader's count of changes when the lists were last read, and a hash of what they held.
  u64 Changes, Contents;
} OnDevice[MostDevices];
bool IsBusy;

u64 loadersChanges() {
  u64 Changes;
  anyLoadedObject([&](const LoadedObject &Object) { return Changes = Object.Loads + Object.Unloads, true; });
  return Changes;
}

void publish(int Device) {
  const Items All;
  u64 Contents = 0;
  for (Item &Each : All)
    if (Each.Address)
      Contents = (Contents + u64(Each.Address) + u64(Each.Name)) * 0x9e3779b97f4a7c15;
  if (Contents == OnDevice[Device].Contents)
    return;
  OnDevice[Device].Contents = Contents;
  transfer(All, Device, contract::MAP_FROM);
  for (Item &Each : All)
    if (Each.Counterpart)
      Each.Counterpart->Host = Each.Address;
  writeTable(All, Device);
  transfer(All, Device, contract::MAP_TO);
}

} // namespace

extern "C" void __warpfold_publish_v1(i64 Device) {
  if (!resolveDevice(Device) || Device >= MostDevices)
    return;
  const u64 Changes = loadersChanges();
  if (__atomic_load_n(&OnDevice[Device].Changes, __ATOMIC_ACQUIRE) == Changes)
    return;
  while (__atomic_test_and_set(&IsBusy, __ATOMIC_ACQUIRE))
    sched_yield();
  publish(Device);
  __atomic_store_n(&OnDevice[Device].Changes, Changes, __ATOMIC_RELEASE);
  __atomic_clear(&IsBusy, __ATOMIC_RELEASE);
}
