#pragma once

#pragma omp begin declare target
extern int offset;
long doubled(long), added(long, long);

struct Owner {
  int value, *destroyed;
  Owner(int value, int *destroyed) : value(value), destroyed(destroyed) {}
  Owner(Owner &&other) : value(other.value), destroyed(other.destroyed) { other.value = 0; }
  ~Owner() { *destroyed += value; }
};

struct Law {
  virtual long of(int x) const = 0;
  // In laws.cpp.
  virtual long twice(int x) const;
  virtual long take(Owner) const;
  virtual ~Law();
};
struct Shifted : Law {
  long of(int x) const override;
};
// No file's device code names these methods, which need another file.
struct Inline : Law {
  long of(int x) const override { return doubled(x) + offset; }
  long take(Owner given) const override { return doubled(Owner(static_cast<Owner &&>(given)).value) / 2; }
};
// Only a file that is built without the plugin constructs it.
struct Seen : Law {
  long of(int x) const override { return 5 * x; }
};
#pragma omp end declare target

// Each makes an object and maps it.
Law *mapped_shifted(), *mapped_inline(), *mapped_private(), *mapped_by_stock();
