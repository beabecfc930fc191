#include "model/mark.h"

#include <glib.h>
#include <string.h>

// markWord (oops/markWord.hpp; oops/markOop.hpp up to JDK 13). Biased locking went with JDK 18.
enum { BIAS_BIT = 4, EPOCH_SHIFT = 8, BIAS_THREAD_SHIFT = 10 };

const char *mark_state_name(MarkState state) {
    static const char *const names[] = {"unlocked", "biased", "thin", "inflated", "forwarded"};
    return names[state];
}

static MarkState state_of(const MarkFormat *format, uint64_t raw) {
    static const MarkState states[] = {MARK_THIN, MARK_UNLOCKED, MARK_INFLATED, MARK_FORWARDED};
    MarkState state = states[raw & MARK_LOCK_BITS];
    return state == MARK_UNLOCKED && format->has_bias && raw & BIAS_BIT ? MARK_BIASED : state;
}

// True if all but the lock bits is a pointer.
static bool is_displaced(const MarkFormat *format, MarkState state) {
    return state == MARK_FORWARDED || (state == MARK_THIN && !format->lock_stack) ||
           (state == MARK_INFLATED && !format->monitor_table);
}

Mark mark_decode(const MarkFormat *format, uint64_t raw) {
    Mark mark = {.raw = raw, .state = state_of(format, raw), .age = -1};
    if (is_displaced(format, mark.state)) {
        mark.pointer = raw & ~(uint64_t)MARK_LOCK_BITS;
        return mark;
    }
    mark.age = (int)(raw >> MARK_AGE_SHIFT & MAX_AGE);
    if (mark.state == MARK_BIASED)
        mark.pointer = raw >> BIAS_THREAD_SHIFT << BIAS_THREAD_SHIFT;
    else
        mark.hash = raw >> format->hash_shift & ((1U << MARK_HASH_BITS) - 1);
    return mark;
}

size_t mark_fields(const MarkFormat *format, uint64_t raw, MarkField fields[MAX_MARK_FIELDS]) {
    MarkState state = state_of(format, raw);
    size_t count = 0;
    if (is_displaced(format, state)) {
        fields[count++] = (MarkField){state == MARK_THIN       ? "lock record"
                                      : state == MARK_INFLATED ? "monitor"
                                                               : "new address",
                                      .shift = 2};
    } else {
        if (state == MARK_BIASED) {
            fields[count++] = (MarkField){"thread", .shift = BIAS_THREAD_SHIFT};
            fields[count++] = (MarkField){"epoch", .shift = EPOCH_SHIFT};
        } else {
            fields[count++] =
                (MarkField){format->holds_klass ? "klass" : "unused",
                            .shift = format->holds_klass ? MARK_KLASS_SHIFT : format->hash_shift + MARK_HASH_BITS};
            fields[count++] = (MarkField){"hash", .shift = format->hash_shift};
        }
        fields[count++] = (MarkField){"unused", .shift = MARK_AGE_SHIFT + 4};
        fields[count++] = (MarkField){"age", .shift = MARK_AGE_SHIFT};
        fields[count++] = (MarkField){format->has_bias              ? "bias"
                                      : format->has_self_forwarding ? "self-fwd"
                                                                    : "unused",
                                      .shift = 2};
    }
    fields[count++] = (MarkField){"lock", .shift = 0};

    for (size_t i = 0; i < count; i++) {
        fields[i].width = (i ? fields[i - 1].shift : 64) - fields[i].shift;
        fields[i].value = raw >> fields[i].shift & ((1ULL << fields[i].width) - 1);
    }
    return count;
}

bool mark_parse(const char *text, uint64_t *raw) {
    // JOL follows the bytes, or the word, with its own reading in parentheses.
    g_autofree char *digits = g_strdup(text);
    for (char *open = digits; (open = strchr(open, '('));) {
        size_t length = strcspn(open, ")");
        memset(open, ' ', length + (open[length] == ')'));
    }
    g_auto(GStrv) words = g_strsplit_set(digits, " ,\t\r\n", 0);
    uint64_t values[8];
    size_t count = 0;
    for (char **word = words; *word; word++) {
        const char *hex = g_ascii_strncasecmp(*word, "0x", 2) == 0 ? *word + 2 : *word;
        if (!**word)
            continue;
        if (count == G_N_ELEMENTS(values) ||
            !g_ascii_string_to_unsigned(hex, 16, 0, UINT64_MAX, &values[count++], NULL))
            return false;
    }
    if (count != 1 && count != G_N_ELEMENTS(values))
        return false;
    *raw = 0;
    for (size_t i = 0; i < count; i++) {
        if (count > 1 && values[i] > UINT8_MAX)
            return false;
        *raw |= values[i] << (8 * i);
    }
    return true;
}
