// Fails the build for a release whose OpenMP runtime uses other numbers than contract/constants.def.

#include "../contract/contract.h"

#include "llvm/Frontend/OpenMP/OMPConstants.h"

using namespace contract;
using namespace llvm::omp;

static_assert(MAP_TO == i64(OpenMPOffloadMappingFlags::OMP_MAP_TO));
static_assert(MAP_FROM == i64(OpenMPOffloadMappingFlags::OMP_MAP_FROM));
static_assert(MAP_ALWAYS == i64(OpenMPOffloadMappingFlags::OMP_MAP_ALWAYS));
static_assert(MAP_POINTER_AND_OBJECT == i64(OpenMPOffloadMappingFlags::OMP_MAP_PTR_AND_OBJ));
static_assert(MAP_PARAMETER == i64(OpenMPOffloadMappingFlags::OMP_MAP_TARGET_PARAM));
static_assert(MAP_RETURN == i64(OpenMPOffloadMappingFlags::OMP_MAP_RETURN_PARAM));
static_assert(MAP_PRIVATE == i64(OpenMPOffloadMappingFlags::OMP_MAP_PRIVATE));
static_assert(MAP_PARENT_SHIFT == __builtin_ctzll(i64(OpenMPOffloadMappingFlags::OMP_MAP_MEMBER_OF)));
static_assert(MAP_LITERAL == i64(OpenMPOffloadMappingFlags::OMP_MAP_LITERAL));
static_assert(MAP_IMPLICIT == i64(OpenMPOffloadMappingFlags::OMP_MAP_IMPLICIT));
static_assert(MAP_CLOSE == i64(OpenMPOffloadMappingFlags::OMP_MAP_CLOSE));
static_assert(MAP_PRESENT == i64(OpenMPOffloadMappingFlags::OMP_MAP_PRESENT));
// Old releases keep these two out of the header.
#ifdef OMP_KERNEL_ARG_VERSION
static_assert(DEFAULT_DEVICE == OMP_DEVICEID_UNDEF);
static_assert(OLDEST_KERNEL_ARGS <= OMP_KERNEL_ARG_VERSION && OMP_KERNEL_ARG_VERSION <= NEWEST_KERNEL_ARGS);
#endif

static_assert(SCHEDULE_STATIC_CHUNKED == i64(OMPScheduleType::UnorderedStaticChunked));
static_assert(SCHEDULE_STATIC == i64(OMPScheduleType::UnorderedStatic));
static_assert(SCHEDULE_DYNAMIC == i64(OMPScheduleType::UnorderedDynamicChunked));
static_assert(SCHEDULE_GUIDED == i64(OMPScheduleType::UnorderedGuidedChunked));
static_assert(SCHEDULE_RUNTIME == i64(OMPScheduleType::UnorderedRuntime));
static_assert(SCHEDULE_AUTO == i64(OMPScheduleType::UnorderedAuto));
static_assert(SCHEDULE_SIMD_CHUNKED == i64(OMPScheduleType::UnorderedStaticBalancedChunked));
static_assert(SCHEDULE_FIRST_ORDERED == i64(OMPScheduleType::OrderedStaticChunked));
static_assert(SCHEDULE_LAST_ORDERED == i64(OMPScheduleType::OrderedAuto));
static_assert(SCHEDULE_DISTRIBUTE_CHUNKED == i64(OMPScheduleType::OrderedDistributeChunked));
static_assert(SCHEDULE_DISTRIBUTE == i64(OMPScheduleType::OrderedDistribute));
static_assert(SCHEDULE_MODIFIERS == i64(OMPScheduleType::MonotonicityMask));
static_assert(MODE_GENERIC == i64(OMP_TGT_EXEC_MODE_GENERIC));
static_assert(MODE_SPMD == i64(OMP_TGT_EXEC_MODE_SPMD));
