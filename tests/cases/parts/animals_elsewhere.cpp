#include "animals.h"

#pragma omp begin declare target
struct Shark : Fish {
  BOTH int depth() const override { return 9; }
};

BOTH int Fish::depth() const { return 2; }
BOTH const std::type_info &fish_elsewhere() { return typeid(Fish); }
BOTH Animal *make_elsewhere(Kind kind) {
  return kind == APet ? static_cast<Animal *>(new Pet) : kind == AShark ? new Shark : new Fish;
}
#pragma omp end declare target
