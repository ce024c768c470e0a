/* The request to end, which SIGTERM and SIGINT make and every long loop heeds. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Safe in a signal handler. */
void stop_request(void);
bool stop_requested(void);
/* False, with ERROR_STOPPED, once the request is made. */
bool stop_check(struct error *err);
/* Sleeps, but not past a request. */
void stop_sleep(int64_t span_us);
