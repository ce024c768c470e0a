/* zstd, gzip, bzip2 and xz, known by content. Every frame is read and its checksum verified. */
#pragma once

#include "stage/reader.h"

/* Whether the peeked bytes of `input` begin a compressed stream. */
bool decompress_recognises(const struct reader *input);
/* Takes over a stream that is recognised. One that ends early gives ERROR_INCOMPLETE. */
struct reader *decompress_open(struct reader *input);
