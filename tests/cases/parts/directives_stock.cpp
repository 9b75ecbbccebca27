#include "directives.h"

void as_stock(Memory &memory, Action action, int items, Body body) { as_derived(memory, action, items, body); }
