// A hierarchy whose methods take owners, and are defined in another file than the kernel.
#pragma once
#include "by_value_files.h"

#pragma omp begin declare target
struct Desk {
  virtual int take(Ticket ticket);
  virtual int hand_on(Ticket ticket);
};
struct Sign {
  virtual int size() { return 0; }
};
struct Counter : Sign, Desk {
  int take(Ticket ticket) override;
};
int shred(Ticket ticket);

// Only the host builds this one, and only its method needs `shred`.
struct Shredder : Desk {
  int take(Ticket ticket) override {
    Handler volatile handler = shred;
    return handler(static_cast<Ticket &&>(ticket)) + shred(Ticket(nullptr, 1));
  }
};
#pragma omp end declare target

int stamp(Ticket ticket);
#pragma omp declare target to(stamp) indirect
