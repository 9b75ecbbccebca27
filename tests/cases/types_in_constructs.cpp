// dynamic_cast and typeid work wherever an expression can stand: in clauses, bounds, constants and the library.
// warpfold-check: flags -std=c++2b
#include "parts/both.h"
#include "parts/check.h"
#include "parts/expect.h"
#include <any>
#include <functional>

struct Base {
  constexpr virtual ~Base() {}
};
struct Derived : Base {
  int count = 8;
  constexpr ~Derived() override {}
};

constexpr bool is_derived(const Base *base) { return dynamic_cast<const Derived *>(base); }
constexpr const std::type_info &type_of(const Base &base) { return typeid(base); }
consteval const std::type_info *immediate() { return &typeid(Derived); }
static_assert([] {
  Derived derived;
  return is_derived(&derived) && type_of(derived) == typeid(Derived) && immediate() == &typeid(Derived);
}());

struct Entry {
  int code;
  const std::type_info *type;
};
template <class T> constexpr Entry entry_of = {sizeof(T), &typeid(T)};
#pragma omp begin declare target
Entry table[] = {entry_of<char>, {2, &typeid(Base)}};
const std::initializer_list<const std::type_info *> listed = {&typeid(short), immediate()};
#pragma omp end declare target

int in_constants() {
  Derived derived;
  EXPECT(is_derived(hidden<Base>(&derived)) && type_of(*hidden<Base>(&derived)) == *immediate());
  EXPECT(*hidden(table)[0].type == typeid(char) && *hidden(table)[1].type == typeid(Base));
  EXPECT(*hidden(entry_of<long>.type) == typeid(long) && *hidden(listed.begin())[1] == typeid(Derived));
  constexpr const std::type_info *found = &type_of(Derived());
  EXPECT(*hidden(found) == typeid(Derived));
  if constexpr (typeid(int) == typeid(long) || is_derived(nullptr))
    return __LINE__;
  return 0;
}

int in_library() {
  std::any any = 5L;
  EXPECT(hidden(&any)->type() == typeid(long) && !std::any_cast<int>(hidden(&any)) && *std::any_cast<long>(&any) == 5);
  const auto twice = [](int x) { return 2 * x; };
  std::function<int(int)> function = twice;
  EXPECT(hidden(&function)->target_type() == typeid(twice) && !function.target<int (*)(int)>());
  return 0;
}

int count_of(Base *base) { return dynamic_cast<Derived &>(*base).count; }

struct Best {
  const std::type_info *type = &typeid(void);
};
#pragma omp declare reduction(typed:Best : omp_out = *omp_in.type == typeid(void) ? omp_out : omp_in)

template <class T> struct Runner {
  int run() {
    int sum = 0;
#pragma omp target map(sum)
    {
      T object;
      Base *base = hidden<Base>(&object);
      Best best;
#pragma omp parallel for reduction(+ : sum) reduction(typed : best) num_threads(dynamic_cast<T *>(base) ? 32 : 1)
      for (int i = typeid(*base) != typeid(T); i < (dynamic_cast<Derived *>(base) ? count_of(base) : 3); i++)
        sum += 1 + 100 * (dynamic_cast<T *>(base) != &object), best.type = &typeid(*base);
      sum += 1000 * (*best.type != typeid(T));
    }
    return sum;
  }
};

int main() {
  int wrong = -1;
#pragma omp target map(from : wrong)
  wrong = in_constants() ?: in_library();
  CHECK(wrong, 0);
  CHECK(in_constants() ?: in_library(), 0);
  CHECK(Runner<Derived>().run(), 8);
  CHECK(Runner<Base>().run(), 3);
  return verdict();
}
