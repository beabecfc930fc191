#include "commands/line.h"

#include "suite.h"

// The words with | between them, then the file; or the error.
static char *split(const char *text) {
    g_auto(Line) line = {0};
    g_autoptr(GError) error = NULL;
    if (!line_split(text, (char *[]){"one", "two words # > $1", NULL}, &line, &error))
        return g_strdup(error->message);
    g_autofree char *words = g_strjoinv("|", line.words);
    return g_strconcat(words, line.appends ? " appends " : line.output ? " writes " : "", line.output, NULL);
}

START_TEST(lines_are_split_around_the_names_of_java) {
    static const char *const cases[][2] = {
        {"  # nothing", ""},
        {"#1 nothing", ""},
        {"inspect Shop$Order#0.owner # a comment's quote", "inspect|Shop$Order#0.owner"},
        {"mem --thread #23", "mem|--thread|#23"},
        {"class Outer$1 Outer$$Lambda$2 $Proxy1 Café$1", "class|Outer$1|Outer$$Lambda$2|$Proxy1|Café$1"},
        {"a $1 $2 x.$1 Outer${1} $1$1 \"$1\" '$1' \\$1", "a|one|two words # > $1|x.one|Outerone|oneone|one|$1|$1"},
        {"code Shop <init> >out$1", "code|Shop|<init> writes outone"},
        {"heap >> 'a b' -n 1", "heap|-n|1 appends a b"},
        {"strings \\d+\\.\\w \"\\\"\" '' a\\ b '>'", "strings|\\d+\\.\\w|\"||a b|>"},
        {"\xef\xbb\xbfheap\r\x1a", "heap"},
        {"strings caf\xe9", "strings|caf\xe9"},
        {"a $3", "$3 has no value: 2 arguments were given"},
        {"a > b > c", "a command can write to only one file"},
        {"> b", "> must follow a command"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = split(cases[i][0]);
        ck_assert_str_eq(found, cases[i][1]);
    }
}
END_TEST

START_TEST(any_line_is_split_or_refused) {
    static const char alphabet[] = "a1 $#>\\'\"{}|\xc2\xa0\xef";
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 20000; round++) {
        g_autofree char *text = g_malloc0(round % 12 + 1);
        for (int i = 0; i < round % 12; i++)
            text[i] = alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];
        g_auto(Line) line = {0};
        g_autoptr(GError) error = NULL;
        bool done = line_split(text, (char *[]){"x", NULL}, &line, &error);
        if (done != (line.words != NULL) || done == error_is(error, ERROR_USAGE))
            ck_abort_msg("%s", text);
    }
}
END_TEST

Suite *suite_make(void) {
    return suite_of("line",
                    (const TTest *[]){lines_are_split_around_the_names_of_java, any_line_is_split_or_refused, NULL});
}
