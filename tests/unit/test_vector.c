/* The vector kernels give the answers of their plain twins. */
#include "stage/vector.h"
#include "tests/unit/unit.h"

enum { CASES = 20000 };

static GString *random_text(GRand *random)
{
    static const gunichar CHARACTERS[] = {'a',  'z',   ',',   '"',    '\\',   '\n',   '\r',    0,       0x7F,
                                          0x80, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF};
    GString *text = g_string_new(NULL);
    int rarity = g_rand_int_range(random, 1, 40);
    for (int count = g_rand_int_range(random, 0, 150); count > 0; count--)
        g_string_append_unichar(text, g_rand_int_range(random, 0, rarity) ? 'x' : PICK(random, CHARACTERS));
    return text;
}

static void transcoding_and_scanning_agree(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < CASES; i++) {
        g_autoptr(GString) text = random_text(random);
        g_autofree char *bytes = padded(text->str, text->len);
        unsigned char fast[2048];
        unsigned char plain[2048];
        size_t size = (size_t)(VECTOR_PLAIN.utf8_to_utf16(bytes, text->len, plain) - plain);
        assert_int_equal(vector.utf8_to_utf16(bytes, text->len, fast) - fast, size);
        assert_memory_equal(fast, plain, size);
        assert_ptr_equal(vector.json_string_stop(bytes), VECTOR_PLAIN.json_string_stop(bytes));

        struct block_masks masks[2][16];
        size_t blocks = text->len / VECTOR_BLOCK + 1;
        vector.mask_blocks(bytes, blocks, '"', ',', masks[0]);
        VECTOR_PLAIN.mask_blocks(bytes, blocks, '"', ',', masks[1]);
        assert_memory_equal(masks[0], masks[1], blocks * sizeof masks[0][0]);
    }
}

static void validation_agrees_on_damaged_text(void **state)
{
    (void)state;
    static const unsigned char EDGES[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1,
                                          0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int valid_count = 0;
    for (int i = 0; i < 5 * CASES; i++) {
        g_autoptr(GString) text = random_text(random);
        size_t at = (size_t)g_rand_int_range(random, 0, (int)text->len + 1);
        for (int count = g_rand_int_range(random, 0, 5); count > 0; count--)
            g_string_insert_c(text, (gssize)at, (char)PICK(random, EDGES));
        g_autofree char *bytes = g_memdup2(text->str, text->len + 1);
        bool valid = VECTOR_PLAIN.utf8_valid(bytes, text->len);
        assert_int_equal(vector.utf8_valid(bytes, text->len), valid);
        valid_count += valid;
    }
    assert_in_range(valid_count, CASES / 2, 4 * CASES);
}

static void the_plain_twin_writes_surrogate_pairs(void **state)
{
    (void)state;
    unsigned char out[16];
    assert_int_equal(VECTOR_PLAIN.utf8_to_utf16("é😀", 6, out) - out, 6);
    assert_memory_equal(out, "\xE9\x00\x3D\xD8\x00\xDE", 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(transcoding_and_scanning_agree),
                                       cmocka_unit_test(validation_agrees_on_damaged_text),
                                       cmocka_unit_test(the_plain_twin_writes_surrogate_pairs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
