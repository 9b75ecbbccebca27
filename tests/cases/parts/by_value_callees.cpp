#include "by_value_callees.h"
