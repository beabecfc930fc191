#include "analysis/native/heap_words.h"
#include "analysis/native/locator.h"
#include "analysis/object_path.h"
#include "commands/memory/place_links.h"
#include "commands/objects/walking.h"
#include "model/heap_layout.h"
#include "model/thread_match.h"

static const Column columns[] = {
    {.key = "address"},          {"value", COLUMN_DATA_ONLY},          {"word", COLUMN_TEXT_ONLY},
    {"frame", COLUMN_DATA_ONLY}, {"role", COLUMN_DATA_ONLY},           {"is", COLUMN_TEXT_ONLY},
    {.key = "meaning"},          {"kind", COLUMN_DATA_ONLY},           {"target", COLUMN_DATA_ONLY},
    {"klass", COLUMN_DATA_ONLY}, {"method_address", COLUMN_DATA_ONLY}, {0},
};

enum { USUAL_WORDS = 16, MAX_WORDS = 1 << 20 };

typedef struct {
    Call *call;
    Locator *locator;
    GString *role, *meaning; // of the next row
    const Frame *frame;      // of the last row
    Cell frame_name;
} Dump;

// In text, a frame is named once, on its first word.
static void row_add(Dump *dump, Address address, uint64_t value, const Place *place, bool starts_frame) {
    Document *result = dump->call->result;
    Cell role = cell_unless_empty(result, dump->role);
    Cell label = starts_frame ? cell_printf(result, "> %s%s%s", dump->frame_name.text, dump->role->len ? ": " : "",
                                            dump->role->str)
                              : role;
    document_add(result, cell_word(address), cell_word(value), cell_printf(result, "%016" PRIx64, value),
                 dump->frame_name, role, label, cell_unless_empty(result, dump->meaning), PLACE_CELLS(place));
    g_string_truncate(dump->role, 0);
    g_string_truncate(dump->meaning, 0);
}

static void stack_row_add(Dump *dump, const StackWord *word) {
    bool starts_frame = word->frame && word->frame != dump->frame;
    if (starts_frame) {
        frame_append(dump->locator->stacks, word->frame, dump->role);
        dump->frame_name = cell_string(dump->call->result, dump->role);
    } else if (!word->frame) {
        dump->frame_name = NO_CELL;
    }
    dump->frame = word->frame;
    g_string_assign(dump->role, word->note ?: "");
    Place place = {.text = dump->meaning};
    place_of_stack_word(dump->locator, word, &place);
    row_add(dump, word->address, word->value, &place, starts_frame);
}

static bool thread_dump(Dump *dump, const char *typed, GError **error) {
    const GPtrArray *stacks = locator_stacks(dump->locator, error);
    const ThreadStack *chosen = stacks ? thread_match_one(stacks, typed, error) : NULL;
    if (!chosen)
        return false;
    Document *result = dump->call->result;
    g_autoptr(GArray) words = stack_words(dump->locator->stacks, chosen);
    document_fact(result, "thread", cell_text(result, chosen->name));
    document_title(result, "The stack of %s, from its top: %u words", chosen->name, words->len);
    for (guint i = 0; i < words->len; i++)
        stack_row_add(dump, &g_array_index(words, StackWord, i));
    return stacks_check(dump->locator->stacks, error);
}

// Shows as much of the span as the used part of a thread's stack covers, and moves its start past that.
static bool stack_part_dump(Dump *dump, Address thread, Span *span, GError **error) {
    g_autoptr(GArray) words = locator_stack_words(dump->locator, thread, error);
    for (guint i = 0; words && i < words->len && span->start < span->end; i++) {
        if (g_array_index(words, StackWord, i).address == span->start) {
            stack_row_add(dump, &g_array_index(words, StackWord, i));
            span->start += WORD_BYTES;
        }
    }
    dump->frame_name = NO_CELL;
    return words && stacks_check(dump->locator->stacks, error);
}

