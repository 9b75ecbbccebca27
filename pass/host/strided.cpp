// Moves the pieces of a `target update` section that has gaps. frontend/strided_updates.h describes it.

#include "offload.h"

namespace {

struct Dimension {
  i64 Length, Step;
};

// A `nowait` construct uses it later, so it is on the heap. Its dimensions follow it.
struct Section {
  char *First;
  i64 PieceBytes, Rank;

  Dimension *dimensions() { return reinterpret_cast<Dimension *>(this + 1); }
};

// libomptarget waits once for each call.
constexpr int PiecesAtOnce = 128;

void move(void *Location, i64 Device, Section &S, i64 Type) {
  i64 Pieces = S.PieceBytes > 0;
  for (i64 At = 0; At < S.Rank; At++)
    Pieces *= S.dimensions()[At].Length;
  char *Begins[PiecesAtOnce];
  i64 Sizes[PiecesAtOnce], Types[PiecesAtOnce];
  for (i64 Piece = 0; Piece < Pieces;) {
    int Count = 0;
    for (; Count < PiecesAtOnce && Piece < Pieces; Count++, Piece++) {
      Begins[Count] = S.First, Sizes[Count] = S.PieceBytes, Types[Count] = Type;
      for (i64 At = S.Rank, Left = Piece; At--; Left /= S.dimensions()[At].Length)
        Begins[Count] += Left % S.dimensions()[At].Length * S.dimensions()[At].Step;
    }
    __tgt_target_data_update_mapper(Location, Device, Count, Begins, Begins, Sizes, Types, nullptr, nullptr);
  }
}

} // namespace

extern "C" Section *__warpfold_describe_v1(i64 Rank, ...) {
  auto *S = static_cast<Section *>(calloc(1, sizeof(Section) + Rank * sizeof(Dimension)));
  if (!S)
    __builtin_trap();
  __builtin_va_list Rest;
  __builtin_va_start(Rest, Rank);
  S->First = __builtin_va_arg(Rest, char *), S->PieceBytes = __builtin_va_arg(Rest, i64);
  for (Dimension *Each = S->dimensions(); Each < S->dimensions() + Rank; Each++) {
    Each->Length = __builtin_va_arg(Rest, i64), Each->Step = __builtin_va_arg(Rest, i64);
    Each->Step *= __builtin_va_arg(Rest, i64);
  }
  __builtin_va_end(Rest);
  // Inner dimensions with no gaps make one piece.
  for (Dimension *Inner; Rank && ((Inner = S->dimensions() + Rank - 1)->Step == S->PieceBytes || Inner->Length == 1);
       Rank--)
    S->PieceBytes *= Inner->Length;
  S->Rank = Rank;
  return S;
}

// This comes before the construct's own call, whose entries for such sections have no bytes.
extern "C" void __warpfold_update_strided_v1(void *Location, i64 Device, u32 Count, char **Bases, char **Begins, i64 *,
                                             i64 *Types) {
  for (u32 I = 0; I < Count; I++)
    if (u64(Bases[I]) == contract::STRIDED_BASE) {
      auto *S = reinterpret_cast<Section *>(Begins[I]);
      move(Location, Device, *S, Types[I] & (contract::MAP_TO | contract::MAP_FROM | contract::MAP_PRESENT));
      Bases[I] = Begins[I] = S->First;
      free(S);
    }
}
