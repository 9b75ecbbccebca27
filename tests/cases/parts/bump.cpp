// Functions that touch only what their arguments point to.
#pragma omp begin declare target
void bumpLocal(int *at) { ++*at; }
void bumpGlobal(int *at) { *at += 2; }
#pragma omp end declare target
