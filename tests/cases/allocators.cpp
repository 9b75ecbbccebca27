// `omp_alloc` and its family take from the device's heap, with the alignment that is asked for.
#include "parts/check.h"

#include <omp.h>

int main() {
  int wrong = 0;
#pragma omp target parallel for num_threads(8) reduction(+ : wrong)
  for (int i = 0; i < 8; i++) {
    omp_alloctrait_t trait = {omp_atk_alignment, 256};
    const omp_allocator_handle_t wide = omp_init_allocator(omp_default_mem_space, 1, &trait);
    int *numbers = static_cast<int *>(omp_alloc((i + 1) * sizeof(int), wide));
    wrong += reinterpret_cast<unsigned long>(numbers) % 256 != 0;
    numbers[i] = 7 * i;
    numbers = static_cast<int *>(omp_realloc(numbers, 400, omp_null_allocator, omp_null_allocator));
    wrong += reinterpret_cast<unsigned long>(numbers) % 256 != 0 || numbers[i] != 7 * i;
    omp_free(numbers, wide);
    omp_destroy_allocator(wide);

    long *zeros = static_cast<long *>(omp_aligned_calloc(64, 9, sizeof(long), omp_get_default_allocator()));
    wrong += reinterpret_cast<unsigned long>(zeros) % 64 != 0 || zeros[0] != 0 || zeros[8] != 0;
    omp_free(zeros);
    wrong += omp_alloc(0, omp_default_mem_alloc) != nullptr;
    wrong += omp_calloc(1ul << 40, 1ul << 40, omp_default_mem_alloc) != nullptr;
    omp_free(nullptr);
  }
  CHECK(wrong, 0);
  return verdict();
}
