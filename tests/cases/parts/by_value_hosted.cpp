#include "by_value_hosted.h"

#pragma omp begin declare target
int Desk::take(Ticket ticket) { return use_up(ticket); }
int Desk::hand_on(Ticket ticket) { return 10 * take(static_cast<Ticket &&>(ticket)); }
int Counter::take(Ticket ticket) { return 2 * use_up(ticket); }
int shred(Ticket ticket) { return 3 * use_up(ticket); }
#pragma omp end declare target
int stamp(Ticket ticket) { return 4 * use_up(ticket); }
