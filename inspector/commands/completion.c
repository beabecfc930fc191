#include "commands/completion.h"

#include "analysis/class_match.h"
#include "analysis/object_path.h"
#include "commands/clhsdb.h"
#include "model/loader.h"

typedef struct {
    const char *typed;
    GHashTable *found;
    bool wants_object;
} Completion;

// A word that would need quotes is not offered. That also keeps control characters away from the terminal.
static bool is_plain_word(const char *text) {
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (!g_unichar_isgraph(g_utf8_get_char(text)) || strchr("\"'\\", *text))
            return false;
    return true;
}

static void offer(Completion *completion, const char *beginning, const char *rest) {
    g_autofree char *word = g_strconcat(beginning, rest, NULL);
    if (g_str_has_prefix(word, completion->typed) && is_plain_word(word))
        g_hash_table_add(completion->found, g_steal_pointer(&word));
}

// Offers one package at a time, so that "java." offers a dozen words and not thousands.
static void class_offer(Completion *completion, const char *name) {
    if (!g_str_has_prefix(name, completion->typed))
        return;
    const char *dot = strchr(name + strlen(completion->typed), '.');
    g_autofree char *part = dot ? g_strndup(name, dot + 1 - name) : g_strdup(name);
    offer(completion, part, completion->wants_object && !dot ? "." : "");
}

static void fields_offer(Vm *vm, Completion *completion) {
    const char *dot = strrchr(completion->typed, '.');
    g_autofree char *holder_path = dot ? g_strndup(completion->typed, dot - completion->typed) : NULL;
    Oop holder;
    if (!dot || !object_resolve(vm, holder_path, &holder, NULL))
        return;
    const Klass *mirrored = holder.klass->kind == KLASS_MIRROR ? mirror_klass(vm, &holder) : NULL;
    g_autoptr(GPtrArray) fields =
        mirrored ? klass_static_fields(vm, mirrored) : klass_instance_fields(vm, holder.klass);
    g_autofree char *beginning = g_strconcat(holder_path, ".", NULL);
    for (guint i = 0; i < fields->len; i++)
        offer(completion, beginning, ((const Field *)fields->pdata[i])->name);
}

static bool names_offer(Vm *vm, void *data, GError **error G_GNUC_UNUSED) {
    Completion *completion = data;
    g_hash_table_remove_all(completion->found);
    if (completion->wants_object)
        fields_offer(vm, completion);
    g_autoptr(GPtrArray) klasses = klasses_loaded(vm);
    POINTERS_FOREACH (const Klass, klass, klasses) {
        if (klass->kind == KLASS_ARRAY && (completion->wants_object || !strchr(completion->typed, '[')))
            continue;
        class_offer(completion, klass->name);
        if (*completion->typed)
            class_offer(completion, class_simple_name(klass->name));
    }
    return true;
}

static void files_offer(Completion *completion) {
    const char *slash = strrchr(completion->typed, '/');
    g_autofree char *folder = g_strndup(completion->typed, slash ? slash + 1 - completion->typed : 0);
    g_autoptr(GDir) entries = g_dir_open(*folder ? folder : ".", 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_strconcat(folder, name, NULL);
        if (g_str_has_prefix(path, completion->typed))
            offer(completion, path, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "");
    }
}

static void commands_offer(Completion *completion) {
    for (const ClhsdbAlias *alias = clhsdb_aliases; *completion->typed && alias->name; alias++)
        offer(completion, alias->name, "");
    for (const CommandGroup *group = command_groups; group->title; group++)
        for (const Command *const *command = group->commands; *command; command++)
            offer(completion, (*command)->name, "");
}

// `placeholder` is the word for the value in the help, such as CLASS or FILE.
static void values_offer(Inspector *inspector, Completion *completion, const char *placeholder) {
    completion->wants_object = strstr(placeholder, "OBJECT") != NULL;
    Vm *vm = completion->wants_object || strstr(placeholder, "CLASS") ? inspector_attach(inspector, NULL) : NULL;
    if (vm && !instant_read(vm, &(InstantRead){READ_RUNNING, 0, names_offer, .data = completion}, NULL))
        g_hash_table_remove_all(completion->found);
    if (strstr(placeholder, "FILE") || strstr(placeholder, "DIR"))
        files_offer(completion);
    if (strstr(placeholder, "COMMAND"))
        commands_offer(completion);
}

static void options_offer(Completion *completion, const Option *options) {
    for (const Option *option = options; option && option->name; option++)
        offer(completion, "--", option->name);
}

static void option_values_offer(Inspector *inspector, Completion *completion, const Command *command,
                                const Option *option) {
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        offer(completion, *choice, "");
    for (const Column *column = command->columns; g_str_equal(option->name, "sort") && column && column->key; column++)
        if (!column_is_view_only(column))
            offer(completion, column->key, "");
    values_offer(inspector, completion, option->placeholder ?: "");
}

// `words` are those before the one that is being typed.
static void word_complete(Inspector *inspector, Completion *completion, char *const *words) {
    const Command *command = words[0] ? command_find(words[0]) : NULL;
    if (!command) {
        values_offer(inspector, completion, !words[0] || g_str_equal(words[0], "help") ? "COMMAND" : "FILE");
        return;
    }
    const Option *awaiting = NULL;
    unsigned position = 0;
    for (char *const *word = words + 1; *word; word++) {
        if (!awaiting && command->wraps_command && command_find(*word)) {
            word_complete(inspector, completion, word);
            return;
        }
        position += !awaiting && **word != '-';
        awaiting = awaiting ? NULL : option_awaiting_value(command, *word);
    }
    g_auto(GStrv) placeholders = g_strsplit(command->arguments ?: "", " ", 0);
    if (awaiting) {
        option_values_offer(inspector, completion, command, awaiting);
    } else if (completion->typed[0] == '-') {
        options_offer(completion, command->options);
        options_offer(completion, common_options);
    } else if (placeholders[0] && position < command_argument_bounds(command).most) {
        values_offer(inspector, completion, placeholders[MIN(position, g_strv_length(placeholders) - 1)]);
    }
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *completions_find(Inspector *inspector, const char *line, size_t *word_start) {
    const char *space = strrchr(line, ' ');
    *word_start = space ? space + 1 - line : 0;
    *word_start += strspn(line + *word_start, ">");
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Completion completion = {line + *word_start, .found = found};
    g_autofree char *before = g_strchomp(g_strndup(line, *word_start));
    g_auto(Line) earlier = {0};
    if (g_str_has_suffix(before, " >") || g_str_has_suffix(before, " >>"))
        files_offer(&completion);
    else if (line_split(before, NULL, &earlier, NULL))
        word_complete(inspector, &completion, earlier.words);

    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (void *word; g_hash_table_iter_next(&each, &word, NULL); g_hash_table_iter_steal(&each))
        g_ptr_array_add(words, word);
    g_ptr_array_sort(words, compare_words);
    return words;
}
