#include "harness/gateway/gateway.h"
