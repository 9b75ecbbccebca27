// Code that stock clang gets right, since no callee of its calls changes the object.
#include "by_value_files.h"

#pragma omp begin declare target
BOTH int stock_read(Slip slip) { return slip.number; }
static BOTH int read_number(Ticket ticket) { return ticket.number; }
// The callee must not take the addresses that were meant for this function.
static BOTH int pass_on(Ticket ticket, Handler next) {
  return 100 * next(Ticket(ticket.released, 7)) + 10 * inspect(Ticket(ticket.released, 8)) + ticket.number;
}
BOTH Handler stock_reader() { return read_number; }
BOTH Relay stock_relay() { return pass_on; }
BOTH Handler stock_inspect() { return inspect; }
BOTH Clerk *stock_clerk(void *place) { return new (place) Clerk; }
#pragma omp end declare target
