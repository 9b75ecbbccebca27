// A stand-in for the OpenMPTarget team handle of Kokkos 3.6 to 4.6, with the same name and signature.
// There, team_scan is documented as an exclusive prefix sum over the team but returns zero.
#include <cstdio>
#include <omp.h>

namespace Kokkos::Impl {
struct OpenMPTargetExecTeamMember {
  template <class T> T team_scan(const T &, T *const) const { return T(); }
};
} // namespace Kokkos::Impl

constexpr int rows = 313, width = 32;
static int out[rows][width];

int main() {
  int threads = 0;
#pragma omp target teams num_teams(rows) thread_limit(width) map(from : out, threads)
#pragma omp parallel num_threads(width)
  {
    const Kokkos::Impl::OpenMPTargetExecTeamMember team;
    const int rank = omp_get_thread_num();
    for (int r = omp_get_team_num(); r < rows; r += omp_get_num_teams())
      out[r][rank] = team.team_scan<int>(rank + 2, nullptr);
    if (rank == 0 && omp_get_team_num() == 0)
      threads = omp_get_num_threads();
  }
  int bad = threads < 4;
  for (int r = 0; r < rows; r++)
    for (int j = 0, want = 0; j < threads; want += j++ + 2)
      bad += out[r][j] != want;
  std::printf("%s %d values wrong over %d threads, out[0][3] = %d, want 9\n", bad ? "FAIL" : "PASS", bad, threads,
              out[0][3]);
  return bad != 0;
}
