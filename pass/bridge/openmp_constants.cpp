// Fails the build for a release whose OpenMP runtime uses other numbers than contract/constants.def.

#include "../contract/contract.h"

#include "llvm/Frontend/OpenMP/OMPConstants.h"

using namespace contract;
using namespace llvm::omp;

static_assert(SCHEDULE_STATIC_CHUNKED == i64(OMPScheduleType::UnorderedStaticChunked));
static_assert(SCHEDULE_STATIC == i64(OMPScheduleType::UnorderedStatic));
static_assert(SCHEDULE_DYNAMIC == i64(OMPScheduleType::UnorderedDynamicChunked));
static_assert(SCHEDULE_GUIDED == i64(OMPScheduleType::UnorderedGuidedChunked));
static_assert(SCHEDULE_AUTO == i64(OMPScheduleType::UnorderedAuto));
static_assert(SCHEDULE_DISTRIBUTE_CHUNKED == i64(OMPScheduleType::OrderedDistributeChunked));
static_assert(SCHEDULE_DISTRIBUTE == i64(OMPScheduleType::OrderedDistribute));
static_assert(SCHEDULE_MODIFIERS == i64(OMPScheduleType::MonotonicityMask));
static_assert(MODE_GENERIC == i64(OMP_TGT_EXEC_MODE_GENERIC));
static_assert(MODE_SPMD == i64(OMP_TGT_EXEC_MODE_SPMD));
