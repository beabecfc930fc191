#include "analysis/strings/text_pattern.h"

#include "suite.h"

#include <string.h>

static bool matches(const char *typed, const char *text) {
    g_autoptr(TextPattern) pattern = text_pattern_new(typed, false, false, NULL);
    return text_pattern_matches(pattern, text, strlen(text));
}

START_TEST(a_text_without_a_star_is_found_anywhere_as_it_is) {
    ck_assert(matches("b?c", "ab?cd") && !matches("b?c", "abxcd") && !matches("a.c", "abc"));
    ck_assert(matches(NULL, "") && matches("", "any"));
}
END_TEST

START_TEST(a_glob_spans_lines_and_nuls) {
    g_autoptr(TextPattern) pattern = text_pattern_new("(a*?z", false, true, NULL);
    ck_assert(text_pattern_matches(pattern, "(A\n\0Z", 5));
    ck_assert(!text_pattern_matches(pattern, "(az\n", 4));
}
END_TEST

static char *word_make(GRand *random, const char *letters) {
    char *word = g_strnfill(g_rand_int_range(random, 0, 7), ' ');
    for (char *letter = word; *letter; letter++)
        *letter = letters[g_rand_int_range(random, 0, (int)strlen(letters))];
    return word;
}

START_TEST(globs_match_as_glibs_do) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *glob = word_make(random, "ab?*");
        g_autofree char *text = word_make(random, "ab");
        if (strchr(glob, '*'))
            ck_assert_msg(matches(glob, text) == g_pattern_match_simple(glob, text), "'%s' on '%s'", glob, text);
    }
}
END_TEST

START_TEST(many_stars_do_not_backtrack) {
    g_autofree char *text = g_strnfill(100000, 'a');
    ck_assert(!matches("*a*a*a*a*a*a*a*b", text) && matches("*a*a*a*a*a*a*a*", text));
}
END_TEST

START_TEST(a_bad_pattern_is_a_usage_error) {
    const char *const bad[] = {"(", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert(!text_pattern_new(bad[i], true, false, &error) && error_is(error, ERROR_USAGE));
    }
}
END_TEST

Suite *suite_make(void) {
    return suite_of("text_pattern",
                    (const TTest *[]){a_text_without_a_star_is_found_anywhere_as_it_is, a_glob_spans_lines_and_nuls,
                                      globs_match_as_glibs_do, many_stars_do_not_backtrack,
                                      a_bad_pattern_is_a_usage_error, NULL});
}
