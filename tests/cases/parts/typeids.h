// Every kind of typeid. `typeids` returns the line of the first wrong result, or 0.
#pragma once
#include "both.h"
#include "expect.h"
#include <typeindex>
#include <typeinfo>

#pragma omp begin declare target
namespace shapes {
struct Shape {
  BOTH virtual ~Shape() {}
};
struct Square : Shape {};
struct Watched : virtual Shape {
  const std::type_info *seen = &typeid(*hidden<Shape>(this));
};
struct Framed : Watched {};
template <class T, int N> struct Grid : Square {};
} // namespace shapes
namespace {
struct Circle : shapes::Shape {};
enum Colour { Red };
} // namespace
struct Incomplete;

BOTH inline bool spells(const char *got, const char *want) {
  while (*got && *got == *want)
    ++got, ++want;
  return *got == *want;
}

template <class T> struct Tag {
  static constexpr const std::type_info *type = &typeid(T);
  const std::type_info &member = typeid(T);
};
BOTH constexpr const std::type_info &of_int() { return typeid(int); }
static_assert(&of_int() == &typeid(int) && Tag<int>::type == &typeid(int), "the program's own tree is evaluated");

static BOTH int of_types() {
  using namespace shapes;
  EXPECT(*hidden(&typeid(int)) == typeid(const int &) && *hidden(&typeid(int)) != typeid(long));
  EXPECT(typeid(int *) != typeid(const int *) && typeid(const int[2]) == typeid(int[2]));
  EXPECT(spells(typeid(int).name(), "i") && spells(typeid(void).name(), "v") && spells(typeid(1 + 1.0).name(), "d"));
  EXPECT(spells(typeid(Grid<Square, 3>).name(), "N6shapes4GridINS_6SquareELi3EEE"));
  EXPECT(spells(typeid(Colour).name(), "N12_GLOBAL__N_16ColourE") &&
         spells(typeid(Incomplete *).name(), "P10Incomplete"));
  EXPECT(spells(typeid(int(Shape, Shape)).name(), "FiN6shapes5ShapeES0_E") && spells(typeid(nullptr).name(), "Dn"));
  EXPECT(typeid(int).before(typeid(long)) && !typeid(long).before(typeid(int)) && !typeid(int).before(typeid(int)));
  EXPECT(typeid(Circle).before(typeid(Colour)) != typeid(Colour).before(typeid(Circle)));
  return 0;
}

static BOTH int of_objects() {
  using namespace shapes;
  Square square;
  Circle circle;
  Grid<int, 1> grid;
  Shape &first = *hidden<Shape>(&square), &second = *hidden<Shape>(&circle), *third = hidden<Shape>(&grid);
  EXPECT(typeid(first) == typeid(Square) && typeid(second) == typeid(Circle) && typeid(*third) == typeid(grid));
  EXPECT(typeid(first) != typeid(second) && typeid(*third) != typeid(Square) && typeid(third) == typeid(Shape *));
  EXPECT(spells(typeid(second).name(), "N12_GLOBAL__N_16CircleE"));
  int evaluations = 0;
  EXPECT(typeid(++evaluations, first) == typeid(Square) && typeid(++evaluations) == typeid(int) && evaluations == 1);
  Framed framed;
  EXPECT(*framed.seen == typeid(Watched) && typeid(*hidden<Shape>(&framed)) == typeid(Framed));
  const std::type_index index = typeid(first), other = typeid(second);
  EXPECT(index == typeid(Square) && index != other && (index < other) != (other < index));
  EXPECT(std::hash<std::type_index>()(index) == typeid(Square).hash_code());
  return 0;
}

static BOTH int in_constants() {
  static const std::type_info *const table[] = {&typeid(char), &typeid(shapes::Square), nullptr};
  constexpr const std::type_info &reference = typeid(double);
  const std::type_info *local[] = {&typeid(short), &of_int()};
  EXPECT(*hidden(table)[0] == typeid(char) && *hidden(table)[1] == typeid(shapes::Square));
  EXPECT(reference == typeid(double) && *hidden(local)[0] == typeid(short) && *hidden(local)[1] == typeid(int));
  EXPECT(*Tag<int>::type == of_int() && *Tag<float>::type == typeid(float) && Tag<long>().member == typeid(long));
  Tag<bool> many[3] = {};
  EXPECT(hidden(many)[2].member == typeid(bool));
  const auto generic = [one = &typeid(int), other = &typeid(long)](auto) { return one != other; };
  EXPECT(generic(0));
  return 0;
}

static BOTH int typeids() { return of_types() ?: of_objects() ?: in_constants(); }

// The host and the device must agree on it.
static BOTH unsigned long hash_codes() {
  return typeid(int).hash_code() + 3 * typeid(shapes::Shape).hash_code() + 5 * typeid(Circle).hash_code() +
         7 * typeid(shapes::Framed).hash_code();
}
#pragma omp end declare target
