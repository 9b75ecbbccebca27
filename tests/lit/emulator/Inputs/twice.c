#pragma omp begin declare target
int calls;

int twice(int value) {
#pragma omp atomic
  calls++;
  return 2 * value;
}
#pragma omp end declare target

#ifdef ALONE
int main(void) {
#pragma omp target
  twice(1);
}
#endif
