/* The kernels for x86-64 processors with AVX2. */
#include "stage/vector.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define BYTES(value) _mm256_set1_epi8((char)(value))
#define UNITS(value) _mm256_set1_epi16((short)(value))

/* For each set of eight 16-bit lanes, the shuffle that packs them at the front. */
static unsigned char pack_lanes[256][16] __attribute__((aligned(16)));

AVX2 ALWAYS_INLINE __m256i load(const char *bytes)
{
    return _mm256_loadu_si256((const __m256i *)bytes);
}

AVX2 ALWAYS_INLINE uint64_t equal_mask(__m256i low, __m256i high, char wanted)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, BYTES(wanted))) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, BYTES(wanted))) << 32;
}

AVX2 static void mask_blocks(const char *bytes, size_t blocks, char quote, char delimiter, struct block_masks *out)
{
    for (; blocks; blocks--, bytes += VECTOR_BLOCK) {
        __m256i low = load(bytes);
        __m256i high = load(bytes + 32);
        *out++ = (struct block_masks){equal_mask(low, high, quote), equal_mask(low, high, delimiter),
                                      equal_mask(low, high, '\n'), equal_mask(low, high, '\r')};
    }
}

AVX2 ALWAYS_INLINE __m256i at_least(__m256i bytes, int lowest)
{
    return _mm256_cmpeq_epi8(_mm256_max_epu8(bytes, BYTES(lowest)), bytes);
}

AVX2 ALWAYS_INLINE __m256i equals(__m256i bytes, int wanted)
{
    return _mm256_cmpeq_epi8(bytes, BYTES(wanted));
}

/* Non-zero lanes mark bytes that cannot follow the three before them. */
AVX2 ALWAYS_INLINE __m256i utf8_faults(const char *bytes)
{
    __m256i now = load(bytes);
    __m256i before = load(bytes - 1);
    __m256i must_continue = at_least(before, 0xC0) | at_least(load(bytes - 2), 0xE0) | at_least(load(bytes - 3), 0xF0);
    __m256i from_a0 = at_least(now, 0xA0);
    __m256i from_90 = at_least(now, 0x90);
    __m256i overlong =
        equals(now & BYTES(0xFE), 0xC0) | (equals(before, 0xE0) & ~from_a0) | (equals(before, 0xF0) & ~from_90);
    __m256i no_character = at_least(now, 0xF5) | (equals(before, 0xED) & from_a0) | (equals(before, 0xF4) & from_90);
    return (must_continue ^ equals(now & BYTES(0xC0), 0x80)) | overlong | no_character;
}

/* The same at either end of the input, where the neighbours count as zeros. */
AVX2 static __m256i utf8_edge_faults(const char *bytes, size_t size, size_t at)
{
    char window[3 + 32] = {0};
    size_t behind = at ? 3 : 0;
    memcpy(window + 3 - behind, bytes + at - behind, behind + (size - at < 32 ? size - at : 32));
    return utf8_faults(window + 3);
}

AVX2 static bool utf8_valid(const char *bytes, size_t size)
{
    __m256i faults = utf8_edge_faults(bytes, size, 0);
    size_t at = 32;
    for (; at + 32 <= size; at += 32)
        faults |= utf8_faults(bytes + at);
    if (at <= size)
        faults |= utf8_edge_faults(bytes, size, at);
    return _mm256_testz_si256(faults, faults);
}

AVX2 ALWAYS_INLINE __m256i widen(const char *bytes)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

/* The code unit that would start at each of 16 bytes. A four-byte character's second byte gives its low surrogate. */
AVX2 ALWAYS_INLINE __m256i decode_lanes(const char *bytes)
{
    __m256i lead = widen(bytes);
    __m256i two = _mm256_slli_epi16(lead, 6) | (widen(bytes + 1) & UNITS(0x3F));
    __m256i three = _mm256_slli_epi16(two, 6) | (widen(bytes + 2) & UNITS(0x3F));
    __m256i high = _mm256_add_epi16(_mm256_srli_epi16(three, 4), UNITS(0xD7C0));
    __m256i low = (three & UNITS(0x3FF)) | UNITS(0xDC00);
    __m256i units = _mm256_blendv_epi8(lead, low, _mm256_cmpgt_epi16(lead, UNITS(0x7F)));
    units = _mm256_blendv_epi8(units, two & UNITS(0x7FF), _mm256_cmpgt_epi16(lead, UNITS(0xBF)));
    units = _mm256_blendv_epi8(units, three, _mm256_cmpgt_epi16(lead, UNITS(0xDF)));
    return _mm256_blendv_epi8(units, high, _mm256_cmpgt_epi16(lead, UNITS(0xEF)));
}

AVX2 ALWAYS_INLINE unsigned char *put_lanes(unsigned char *out, __m128i units, unsigned kept)
{
    _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(units, _mm_load_si128((const __m128i *)pack_lanes[kept])));
    return out + 2 * (size_t)__builtin_popcount(kept);
}

AVX2 static unsigned char *utf8_to_utf16(const char *bytes, size_t size, unsigned char *out)
{
    ptrdiff_t left = (ptrdiff_t)size;
    while (!_bzhi_u32((unsigned)_mm256_movemask_epi8(load(bytes)), (unsigned)(left < 32 ? left : 32))) {
        _mm256_storeu_si256((__m256i *)out, widen(bytes));
        _mm256_storeu_si256((__m256i *)(out + 32), widen(bytes + 16));
        if (left <= 32)
            return out + 2 * left;
        bytes += 32;
        out += 64;
        left -= 32;
    }
    for (unsigned second_of_four = 0; left > 0; bytes += 16, left -= 16) {
        __m128i now = _mm_loadu_si128((const __m128i *)bytes);
        unsigned starts = (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(now, _mm_set1_epi8((char)0xBF)));
        unsigned fours = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_max_epu8(now, _mm_set1_epi8((char)0xF0)), now));
        second_of_four = second_of_four >> 16 | fours << 1;
        unsigned kept = _bzhi_u32(starts | second_of_four, (unsigned)(left < 16 ? left : 16));
        __m256i units = decode_lanes(bytes);
        out = put_lanes(out, _mm256_castsi256_si128(units), kept & 0xFF);
        out = put_lanes(out, _mm256_extracti128_si256(units, 1), kept >> 8);
    }
    return out;
}

AVX2 static const char *json_string_stop(const char *bytes)
{
    for (;; bytes += 32) {
        __m256i now = load(bytes);
        unsigned stops = (unsigned)_mm256_movemask_epi8(equals(now, '"') | equals(now, '\\') | ~at_least(now, ' '));
        if (stops)
            return bytes + __builtin_ctz(stops);
    }
}

__attribute__((constructor)) static void choose_kernels(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return;
    for (int kept = 0; kept < 256; kept++)
        for (int byte = 0, next = 0; byte < 16; byte++)
            if (kept >> byte / 2 & 1)
                pack_lanes[kept][next++] = (unsigned char)byte;
    vector = (struct vector_kernels){mask_blocks, utf8_valid, utf8_to_utf16, json_string_stop};
}

#endif