static bool span_dump(Dump *dump, Span span, GError **error) {
    Vm *vm = dump->call->vm;
    const Area *area = area_find(dump->locator->areas, span.start);
    g_auto(HeapWords) heap = {.vm = vm};
    // Go on if the heap cannot be walked, since damage is a reason to look at its words.
    g_autoptr(GError) failure = NULL;
    if (area && area->kind == AREA_HEAP && !object_around(dump->locator, span.start, &heap.object, &failure) &&
        error_is(failure, ERROR_CANCELLED))
        return progress_check(vm->progress, error);
    if (area && area->thread && !stack_part_dump(dump, area->thread, &span, error))
        return false;
    for (Address address = span.start; address < span.end; address += WORD_BYTES) {
        uint64_t value;
        if (!reader_try(vm->reader, address, &value, sizeof value)) {
            if (dump->call->result->row_count == 0)
                return fail(error, ERROR_FAILED, "%s has no readable memory at " ADDRESS_FORMAT, vm->target->name,
                            address);
            document_link(dump->call->result, SPAN_ADDRESS, address, "The readable memory ends at ");
            document_note(dump->call->result, ".");
            break;
        }
        Place place = {.text = dump->meaning};
        if (heap_word_describe(&heap, address, dump->role, dump->meaning, &place.start))
            place.kind = place.start ? "object" : NULL;
        else
            place_of_word(dump->locator, value, &place);
        row_add(dump, address, value, &place, false);
    }
    return progress_check(vm->progress, error);
}

// ADDRESS [WORDS], and as clhsdb has it ADDRESS/WORDS or START,END.
static bool span_parse(Dump *dump, Span *span, GError **error) {
    const Request *request = dump->call->request;
    g_autofree char *typed = g_strdup(request_argument(request, 0));
    const char *count = request_argument(request, 1);
    const char *end = NULL;
    char *separator = g_ascii_isxdigit(*typed) ? typed + strspn(typed, "0123456789abcdefABCDEFxX") : NULL;
    if (separator && !count && (*separator == '/' || *separator == ',')) {
        *(*separator == '/' ? &count : &end) = separator + 1;
        *separator = '\0';
    }
    uint64_t bytes;
    if (!address_resolve(dump->locator, typed, &span->start, &bytes, error))
        return false;
    span->start &= -(Address)WORD_BYTES;
    guint64 words = bytes ? MIN(bytes / WORD_BYTES, MAX_WORDS) : USUAL_WORDS;
    if (end && !(address_parse(end, &span->end) && span->end > span->start))
        return fail(error, ERROR_USAGE, "the end of the range, %s, is no address above its start", end);
    if (end)
        words = (span->end - span->start - 1) / WORD_BYTES + 1;
    if ((count && !g_ascii_string_to_unsigned(count, 10, 1, MAX_WORDS, &words, NULL)) || words > MAX_WORDS)
        return fail(error, ERROR_USAGE, "mem shows from 1 to %d words", MAX_WORDS);
    span->end = span->start + MIN(words * WORD_BYTES, UINT64_MAX - span->start);
    return true;
}

static bool mem_run(Call *call, GError **error) {
    const char *thread = request_text(call->request, "thread");
    g_autoptr(Locator) locator = locator_new(call->vm, error);
    g_autoptr(GString) role = g_string_new(NULL);
    g_autoptr(GString) meaning = g_string_new(NULL);
    Dump dump = {call, locator, role, meaning, .frame = NULL};
    Span span;
    return locator && (thread ? thread_dump(&dump, thread, error)
                              : span_parse(&dump, &span, error) && span_dump(&dump, span, error));
}

static bool mem_check(const Request *request, GError **error) {
    const char *count = request_argument(request, 1);
    if (request_has(request, "thread") == (request->argument_count > 0))
        return fail(error, ERROR_USAGE, "mem takes either ADDRESS or --thread NAME");
    return !count || g_ascii_string_to_unsigned(count, 10, 1, MAX_WORDS, NULL, NULL) ||
           fail(error, ERROR_USAGE, "mem shows from 1 to %d words", MAX_WORDS);
}

const Command mem_command = {
    .name = "mem",
    .arguments = "[ADDRESS [WORDS]]",
    .summary = "Show raw memory, with what each word is and what it points to",
    .example = "mem 4711 --thread main",
    .options = (const Option[]){{"thread", OPTION_TEXT, "NAME", .help = "The used part of this thread's stack"}, {0}},
    .columns = columns,
    .check = mem_check,
    .capabilities = HAS_NATIVE_MEMORY,
    .run = mem_run,
    .estimate = walk_estimate,
};
