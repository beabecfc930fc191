#include "script/prompt.h"

#include "base/private_file.h"
#include "cli/completion.h"
#include "cli/fallback_terminfo.h"
#include "commands/completion.h"
#include "script/step.h"

#include <histedit.h>
#include <locale.h>
#include <termcap.h>
#include <unistd.h>

enum { REMEMBERED_LINES = 1000, MOST_LISTED = 200 };

struct Prompt {
    Inspector *inspector;
    EditLine *editor;
    History *history;
    char *history_path;
};

static const char *prompt_text(EditLine *editor G_GNUC_UNUSED) {
    return "oopscope> ";
}

static void candidates_list(EditLine *editor, const GPtrArray *words, size_t shared_part) {
    int screen = 0;
    el_get(editor, EL_GETTC, "co", &screen, NULL);
    guint count = MIN(words->len, MOST_LISTED);
    int width = 0;
    for (guint i = 0; i < count; i++)
        width = MAX(width, (int)(strlen(words->pdata[i]) - shared_part) + 2);
    guint columns = MAX((screen - 1) / MAX(width, 1), 1);
    for (guint i = 0; i < count; i++)
        printf("%s%-*s", i % columns ? "" : "\n", width, (char *)words->pdata[i] + shared_part);
    if (count < words->len)
        printf("\n... and %u more", words->len - count);
    putchar('\n');
}

static unsigned char word_complete(EditLine *editor, int key G_GNUC_UNUSED) {
    Prompt *prompt = NULL;
    el_get(editor, EL_CLIENTDATA, &prompt);
    const LineInfo *info = el_line(editor);
    g_autofree char *line = g_strndup(info->buffer, info->cursor - info->buffer);
    size_t start = 0;
    g_autoptr(GPtrArray) words = completions_find(prompt->inspector, line, &start);
    const char *typed = line + start;
    for (const char *const *word = step_words; start == 0 && *word; word++)
        if (g_str_has_prefix(*word, typed))
            g_ptr_array_add(words, g_strdup(*word));
    if (words->len == 0)
        return CC_ERROR;

    g_autofree char *added = completion_addition(words, typed);
    if (*added || words->len == 1)
        return el_insertstr(editor, added) == 0 ? CC_REFRESH : CC_NORM;
    const char *last_part = strrchr(typed, '/') ?: strrchr(typed, '.');
    candidates_list(editor, words, last_part ? last_part + 1 - typed : 0);
    return CC_REDISPLAY;
}

static void keys_bind(EditLine *editor) {
    static const char *const keys[][2] = {
        {"^I", "complete"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1~", "ed-move-to-beg"},
        {"\\e[4~", "ed-move-to-end"},
        {"\\e[1;5C", "em-next-word"},
        {"\\e[1;5D", "ed-prev-word"},
    };
    el_set(editor, EL_EDITOR, "emacs");
    el_wset(editor, EL_ADDFN, L"complete", L"Complete the word", word_complete); // el_set would leak both strings
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        el_set(editor, EL_BIND, keys[i][0], keys[i][1], NULL);
    el_source(editor, NULL);
}

// NULL without a home directory, as in many containers.
static char *history_path_make(void) {
    if (!g_getenv("HOME") && !g_getenv("XDG_DATA_HOME"))
        return NULL;
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "oopscope", NULL);
    g_mkdir_with_parents(folder, 0700);
    return g_build_filename(folder, "history", NULL);
}

Prompt *prompt_open(Inspector *inspector) {
    setlocale(LC_CTYPE, "");
    if (g_getenv("TERM") && tgetent(NULL, g_getenv("TERM")) != 1) {
        g_setenv("TERMINFO", FALLBACK_TERMINFO, TRUE);
        g_setenv("TERM", "oopscope", TRUE);
    }
    Prompt *prompt = g_new(Prompt, 1);
    *prompt = (Prompt){inspector, el_init("oopscope", stdin, stdout, stderr), history_init(), history_path_make()};
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, REMEMBERED_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    if (prompt->history_path)
        history(prompt->history, &event, H_LOAD, prompt->history_path);
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_PROMPT, prompt_text);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_set(prompt->editor, EL_SIGNAL, 1);
    keys_bind(prompt->editor);
    return prompt;
}

void prompt_close(Prompt *prompt) {
    el_end(prompt->editor);
    history_end(prompt->history);
    g_free(prompt->history_path);
    g_free(prompt);
}

// On a full disk the older history stays.
static void history_save(const Prompt *prompt) {
    g_autoptr(PrivateFile) file = private_file_redirect(prompt->history_path, false, NULL);
    FILE *stream = file ? fdopen(dup(file->descriptor), "w") : NULL;
    HistEvent event;
    bool saved = stream && history(prompt->history, &event, H_SAVE_FP, stream) >= 0 && !ferror(stream);
    if (stream && fclose(stream) == 0 && saved)
        private_file_publish(file, NULL);
}

// A line that starts with a space is not remembered, for a search pattern that is a secret.
const char *prompt_read(Prompt *prompt) {
    int length = 0;
    prompt->inspector->progress.cancelled = false;
    const char *line = el_gets(prompt->editor, &length);
    if (!line) {
        putchar('\n');
        return prompt->inspector->progress.cancelled ? "" : NULL;
    }
    prompt->inspector->progress.cancelled = false;
    if (!g_ascii_isspace(*line)) {
        g_autofree char *entry = g_strchomp(g_strdup(line));
        HistEvent event;
        history(prompt->history, &event, H_ENTER, entry);
        if (prompt->history_path)
            history_save(prompt);
    }
    return line;
}
