#include "screen/lines.h"

// `block` counts from 1. The line is `indent` spaces and then the block's text from the offset `start`.
static const Column line_columns[] = {
    {.key = "line"}, {"block", COLUMN_VIEW_ONLY}, {"indent", COLUMN_VIEW_ONLY}, {"start", COLUMN_VIEW_ONLY}, {0}};

bool span_is_address(const TextSpan *span) {
    return span->kind == SPAN_ADDRESS || span->kind == SPAN_OBJECT || span->kind == SPAN_METHOD;
}

static void pen_block_part(Pen *pen, const TextBlock *block, int indent, size_t start, size_t end) {
    Role role = block->kind & (BLOCK_TITLE | BLOCK_ALERT) ? ROLE_STRONG : ROLE_PLAIN;
    pen_repeat(pen, ROLE_PLAIN, " ", indent);
    end = MIN(end, strlen(block->text));
    start = MIN(start, end);
    for (size_t i = 0; i < block->span_count; i++) {
        const TextSpan *span = &block->spans[i];
        size_t from = CLAMP(span->start, start, end);
        size_t to = CLAMP(span->end, start, end);
        pen_write_length(pen, role, block->text + start, from - start);
        pen_write_length(pen,
                         span->kind == SPAN_LABEL ? ROLE_DIM
                         : span_is_address(span)  ? ROLE_LINK
                                                  : role,
                         block->text + from, to - from);
        start = to;
    }
    pen_write_length(pen, role, block->text + start, end - start);
}

void pen_block(Pen *pen, const TextBlock *block) {
    pen_block_part(pen, block, block->depth, 0, SIZE_MAX);
}

const TextBlock *row_block(const Row *row) {
    int64_t number = row->sample->result->columns == line_columns ? row_integer(row, "block") : 0;
    return number ? &g_array_index(sample_original(row->sample)->blocks, TextBlock, number - 1) : NULL;
}

static void paint_line(Pen *pen, const Spot *spot) {
    const TextBlock *block = row_block(spot->row);
    int indent = (int)row_integer(spot->row, "indent");
    size_t start = row_integer(spot->row, "start");
    if (block)
        pen_block_part(pen, block, indent, start, start + spot->cell.length - indent);
    else
        pen_write(pen, ROLE_PLAIN, spot->cell.text);
}

void table_show_lines(Table *table, Sample *lines) {
    static const TableColumn columns[] = {{"line", paint_line, .title = ""}, {0}};
    table->keeps_order = table->untitled = true;
    table_set_columns(table, columns);
    table_show(table, lines);
}

Sample *sample_of_lines(char *const *lines) {
    Document *result = document_new("text", line_columns);
    for (char *const *line = lines; *line; line++)
        document_add(result, cell_text(result, *line));
    return sample_new(result, NULL);
}

// Text that does not fit wraps, indented to just after the block's label.
static void block_rows_add(Document *rows, const Document *result, const TextBlock *block, int width) {
    Cell number = cell_integer(block - (TextBlock *)result->blocks->data + 1);
    int label = block->span_count && block->spans[0].kind == SPAN_LABEL ? (int)block->spans[0].end : 0;
    int hanging = block->depth + label;
    g_auto(GStrv) parts = width ? text_wrap(block->text + label, width - hanging) : NULL;
    size_t length = strlen(block->text);
    size_t end = parts && *parts ? MIN(label + strlen(*parts), length) : length;
    document_add(rows, cell_printf(rows, "%*s%.*s", block->depth, "", (int)end, block->text), number,
                 cell_integer(block->depth));
    for (size_t i = 1; parts && *parts && parts[i]; i++) {
        size_t start = end + (block->text[end] == ' ');
        end = MIN(start + strlen(parts[i]), length);
        document_add(rows, cell_printf(rows, "%*s%s", hanging, "", parts[i]), number, cell_integer(hanging),
                     cell_integer((int64_t)start));
    }
}

void table_show_blocks(Table *table, Sample *sample, int width) {
    const Document *result = sample->result;
    Document *rows = document_new(result->command, line_columns);
    DOCUMENT_FOREACH (block, result, BLOCKS_ABOVE)
        block_rows_add(rows, result, block, width);
    const TextBlock *below = document_next(result, BLOCKS_BELOW, NULL);
    if (rows->row_count > 0 && below && *below->text)
        document_add(rows, cell_static(""));
    DOCUMENT_FOREACH (block, result, BLOCKS_BELOW)
        block_rows_add(rows, result, block, width);
    g_autoptr(Sample) lines = sample_new(rows, sample);
    table_show_lines(table, lines);
}
