// Classes for casts between files. Each file has a `Pet` of its own.
#pragma once
#include "both.h"
#include "expect.h"
#include <typeinfo>

#pragma omp begin declare target
struct Animal {
  BOTH virtual ~Animal() {}
};
struct Swimmer {
  BOTH virtual int depth() const { return 1; }
};
// Its vtable is in the other file alone.
struct Fish : virtual Animal, Swimmer {
  BOTH int depth() const override;
};
namespace {
struct Pet : Animal {};
} // namespace

enum Kind { AFish, AShark, APet };
BOTH Animal *make_elsewhere(Kind kind);
BOTH const std::type_info &fish_elsewhere();

static BOTH inline int between_files() {
  Animal *fish = make_elsewhere(AFish), *shark = make_elsewhere(AShark), *pet = make_elsewhere(APet);
  Fish own_fish;
  Pet own_pet;
  EXPECT(dynamic_cast<Fish *>(fish) && dynamic_cast<Fish *>(shark) && dynamic_cast<Swimmer &>(*shark).depth() == 9);
  EXPECT(typeid(*fish) == typeid(Fish) && typeid(*shark) != typeid(Fish) && fish_elsewhere() == typeid(Fish));
  EXPECT(dynamic_cast<Fish *>(hidden<Animal>(&own_fish)) == &own_fish);
  EXPECT(!dynamic_cast<Pet *>(pet) && typeid(*pet) != typeid(Pet) && dynamic_cast<Pet *>(hidden<Animal>(&own_pet)));
  delete fish, delete shark, delete pet;
  return 0;
}
#pragma omp end declare target
