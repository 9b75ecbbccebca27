// What three files share that pass non-trivial objects to one another. One is built without the plugin.
#pragma once
#include "both.h"
#include <new>

#pragma omp begin declare target
struct Ticket {
  int *released, number;
  BOTH Ticket(int *counter, int number) : released(counter), number(number) {}
  BOTH Ticket(Ticket &&from) : released(from.released), number(from.number) { from.released = nullptr; }
  BOTH ~Ticket() {
    if (released)
      ++*released;
  }
};
struct Pinned {
  const Pinned *self = this;
  Pinned() = default;
  BOTH Pinned(const Pinned &) {}
};
// No callee can tell it from a copy of its bytes.
struct Slip {
  int number;
  BOTH Slip(int number) : number(number) {}
  BOTH ~Slip() {}
};
struct Pair {
  int first, second;
};

BOTH inline int use_up(Ticket &ticket) { return Ticket(static_cast<Ticket &&>(ticket)).number; }

struct Clerk {
  BOTH virtual int serve(Ticket ticket) { return use_up(ticket); }
};
template <int Factor> BOTH int scaled(Ticket ticket) { return Factor * use_up(ticket); }
extern template BOTH int scaled<3>(Ticket);
using Handler = int (*)(Ticket);
using Relay = int (*)(Ticket, Handler);

// Built with the plugin.
BOTH int spend(Ticket ticket, Pair pair);
BOTH int spend_some(Ticket ticket, ...);
BOTH int replaceable(Ticket ticket);
BOTH int inspect(Ticket ticket);
BOTH bool is_pinned(Pinned pinned);
BOTH Ticket renew(Ticket ticket);
BOTH int spend_and_read(Ticket ticket);
BOTH int serve_locally(int *released);
BOTH Handler private_handler();
BOTH Clerk *private_clerk(void *place);

// Built without it.
BOTH int stock_read(Slip slip);
BOTH Handler stock_reader();
BOTH Relay stock_relay();
BOTH Handler stock_inspect();
BOTH Clerk *stock_clerk(void *place);
#pragma omp end declare target
