// A region that could tell one block from several keeps its one team, and is told why.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass-missed=warpfold %s -o %t.ll 2>&1 | grep 'WF119\|WF356' | sort -t: -k2n \
// RUN:   | FileCheck %s --implicit-check-not=WF
// RUN: not grep '_whole(' %t.ll
// RUN: %omp_ir %wf -O0 -Rpass-missed=warpfold %s 2>&1 >/dev/null | FileCheck %s --check-prefix=O0
// O0: runs in one team: it is not optimised

extern "C" int omp_get_num_teams();
extern "C" void *malloc(unsigned long);
int elsewhere(int);

struct Owner {
  int value = 0;
  ~Owner() { value = -1; }
};
#pragma omp declare reduction(+ : Owner : omp_out.value += omp_in.value)

void loops(int *x, void **blocks, int n) {
  // CHECK: it calls 'omp_get_num_teams', which depends on the team or the thread [WF119]
#pragma omp target parallel for
  for (int i = 0; i < n; i++)
    x[i] = omp_get_num_teams();
  // CHECK: it calls 'elsewhere(int)', which has no definition in this file [WF119]
#pragma omp target parallel for
  for (int i = 0; i < n; i++)
    x[i] = elsewhere(i);
  // CHECK: it calls 'malloc'{{.*}} [WF119]
#pragma omp target parallel for
  for (int i = 0; i < n; i++)
    blocks[i] = malloc(8);
  // CHECK: its region has an if or num_threads clause [WF119]
#pragma omp target parallel for num_threads(4)
  for (int i = 4; i < n; i++)
    x[i] += x[i - 4];
  // CHECK: its threads may wait for one another, by atomic or volatile accesses [WF119]
#pragma omp target parallel for
  for (int i = 1; i < n; i++) {
    while (!__atomic_load_n(&x[i - 1], __ATOMIC_RELAXED))
      ;
    __atomic_store_n(&x[i], 1, __ATOMIC_RELAXED);
  }
  int total = 0, seen = 0;
  // CHECK: its iterations change a firstprivate variable [WF356]
#pragma omp target
#pragma omp parallel for reduction(inscan, + : total) firstprivate(seen)
  for (int i = 0; i < n; i++) {
    total += ++seen;
#pragma omp scan inclusive(total)
    x[i] = total;
  }
  int bins[100];
  // CHECK: its reduction variables take over 256 bytes [WF119]
#pragma omp target parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++)
    bins[x[i]]++;
}

void blocks(int *x, int n) {
  // CHECK: the code before its region writes memory or prints [WF119]
#pragma omp target
  {
    x[0]++;
#pragma omp parallel for
    for (int i = 1; i < n; i++)
      x[i] = i;
  }
  // CHECK: the code before its region reads memory that the loop may write [WF356]
#pragma omp target
  {
    int sum = x[0];
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < n; i++) {
      sum += x[i];
#pragma omp scan inclusive(sum)
      x[i] = sum;
    }
  }
  // CHECK: its threads may change a variable of the target region that is not mapped [WF119]
#pragma omp target
  {
    int found = 0;
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      if (x[i] == 42)
        found = i;
    x[0] = found;
  }
  // CHECK: it may not run exactly once [WF119]
#pragma omp target
  for (int round = 0; round < n; round++)
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      x[i]++;
  // CHECK: its reduction takes the object path [WF119]
#pragma omp target
  {
    Owner owner;
#pragma omp parallel for reduction(+ : owner)
    for (int i = 0; i < n; i++)
      owner.value += x[i];
    x[0] = owner.value;
  }
}
