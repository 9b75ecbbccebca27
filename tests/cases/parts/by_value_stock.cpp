#include "by_value_stock.h"
