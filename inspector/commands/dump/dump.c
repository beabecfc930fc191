#include "base/text.h"
#include "commands/files/writing.h"
#include "export/hprof/hprof.h"
#include "model/heap_layout.h"

static const Column columns[] = {{.key = "file"},
                                 {"bytes", COLUMN_BYTES},
                                 {"plain_bytes", COLUMN_BYTES},
                                 {.key = "objects"},
                                 {.key = "classes"},
                                 {.key = "threads"},
                                 {0}};

static HprofOptions options_of(const Request *request) {
    return (HprofOptions){request_has(request, "live"), request_has(request, "redact"),
                          .gzip =
                              request_has(request, "gzip") || g_str_has_suffix(request_argument(request, 0), ".gz")};
}

// An HPROF entry is larger than its object, by its wider references and header. A bitmap marks the objects.
static void dump_estimate(Call *call, Cost *cost) {
    enum { USUAL_PERCENT = 175, USUAL_GZIP_PERCENT = 45, HEAP_BYTES_PER_MARK_BYTE = 64 };
    uint64_t used = heap_used_estimate(call->vm);
    cost->disk_bytes = used / 100 * (options_of(call->request).gzip ? USUAL_GZIP_PERCENT : USUAL_PERCENT);
    cost->memory_bytes = used / HEAP_BYTES_PER_MARK_BYTE;
}

static void summary_show(Document *result, const PrivateFile *file, const HprofSummary *summary, bool redacted) {
    document_add(result, cell_text(result, file->path), cell_integer((int64_t)file->size),
                 cell_integer((int64_t)summary->plain_bytes), cell_integer((int64_t)summary->objects),
                 cell_integer((int64_t)summary->classes), cell_integer((int64_t)summary->threads));
    result->hides_table = true;
    document_text(result, "Wrote %s to %s: %" PRIu64 " objects, %" PRIu64 " classes and %" PRIu64 " thread%s, with %s.",
                  text_size(file->size).text, g_str_equal(file->path, "-") ? "standard output" : file->path,
                  summary->objects, summary->classes, summary->threads, summary->threads == 1 ? "" : "s",
                  redacted ? "every primitive value blanked" : "every secret that they hold");
    document_fact(result, "shortened_arrays", cell_integer((int64_t)summary->shortened_arrays));
    result->partial = summary->shortened_arrays > 0;
    if (summary->shortened_arrays)
        document_note(result, "HPROF holds at most 4 GiB of an array, so the end of %" PRIu64 " is missing.",
                      summary->shortened_arrays);
    if (summary->damage) {
        document_damage(result, summary->damage);
        document_note(result, "Objects or references may be missing: %s.", summary->damage);
    }
}

static bool instant_write(Call *call, GError **error) {
    HprofOptions options = options_of(call->request);
    options.releases_copy = file_command_owns_copy(call);
    HprofSummary summary;
    bool written = hprof_write(call->vm, options, call->data, &summary, error);
    if (written)
        summary_show(call->result, call->data, &summary, options.redact);
    g_free(summary.damage);
    return written;
}

static bool dump_run(Call *call, GError **error) {
    return file_command_run(call, NULL, instant_write, NULL, error);
}

const Command dump_command = {
    .name = "dump",
    .arguments = "FILE",
    .summary = "Write an HPROF heap dump for other tools; - is standard output",
    .example = "dump 4711 shop.hprof.gz --live --redact",
    .options =
        (const Option[]){{"live", OPTION_FLAG, .help = "Leave out what a full collection would free"},
                         {"redact", OPTION_FLAG, .help = "Write zero for every primitive field and array element"},
                         {"gzip", OPTION_FLAG, .help = "Compress it, as a name that ends in .gz does"},
                         {"force", OPTION_FLAG, .help = "Replace FILE if it exists"},
                         {0}},
    .columns = columns,
    .needs_of = file_command_needs,
    .writes_file = true,
    .run = dump_run,
    .estimate = dump_estimate,
};
