/* Sends one drop's segments over several connections at once, into a scratch table that they share. */
#pragma once

#include "loader/scratch.h"

struct streams;

/* Takes over `first`, which has begun its copy, as the first of `count` streams. */
struct streams *streams_open(struct copier *first, size_t count, struct error *err);
/* Queues a copy of the segment, waiting while every stream is busy. */
bool streams_send(struct streams *streams, struct segment segment, struct error *err);
/* Ends every copy, and frees the streams. */
bool streams_finish(struct streams *streams, struct error *err);
