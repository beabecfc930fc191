#include "render/render.h"
#include "base/text.h"
#include "suite.h"

static const Column columns[] = {{.key = "name"}, {.key = "count"}, {0}};

static char *rendered(const Document *result, Format format) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    ck_assert(document_render(result, format, false, file, NULL));
    fclose(file);
    return text;
}

START_TEST(csv_holds_no_formula) {
    const char *const names[] = {"=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t=1", "a;=1", "say \"a,b\"", "line\n=1", ""};
    g_autoptr(Document) result = document_new("test", columns);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        document_add(result, cell_static(names[i]), cell_integer(-1));
    g_autofree char *csv = rendered(result, FORMAT_CSV);
    ck_assert_str_eq(csv, "name,count\n'=1+1,-1\n'+1,-1\n'-1,-1\n'@SUM(A1),-1\n'  =1,-1\n\\t=1,-1\n\"a;=1\",-1\n"
                          "\"say \"\"a,b\"\"\",-1\nline\\n=1,-1\n\"\",-1\n");
}
END_TEST

START_TEST(tables_align_wide_characters_and_escapes) {
    g_autoptr(Document) result = document_new("test", columns);
    document_add(result, cell_static("日本語"), cell_integer(INT64_MIN));
    document_add(result, cell_static("\033\033"), cell_integer(5));
    document_add(result, cell_static("last"));
    g_autofree char *text = rendered(result, FORMAT_TEXT);
    ck_assert_str_eq(text, "NAME                     COUNT\n"
                           "日本語    -9223372036854775808\n"
                           "\\x1b\\x1b                     5\n"
                           "last\n");
}
END_TEST

START_TEST(any_java_string_survives_json_and_no_format_has_controls) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 500; round++) {
        uint16_t units[20];
        for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
            units[i] = g_rand_int_range(random, 0, round % 2 ? 0xa0 : 0x10000);
        g_autoptr(GString) text = g_string_new(NULL);
        text_append_utf16(text, units, G_N_ELEMENTS(units));
        g_autoptr(Document) result = document_new("test", columns);
        document_add(result, cell_string(result, text));

        for (Format format = FORMAT_TEXT; format <= FORMAT_CSV; format++) {
            g_autofree char *output = rendered(result, format);
            ck_assert(g_utf8_validate(output, -1, NULL));
            for (const char *at = output; *at; at = g_utf8_next_char(at))
                ck_assert(*at == '\n' || !g_unichar_iscntrl(g_utf8_get_char(at)));
        }
        g_autofree char *line = rendered(result, FORMAT_JSON_LINES);
        json_auto_t *row = json_loads(line, JSON_ALLOW_NUL, NULL);
        json_auto_t *expected = json_stringn(text->str, text->len);
        ck_assert(json_equal(json_object_get(row, "name"), expected));
    }
}
END_TEST

START_TEST(sorting_is_by_each_key_in_turn_with_nulls_last) {
    g_autoptr(Document) result = document_new("test", columns);
    document_add(result, cell_static("none"));
    document_add(result, cell_static("b"), cell_integer(2));
    document_add(result, cell_static("c"), cell_integer(10));
    document_add(result, cell_static("a"), cell_integer(2));
    ck_assert(document_sort(result, "count,name", false, NULL));
    g_autofree char *largest_first = rendered(result, FORMAT_CSV);
    ck_assert_str_eq(largest_first, "name,count\nc,10\na,2\nb,2\nnone,\n");
    ck_assert(document_sort(result, "count", true, NULL));
    document_limit(result, 3);
    g_autofree char *smallest_first = rendered(result, FORMAT_CSV);
    ck_assert_str_eq(smallest_first, "name,count\na,2\nb,2\nc,10\n");
}
END_TEST

// Equal names lie at many addresses, and the list is long enough for several rounds of workers.
START_TEST(a_long_list_is_sorted_stably_and_written_in_order) {
    enum { ROWS = 70 * 1000, NAMES = 50 };
    g_autoptr(Document) result = document_new("test", columns);
    for (int i = 0; i < ROWS; i++)
        document_add(result, i % NAMES ? cell_printf(result, "n%02d", i % NAMES) : cell_static("n00"), cell_integer(i));
    ck_assert(document_sort(result, "name", false, NULL));
    GString *expected[] = {g_string_new("NAME  COUNT\n"), NULL, g_string_new(NULL), g_string_new("name,count\n")};
    for (int name = 0; name < NAMES; name++) {
        for (int i = name; i < ROWS; i += NAMES) {
            g_string_append_printf(expected[FORMAT_TEXT], "n%02d   %5d\n", name, i);
            g_string_append_printf(expected[FORMAT_JSON_LINES], "{\"name\":\"n%02d\",\"count\":%d}\n", name, i);
            g_string_append_printf(expected[FORMAT_CSV], "n%02d,%d\n", name, i);
        }
    }
    for (Format format = FORMAT_TEXT; format <= FORMAT_CSV; format++) {
        g_autofree char *output = rendered(result, format);
        json_auto_t *whole = json_loads(output, 0, NULL);
        g_autoptr(GString) wanted = expected[format];
        ck_assert(wanted ? g_str_equal(output, wanted->str) : json_array_size(json_object_get(whole, "rows")) == ROWS);
    }
}
END_TEST

START_TEST(symbols_are_modified_utf8) {
    const uint8_t symbol[] = {'a', 0xc0, 0x80, 0xed, 0xa0, 0xbd, 0xed, 0xb8, 0x80, 0xff};
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_modified_utf8(text, symbol, sizeof symbol);
    const char expected[] = "a\0😀\uFFFD";
    ck_assert(text->len == sizeof expected - 1 && memcmp(text->str, expected, text->len) == 0);
}
END_TEST

Suite *suite_make(void) {
    return suite_of("render", (const TTest *[]){csv_holds_no_formula, tables_align_wide_characters_and_escapes,
                                                any_java_string_survives_json_and_no_format_has_controls,
                                                sorting_is_by_each_key_in_turn_with_nulls_last,
                                                a_long_list_is_sorted_stably_and_written_in_order,
                                                symbols_are_modified_utf8, NULL});
}
