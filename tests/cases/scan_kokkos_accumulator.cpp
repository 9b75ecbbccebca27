// The stand-in for Kokkos' team_scan stub, with several types, ragged teams and the global accumulator.
#include <algorithm>
#include <cstdio>
#include <omp.h>

namespace Kokkos::Impl {
struct OpenMPTargetExecTeamMember {
  template <class T> T team_scan(const T &, T *const) const { return T(); }
};
} // namespace Kokkos::Impl

template <class T> int check(const char *name, int threads) {
  constexpr int teams = 3;
  T plain[teams][1000], based[teams][1000];
  // The GPU updates a narrow number through the whole word around it.
  T word[4] = {2}, &accumulator = word[0];
  const auto input = [](int rank) { return T(rank % 3 + (rank < 4)); };
#pragma omp target teams num_teams(teams) thread_limit(threads) map(from : plain, based) map(word)
#pragma omp parallel num_threads(threads)
  {
    const Kokkos::Impl::OpenMPTargetExecTeamMember team;
    const int rank = omp_get_thread_num();
    plain[omp_get_team_num()][rank] = team.team_scan<T>(input(rank), nullptr);
    based[omp_get_team_num()][rank] = team.team_scan<T>(input(rank), &word[0]);
  }

  // Teams reach the accumulator in any order, and each gets a range of its own.
  int bad = 0;
  T total = 0, starts[teams];
  for (int team = 0; team < teams; team++) {
    total = 0, starts[team] = based[team][0];
    for (int rank = 0; rank < threads; total += input(rank++))
      bad += plain[team][rank] != total || based[team][rank] != starts[team] + total;
  }
  std::sort(starts, starts + teams);
  for (int team = 0; team < teams; team++)
    bad += starts[team] != 2 + team * total;
  bad += accumulator != 2 + teams * total;
  if (bad)
    std::printf("%s, %d threads: %d values wrong\n", name, threads, bad);
  return bad;
}

int main() {
  int bad = check<unsigned char>("unsigned char", 40) + check<short>("short", 64) + check<float>("float", 7);
  for (int threads : {1, 33, 1000})
    bad += check<int>("int", threads) + check<long>("long", threads) + check<double>("double", threads);
  std::printf("%s\n", bad ? "FAIL" : "PASS");
  return bad != 0;
}
