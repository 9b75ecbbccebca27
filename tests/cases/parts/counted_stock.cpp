#include "counted.h"

void enter_whole(Counted &s) {
#pragma omp target enter data map(to : s)
}
void exit_whole(Counted &s) {
#pragma omp target exit data map(from : s)
}
void enter_a(Counted &s) {
#pragma omp target enter data map(to : s.a[0 : N])
}
void exit_a(Counted &s) {
#pragma omp target exit data map(from : s.a[0 : N])
}
