#pragma once

#include "sandboxes/warden/owners.h"

/* 127.128.0.0/9: loopback addresses, so harmless wherever they are used, that lead nowhere in a sandbox. */
enum { DEAD_END_FIRST = 0x7f800000, DEAD_END_PREFIX = 9 };
#define DEAD_END_MASK 0xff800000U

/* Brings up the loopback device of a new network namespace, and routes every other address to it. */
int routes_lay_out(struct owners owners, struct error *err);
