#include "commands/document/document.h"

#include "base/text.h"

enum { MANY_BLOCKS = 1024, PIECE_BYTES = 128 * 1024 };

const TextBlock *document_next(const Document *document, unsigned kinds, const TextBlock *after) {
    const TextBlock *blocks = (TextBlock *)document->blocks->data;
    for (size_t i = after ? after - blocks + 1 : 0; i < document->blocks->len; i++)
        if (blocks[i].kind & kinds)
            return &blocks[i];
    return NULL;
}

// Java's strings may hold NULs. This escapes them as the renderers do other controls, and returns the new length.
static uint32_t nuls_escape(GString *line) {
    if (strlen(line->str) < line->len) {
        g_autoptr(GString) raw = g_string_new_len(line->str, (gssize)line->len);
        g_string_truncate(line, 0);
        for (const char *part = raw->str; part <= raw->str + raw->len; part += strlen(part) + 1)
            g_string_append(g_string_append(line, part == raw->str ? "" : "\\x00"), part);
    }
    return line->len;
}

void document_begin_span(Document *document, SpanKind kind, uint64_t target) {
    g_array_append_vals(document->line_spans, &(TextSpan){kind, nuls_escape(document->line), .target = target}, 1);
}

void document_end_span(Document *document) {
    g_array_index(document->line_spans, TextSpan, document->line_spans->len - 1).end = nuls_escape(document->line);
}

static void piece_pack(Document *document) {
    GString *text = document->unpacked;
    const Packed *packed = text && text->len ? store_pack(document->store, text->str, text->len) : NULL;
    if (packed)
        g_array_append_vals(document->blocks, &(TextBlock){BLOCK_TEXT, .text = g_strdup(""), .packed = packed}, 1);
    if (text)
        g_string_truncate(text, 0);
}

static void unpacked_append(Document *document, unsigned depth, const char *text, size_t length) {
    GString *unpacked = document->unpacked = document->unpacked ?: g_string_new(NULL);
    memset(string_extend(unpacked, depth), ' ', depth);
    if (string_append_bytes(unpacked, text, length)->len >= PIECE_BYTES)
        piece_pack(document);
}

void document_pack_line(Document *document) {
    size_t length = nuls_escape(document->line);
    unpacked_append(document, 0, document->line->str, length);
    g_string_truncate(document->line, 0);
    g_array_set_size(document->line_spans, 0);
}

void document_end_packing(Document *document) {
    piece_pack(document);
    document->use = USE_ANY;
}

TextBlock *document_copy_block(Document *document, TextBlock block) {
    bool is_plain = block.kind & (BLOCK_TITLE | BLOCK_TEXT);
    if (is_plain && document->use != USE_ANY && (document->unpacked || document->blocks->len >= MANY_BLOCKS)) {
        if (document->use == USE_TEXT) // no other format prints them
            unpacked_append(document, block.depth, block.text, strlen(block.text) + 1);
        return &document->unkept;
    }
    if (block.kind & BLOCKS_ABOVE)
        piece_pack(document);
    block.text = g_strdup(block.text);
    block.spans = g_memdup2(block.spans, block.span_count * sizeof(TextSpan));
    g_array_append_val(document->blocks, block);
    return &g_array_index(document->blocks, TextBlock, document->blocks->len - 1);
}

TextBlock *document_end_line(Document *document, BlockKind kind, unsigned depth) {
    GArray *spans = document->line_spans;
    nuls_escape(document->line);
    TextBlock *block = document_copy_block(
        document, (TextBlock){kind, depth, spans->len, .text = document->line->str, (TextSpan *)spans->data});
    g_string_truncate(document->line, 0);
    if (spans->len > 0)
        g_array_set_size(spans, 0);
    return block;
}

void document_raise_block(Document *document) {
    TextBlock *blocks = (TextBlock *)document->blocks->data;
    TextBlock last = blocks[document->blocks->len - 1];
    memmove(blocks + 1, blocks, (document->blocks->len - 1) * sizeof last);
    blocks[0] = last;
}
