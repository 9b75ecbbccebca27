// What a team needs apart from reductions and scans: barriers, loop schedules, tasks, and homes for its variables.

#include "team.h"
#include "dispatch.h"
#include "fork.h"
#include "handover.h"
#include "schedule.h"
#include "tasks.h"
