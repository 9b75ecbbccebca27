// Calls into both other files. Each test sets a bit if it fails.
#include "by_value_files.h"

#pragma omp begin declare target
BOTH Handler taken_here() { return spend_and_read; }

BOTH inline int failed_calls(int n) {
  int released = 0, failures = 0, bit = 1;
#define TICKET Ticket(&released, n)
#define EXPECT(call, wanted, tickets)                                                                                  \
  {                                                                                                                    \
    const int got = call;                                                                                              \
    failures |= got == (wanted) && released == tickets ? 0 : bit;                                                      \
    bit *= 2, released = 0;                                                                                            \
  }
  Pair pair{1, 2};
  void *place[1];
  Clerk own;
  EXPECT(spend(TICKET, pair), n + 3, 1)
  EXPECT(hidden(spend)(TICKET, pair), n + 3, 1)
  EXPECT(pair.first, 1, 0)
  EXPECT(hidden(taken_here())(TICKET), n + 4, 1)
  EXPECT(serve_locally(&released), 6, 1)
  EXPECT(spend_some(TICKET, 1, 2.5), n, 1)
  EXPECT(replaceable(TICKET), n, 1)
  EXPECT(scaled<3>(TICKET), 3 * n, 1)
  EXPECT(is_pinned(Pinned()), 1, 0)
  EXPECT(renew(TICKET).number, n, 1)
  EXPECT(private_handler()(TICKET), -n, 1)
  EXPECT(private_clerk(place)->serve(TICKET), 100 + n, 1)
  EXPECT(hidden(&own)->serve(TICKET), n, 1)

  EXPECT(stock_read(n), n, 0)
  EXPECT(hidden(stock_read)(n), n, 0)
  EXPECT(stock_reader()(TICKET), n, 1)
  EXPECT(stock_relay()(TICKET, inspect), 780 + n, 3)
  EXPECT(stock_inspect() == inspect, 1, 0)
  EXPECT(stock_clerk(place)->serve(TICKET), n, 1)
  return failures;
}
#pragma omp end declare target
