/* zip and tar. Members are only ever streamed, so their names never reach the file system. */
#pragma once

#include "stage/reader.h"

struct container;

/* Whether the peeked bytes of `input` begin an archive. */
bool container_recognises(const struct reader *input);
/* Takes over `input`. `seekable` is a borrowed descriptor with the same bytes, or -1. */
struct container *container_open(struct reader *input, int seekable, struct error *err);
/* Gives the next data file: a reader that the caller closes before calling again, or NULL at the end.
 * The names of other files, which are passed over, are added to `passed_over`. */
bool container_next(struct container *container, struct reader **member, const char **name, GString *passed_over,
                    struct error *err);
void container_close(struct container *container);
