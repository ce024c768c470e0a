/* Turns text into UTF-8. Only a byte-order mark or the `encoding` setting says what it was. */
#include "stage/reader.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

struct decoder {
    struct reader reader;
    iconv_t conversion;
    char in[1 << 14];
    size_t in_size;
    char out[(4 << 14) + 1]; /* no byte grows to more than four */
    size_t out_start, out_end;
};

static bool decode_more(struct decoder *decoder, bool *ended, struct error *err)
{
    size_t room = sizeof decoder->in - decoder->in_size;
    ssize_t got = room ? reader_read(decoder->reader.input, decoder->in + decoder->in_size, room, err) : 1;
    if (got < 0)
        return false;
    decoder->in_size += room ? (size_t)got : 0;
    char *in = decoder->in;
    char *out = decoder->out;
    size_t out_room = sizeof decoder->out - 1;
    if (iconv(decoder->conversion, &in, &decoder->in_size, &out, &out_room) == (size_t)-1 &&
        (errno == EILSEQ || (errno == EINVAL && got == 0))) {
        *out++ = '\xFF'; /* the parser finds it, and knows the line */
        in += decoder->in_size;
        decoder->in_size = 0;
    }
    memmove(decoder->in, in, decoder->in_size);
    decoder->out_start = 0;
    decoder->out_end = (size_t)(out - decoder->out);
    *ended = got == 0;
    return true;
}

static ssize_t pull_decoded(struct reader *self, void *buffer, size_t size, struct error *err)
{
    struct decoder *decoder = (struct decoder *)self;
    for (bool ended = false; decoder->out_start == decoder->out_end && !ended;)
        if (!decode_more(decoder, &ended, err))
            return -1;
    size = MIN(size, decoder->out_end - decoder->out_start);
    memcpy(buffer, decoder->out + decoder->out_start, size);
    decoder->out_start += size;
    return (ssize_t)size;
}

static void release_decoder(struct reader *self)
{
    iconv_close(((struct decoder *)self)->conversion);
}

struct reader *reader_open_text(struct reader *input, const char *encoding, struct error *err)
{
    char mark[3];
    if (reader_starts_with(input, "\xEF\xBB\xBF", sizeof mark)) {
        reader_read(input, mark, sizeof mark, err);
        return input;
    }
    if (reader_starts_with(input, "\xFF\xFE", 2) || reader_starts_with(input, "\xFE\xFF", 2))
        encoding = reader_starts_with(input, "\xFF\xFE\0\0", 4) ? "UTF-32" : "UTF-16";
    if (!encoding || g_ascii_strcasecmp(encoding, "utf-8") == 0)
        return input;
    iconv_t conversion = iconv_open("UTF-8", encoding);
    if ((intptr_t)conversion == -1) {
        error_from_errno(err, "cannot convert from the encoding %s", encoding);
        reader_close(input);
        return NULL;
    }
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->reader = (struct reader){.pull = pull_decoded, .release = release_decoder, .input = input};
    decoder->conversion = conversion;
    return &decoder->reader;
}
