#include "screen/input.h"

#include <string.h>

bool key_is(const KeyPress *key, const char *names) {
    size_t length = strlen(key->name);
    for (const char *name = names; length && *name; name += strcspn(name, " "), name += *name == ' ')
        if (strcspn(name, " ") == length && strncmp(name, key->name, length) == 0)
            return true;
    return false;
}

static void text_replace(Input *input, const char *text) {
    input->cursor = g_string_assign(input->text, text)->len;
}

void input_open(Input *input, const InputType *type, const char *text) {
    input->type = type;
    input->text = input->text ?: g_string_new(NULL);
    input->history = input->history ?: g_ptr_array_new_with_free_func(g_free);
    input->recalled = input->history->len;
    text_replace(input, text ?: "");
}

static void history_recall(Input *input, int direction) {
    int count = (int)input->history->len;
    input->recalled = CLAMP((int)input->recalled + direction, 0, count);
    text_replace(input, (int)input->recalled < count ? input->history->pdata[input->recalled] : "");
}

static void erase_back_to(Input *input, size_t place) {
    g_string_erase(input->text, (gssize)place, (gssize)(input->cursor - place));
    input->cursor = place;
}

static size_t word_start(const Input *input) {
    size_t place = input->cursor;
    while (place > 0 && input->text->str[place - 1] == ' ')
        place--;
    while (place > 0 && input->text->str[place - 1] != ' ')
        place--;
    return place;
}

static bool text_edit(Input *input, View *view, const KeyPress *key) {
    GString *text = input->text;
    const char *at = text->str + input->cursor;
    size_t before = input->cursor ? (size_t)(g_utf8_prev_char(at) - text->str) : 0;
    const char *typed = key_is(key, "Space") ? " " : key->name;
    if (g_utf8_strlen(typed, -1) == 1) {
        g_string_insert(text, (gssize)input->cursor, typed);
        input->cursor += strlen(typed);
    } else if (key_is(key, "Backspace ^U ^W")) {
        erase_back_to(input, key_is(key, "^U") ? 0 : key_is(key, "^W") ? word_start(input) : before);
    } else if (key_is(key, "Left Right")) {
        input->cursor = key_is(key, "Left") ? before : *at ? (size_t)(g_utf8_next_char(at) - text->str) : text->len;
    } else if (key_is(key, "Home ^A End ^E")) {
        input->cursor = key_is(key, "Home ^A") ? 0 : text->len;
    } else if (key_is(key, "Up Down") && input->type->remembers) {
        history_recall(input, key_is(key, "Up") ? -1 : 1);
    } else if (key_is(key, "Tab") && input->type->complete) {
        input->type->complete(view, text->str);
    } else {
        return false;
    }
    return true;
}

bool input_key(Input *input, View *view, const KeyPress *key) {
    const InputType *type = input->type;
    g_autofree char *before = g_strdup(input->text->str);
    if (key_is(key, "Enter")) {
        input->type = NULL;
        if (type->remembers && *before)
            g_ptr_array_add(input->history, g_strdup(before));
        if (type->accepted)
            type->accepted(view, before);
        return true;
    }
    if (key_is(key, "Esc") || (key_is(key, "Backspace") && !*before)) {
        input->type = NULL;
        text_replace(input, "");
    } else if (!text_edit(input, view, key)) {
        return !key_is(key, "Up Down PgUp PgDn WheelUp WheelDown ^L");
    }
    if (type->changed && !g_str_equal(before, input->text->str))
        type->changed(view, input->text->str);
    return true;
}

void input_draw(const Input *input, Pen *pen) {
    pen_write(pen, ROLE_KEY, input->type->label);
    g_autofree char *before = g_strndup(input->text->str, input->cursor);
    const char *visible = before;
    while (*visible && text_columns(visible) >= pen_columns_left(pen))
        visible = g_utf8_next_char(visible);
    pen_write(pen, ROLE_PLAIN, visible);
    Pen rest = *pen;
    pen_write(&rest, ROLE_PLAIN, input->text->str + input->cursor);
}

void input_clear(Input *input) {
    if (input->text) {
        g_string_free(input->text, TRUE);
        g_ptr_array_unref(input->history);
    }
}
