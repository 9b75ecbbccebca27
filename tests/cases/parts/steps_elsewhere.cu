#include "steps_elsewhere.h"
