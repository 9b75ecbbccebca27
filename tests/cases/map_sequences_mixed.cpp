// Beside a file that was built without the plugin, a sequence of directives is right wherever stock clang's is.
// warpfold-check: stock-source parts/directives_stock.cpp
#include "parts/check.h"
#include "parts/sequences.h"

Directives as_stock;

// The argument is the number of sequences.
int main(int count, char **arguments) {
  const Form stock{"stock", {as_stock, as_stock}, false, false, true},
      mixed{"mixed", {as_stock, as_derived}, false, false, true};
  Memory memory{};
  for (int seed = 1; seed <= (count > 1 ? atoi(arguments[1]) : 2000); seed++)
    if (Sequence(memory, stock, seed).run().empty()) {
      const std::string wrong = Sequence(memory, mixed, seed).run();
      if (!wrong.empty() && failed < 4)
        printf("seed %d:%s\n", seed, wrong.c_str());
      CHECK(wrong.empty(), true);
    }
  return verdict();
}
