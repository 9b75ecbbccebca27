// team_scan is supplied only if its name, signature and body are those of Kokkos' stub.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -Xclang -disable-llvm-passes %s > %t.ll
// DEFINE: %{scan} = %opt -passes=warpfold-scan -pass-remarks=warpfold -pass-remarks-missed=warpfold -S
// RUN: %{scan} %t.ll -o %t.once.ll 2>&1 | grep -v WF5 | FileCheck %s --implicit-check-not=WF
// RUN: grep -c 'call void @__warpfold_scan_ranks' %t.once.ll | grep -x 2
// RUN: %{scan} %t.once.ll -o %t.twice.ll 2>&1 | not grep WF303
// RUN: grep -c 'call void @__warpfold_scan_ranks' %t.twice.ll | grep -x 2
// RUN: %{scan} -warpfold-kokkos-team-scan=false %t.ll 2>&1 | not grep -E 'WF3|__warpfold_scan'
// RUN: not %omp_ir %wf -O0 -DREFUSED %s 2>&1 | FileCheck %s --check-prefix=REFUSED

// CHECK-DAG: team_scan<unsigned long> is a stub in Kokkos that returns zero; supplied the prefix sum that Kokkos documents [WF303]
// CHECK-DAG: team_scan<double> is a stub {{.*}} [WF303]
// CHECK-DAG: team_scan<int> left as it is: its body is not the stub that only returns zero [WF353]
// CHECK-DAG: team_scan<short> left as it is: its body is not the stub that only returns zero [WF353]
// REFUSED-DAG: error: {{.*}}team_scan<long> ignores its value{{.*}} its body is not the stub that only returns zero (in {{.*}}) [WF354]
// REFUSED-DAG: error: {{.*}}team_scan<Pair> ignores its value, so it gives no prefix sum, and none can be supplied: only integers {{.*}} (in {{.*}}) [WF354]

struct Pair {
  double a, b;
};

namespace Kokkos::Impl {
struct OpenMPTargetExecTeamMember {
  template <class T>
  T team_scan(const T &, T *const) const { return T(); }
  template <class T>
  T team_scan(const T &) const { return T(); }
};
template <>
inline int OpenMPTargetExecTeamMember::team_scan(const int &value, int *) const { return value; }
template <>
inline long OpenMPTargetExecTeamMember::team_scan(const long &, long *) const { return -1; }
template <>
inline short OpenMPTargetExecTeamMember::team_scan(const short &value, short *total) const {
  *total += value;
  return 0;
}
struct OtherTeamMember {
  template <class T>
  T team_scan(const T &, T *const) const { return T(); }
};
} // namespace Kokkos::Impl

void use() {
#pragma omp target parallel
  {
    const Kokkos::Impl::OpenMPTargetExecTeamMember team;
    short total = 0;
    team.team_scan<unsigned long>(1, nullptr), team.team_scan<double>(1, nullptr);
    team.team_scan<int>(1, nullptr), team.team_scan<short>(1, &total), team.team_scan<float>(1);
#ifdef REFUSED
    team.team_scan<long>(1, nullptr), team.team_scan<Pair>({}, nullptr);
#endif
    Kokkos::Impl::OtherTeamMember().team_scan<int>(1, nullptr);
  }
}
