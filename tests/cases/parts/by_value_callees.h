// Callees that notice a copy of the bytes, in a file that makes no call with their classes.
#include "by_value_files.h"

#pragma omp begin declare target
struct Reader : Clerk {
  BOTH int serve(Ticket ticket) override { return use_up(ticket) + stock_read(4); }
};
BOTH int serve_locally(int *released) {
  Reader reader;
  Clerk &clerk = reader;
  return clerk.serve(Ticket(released, 2));
}

namespace {
struct Senior : Clerk {
  BOTH int serve(Ticket ticket) override { return 100 + use_up(ticket); }
};
BOTH int negated(Ticket ticket) { return -use_up(ticket); }
} // namespace

template BOTH int scaled<3>(Ticket);
BOTH int spend(Ticket ticket, Pair pair) { return use_up(ticket) + (pair.first += pair.second); }
BOTH int spend_and_read(Ticket ticket) { return use_up(ticket) + stock_read(4); }
BOTH int spend_some(Ticket ticket, ...) { return use_up(ticket); }
[[gnu::weak]] BOTH int replaceable(Ticket ticket) { return use_up(ticket); }
BOTH int inspect(Ticket ticket) { return ticket.number; }
BOTH bool is_pinned(Pinned pinned) { return pinned.self == &pinned; }
BOTH Ticket renew(Ticket ticket) { return ticket; }
BOTH Handler private_handler() { return negated; }
BOTH Clerk *private_clerk(void *place) { return new (place) Senior; }
#pragma omp end declare target
