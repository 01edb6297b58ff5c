/* System calls that the filter traps. None of them is ever allowed, so each is recorded and answered with an error. */
#pragma once

#include "sandboxes/warden/poller.h"
#include "sandboxes/warden/record.h"

struct call_sensor {
    struct record *record;
    int listener;
    bool proven; /* a call has come through */
};

void call_sensor_prepare(struct call_sensor *sensor, struct poller *poller);
/* Awaits the call that the cell's init makes as a self-test. */
int call_sensor_start(struct call_sensor *sensor, struct record *record, int listener, struct error *err);
