/* Times are microseconds since 1970, in UTC. */
#pragma once

#include <stdint.h>

/* ISO 8601 to the millisecond, without a zone: 2027-01-02T03:04:05.678. The caller frees it. */
char *clock_format(int64_t time_us);
/* Reads that form, or the same with a space for the T. Gives 0 for NULL or anything else. */
int64_t clock_parse(const char *text);
/* A rough length of time for people: "45s", "3h 10m". The caller frees it. */
char *clock_format_span(int64_t span_us);
/* The pause before try number `attempt`, from 0: it doubles up to a minute, with jitter. */
int64_t clock_backoff_us(int attempt);
